"""An answer as HTML, for the page and for a review alike."""

import base64
import datetime
import hashlib
from importlib import resources
from xml.etree.ElementTree import Element

from progsmith._page.chart import chart
from progsmith._page.values import formats_of, has_decimals, is_number, shown
from progsmith._report.markup import Content, grid, tag, whole_page
from progsmith.jobs.reply import Reply
from progsmith.jobs.review import Reviewed

_ROWS_IN_A_REVIEW = 1000


def document(title: str, body: Content, script: str = "") -> str:
    """It may load nothing from anywhere, and run no script but its own."""
    files = resources.files(__package__)
    style, code = (name and (files / name).read_text("utf-8") for name in ("page.css", script))
    policy = f"default-src 'none'; img-src data:; form-action 'none'; style-src {_digest(style)}"
    policy += f"; script-src {_digest(code)}; connect-src 'self'" * bool(code)
    scripted = tag("body", body, tag("script", code) if code else None)
    return whole_page(title, policy, style, scripted)


def lead(reply: Reply) -> Content:
    """Return any doubt, how the question was read, and what to bear in mind."""
    reading, notes = reply.get("reading"), [*reply.get("notes", ())]
    if labels := reply.get("left_out"):
        notes.append(f"Left out as totals: {', '.join(labels)}.")
    return [
        tag("p", reply.caution, class_="caution") if reply.caution else None,
        reading and tag("p", "My best guess: " * bool(reply.caution) + reading, class_="reading"),
        [tag("p", note, class_="note") for note in notes],
    ]


def rows_of(reply: Reply, start: int, count: int) -> Element | None:
    if reply["answer"] is None:
        return None
    if not (rows := reply.rows):
        return tag("p", "No rows.")
    styles = [*zip(formats_of(reply), has_decimals(reply), strict=True)]
    if len(rows) == len(styles) == 1:
        return tag("p", shown(rows[0][0], *styles[0]), class_="figure")
    page = rows[start : start + count]
    kinds = ["number" if any(map(is_number, cells)) else None for cells in zip(*page, strict=True)]
    header = (
        tag("th", n, scope="col", class_=k) for n, k in zip(reply.columns, kinds, strict=True)
    )
    lines = (
        (tag("td", shown(c, *styles[at]), class_=kinds[at]) for at, c in enumerate(row))
        for row in page
    )
    table = grid(header, lines)
    return tag("div", table, class_="rows", tabindex=0, role="region", aria_label="Rows")


def sql_of(reply: Reply) -> Element | None:
    return tag("pre", sql, class_="sql", tabindex=0) if (sql := reply.get("sql")) else None


def review_file(review: Reviewed, suffix: str) -> bytes:
    """Return a workbook for .xlsx, and otherwise a web page."""
    provenance = f"From {review.input}, on {datetime.date.today()}."
    if suffix.lower() == ".xlsx":
        from progsmith._page.workbook import review_workbook

        return review_workbook(review, provenance)
    top = tag("h1", review.title), tag("p", provenance, class_="quiet")
    notes = (tag("p", note, class_="note") for note in review.notes)
    main = tag("main", top, notes, map(_item, review.replies), class_="review")
    return document(review.title, main).encode()


def _item(reply: Reply) -> Element:
    count = len(reply.rows)
    cut = f"These are the first {_ROWS_IN_A_REVIEW:,} of {count:,} rows. A workbook has them all."
    rest = tag("p", cut, class_="note") if count > _ROWS_IN_A_REVIEW else None
    shown = tag("div", rows_of(reply, 0, _ROWS_IN_A_REVIEW), chart(reply), class_="result")
    return tag("article", tag("h2", reply["question"]), lead(reply), shown, rest, sql_of(reply))


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
