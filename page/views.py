"""The page's markup. Each form names an action of server.py, which page.js sends it to."""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element

from progsmith._page.answers import document, lead, rows_of, sql_of
from progsmith._page.chart import chart
from progsmith._page.desk import Card, Desk
from progsmith._page.values import shown
from progsmith._report.drawing import shortened
from progsmith._report.markup import Content, tag
from progsmith.common.errors import InputError
from progsmith.languages.tables.changes import Part
from progsmith.languages.tables.inputs import contents_of

ROWS_ON_A_PAGE = 50
_GIST, _FEW_TABLES = 3, 4


def page(desk: Desk) -> str:
    name, listbox = desk.lessons.input, {"role": "listbox", "aria_label": "Completions"}
    combobox = {"role": "combobox", "aria_controls": "completions", "aria_expanded": "false"}
    box = tag("input", id="question", name="question", autocomplete="off", autofocus="", **combobox)
    box.attrib |= {"aria-label": "Question", "placeholder": "Ask a question, or follow one up"}
    asking = tag(
        "form",
        tag("div", box, tag("ul", id="completions", hidden="", **listbox), class_="box"),
        tag("input", type="hidden", id="after", name="after"),
        tag("button", "Ask", class_="main"),
        tag("button", "Cancel", type="button", id="cancel", hidden=""),
        id="ask",
        data_action="ask",
    )
    examples = (_button("ask", question, question=question) for question in desk.examples)
    main = tag(
        "main",
        tag("h1", name),
        asking,
        tag("p", id="status", role="status"),
        tag("div", examples, _picture(desk.picture()), id="examples"),
        tag("div", id="answers"),
    )
    aside = tag("aside", review(desk), teaching(desk), _data(desk))
    return document(name, tag("div", main, aside, class_="desk"), "page.js")


def card(desk: Desk, held: Card) -> Element:
    number, typed, reply, state = held
    has_answer, actions = reply["answer"] is not None, list[Content]()
    if has_answer:
        is_taught, style = state == "taught", "main" if state == "changed" else None
        actions += [
            None if is_taught else _button("choose", "This is right", style, card=number, at=0),
            _button("keep", "Keep in the review", card=number),
            tag("button", "Follow up", type="button", data_follows=number),
            tag("a", "CSV", href=f"rows.csv?card={number}", download=""),
        ]
    if words := reply.get("follow_up"):
        actions.append(_button("ask", "Ask as a new question", question=words))
    standing = {"changed": "Changed, and not yet saved", "taught": "Saved as the right reading"}
    standing["asked"] = f"Confidence {reply['confidence']:.0%}"
    others = [_other(number, at, other) for at, other in enumerate(reply.get("others", ()), 1)]
    correcting, picture = tag("div", id=f"correcting-{number}"), _picture(desk.picture(held))
    return tag(
        "article",
        tag("h2", _marked(typed, reply.get("unknown_words", ()))),
        lead(reply),
        tag("div", rows(held, 0), chart(reply) if picture is None else picture, class_="result"),
        sql_of(reply),
        tag(
            "div", actions, tag("span", standing[state] * has_answer, class_="quiet"), class_="row"
        ),
        tag("details", tag("summary", "Other readings"), tag("ul", others)) if others else None,
        tag("details", tag("summary", "Correct it"), correcting, data_correcting=number),
        id=f"card-{number}",
        tabindex=-1,
    )


def rows(held: Card, start: int) -> Element:
    count, pager = len(held.reply.rows), list[Content]()
    if count > ROWS_ON_A_PAGE:
        end = min(start + ROWS_ON_A_PAGE, count)
        turns = {"Previous": start - ROWS_ON_A_PAGE, "Next": end}
        pager = [
            _button("rows", n, card=held.number, at=at)
            for n, at in turns.items()
            if 0 <= at < count
        ]
        pager.append(tag("span", f"Rows {start + 1:,} to {end:,} of {count:,}", class_="quiet"))
    table = rows_of(held.reply, start, ROWS_ON_A_PAGE)
    return tag("div", table, tag("div", pager, class_="row"), id=f"rows-{held.number}", tabindex=-1)


def correcting(desk: Desk, held: Card) -> Element:
    number, data = held.number, desk.data
    names = [entry.label for entry in data.index.entries.values()]
    names += [*data.tables] * (len(data.tables) > 1)
    word = tag(
        "input", name="word", required="", value=next(iter(held.reply.get("unknown_words", ())), "")
    )
    meaning = tag("label", "The word", word), tag("label", "means", _select("meaning", names))
    answer = tag("label", "The right answer", tag("input", name="answer", required=""))
    return tag(
        "div",
        (_part(number, at, part) for at, part in enumerate(desk.parts(held))),
        _form("tell_name", [meaning, tag("button", "Save the word")], card=number),
        _form("tell_answer", [answer, tag("button", "Save the answer")], card=number),
        id=f"correcting-{number}",
        class_="correcting",
    )


def review(desk: Desk) -> Element:
    try:
        items = desk.kept.items()
    except InputError as error:
        return _section("review", "Review", tag("p", str(error), class_="caution"))
    lines = (
        tag(
            "li",
            tag("span", title),
            _button("move_up", "Up", at=at, program=program) if at else None,
            _button("remove", "Remove", at=at, program=program),
        )
        for at, (title, program) in enumerate(items)
    )
    kinds = {"Workbook": "review.xlsx", "Web page": "review.html"}
    links = (tag("a", name, href=address, download="") for name, address in kinds.items())
    kept = tag("ol", lines), tag("div", links, class_="row")
    about = f"Kept in {desk.kept.file.name}." if items else "Keep answers, to run them on new data."
    return _section("review", "Review", kept if items else None, tag("p", about, class_="quiet"))


def teaching(desk: Desk) -> Element:
    try:
        count = desk.lessons.count()
    except InputError as error:
        return _section("teaching", "Teaching", tag("p", str(error), class_="caution"))
    learning = desk.learning
    taught = f"{count} taught, in {desk.lessons.file.name}." if count else "Nothing is taught yet."
    step: Content = _button("learn", "Learn from them") if count else None
    if learning and learning.is_under_way:
        step = tag("progress", aria_label="Learning")
    news = (
        tag("p", line) for line in ([learning.progress, *learning.warnings] if learning else ())
    )
    about = tag("p", f"{taught} The run '{desk.run.name}' answers.", class_="quiet")
    return _section("teaching", "Teaching", about, step, news)


def _data(desk: Desk) -> Element:
    database = desk.data.database
    contents = contents_of({"": database})
    tables = (
        tag(
            "details",
            tag("summary", table["table"], tag("span", f" {table['rows']:,} rows", class_="quiet")),
            tag(
                "dl",
                ([tag("dt", name), tag("dd", kind)] for name, kind in table["columns"].items()),
            ),
            open="" if len(database.tables) <= _FEW_TABLES else None,
        )
        for table in contents["tables"]
    )
    links = [tag("li", f"{k['from']} → {k['to']} ({k['found']})") for k in contents["links"]]
    linked = tag("details", tag("summary", "Links"), tag("ul", links), open="") if links else None
    notes = (tag("p", note, class_="note") for note in database.notes)
    return _section("data", "Data", tables, linked, notes)


def _other(number: int, at: int, other: dict[str, object]) -> Element:
    answer = other["answer"]
    items = answer if isinstance(answer, list) else [answer]
    lines = (item if isinstance(item, list) else [item] for item in items[:_GIST])
    gist = "; ".join(
        ", ".join(shown(c, "number" if type(c) is float else "cell") for c in row) for row in lines
    )
    gist = shortened(gist, 90) + f" ({len(items):,} rows)" * (len(items) > _GIST)
    said = tag("div", str(other["reading"]), tag("div", gist, class_="quiet"))
    return tag("li", said, _button("choose", "Use this", card=number, at=at))


def _part(number: int, at: int, part: Part) -> Element:
    field = _select("choice", [part.now, *part.options]) if part.options else None
    field = tag("input", name="choice", value=part.now, required="") if field is None else field
    return _form(
        "change", [tag("label", part.label, field), tag("button", "Try")], card=number, at=at
    )


def _picture(png: bytes | None) -> Element | None:
    if not png:
        return None
    address = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return tag("img", src=address, alt="The chart, with any marks of the answer outlined")


def _marked(text: str, words: Sequence[str]) -> Iterator[Content]:
    pattern = rf"(?<!\w)({'|'.join(map(re.escape, words))})(?!\w)"
    for at, piece in enumerate(re.split(pattern, text) if words else [text]):
        yield tag("mark", piece) if at % 2 else piece


def _section(name: str, title: str, *content: Content) -> Element:
    return tag("section", tag("h2", title), content, id=name, tabindex=-1)


def _select(name: str, options: Iterable[str]) -> Element:
    return tag("select", (tag("option", text, value=text) for text in options), name=name)


def _button(action: str, text: str, style: str | None = None, /, **fields: str | int) -> Element:
    return _form(action, tag("button", text, class_=style), **fields)


def _form(action: str, content: Content, /, **fields: str | int) -> Element:
    hidden = (tag("input", type="hidden", name=n, value=str(value)) for n, value in fields.items())
    return tag("form", hidden, content, data_action=action)
