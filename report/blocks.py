"""The parts that sections are made of."""

import base64
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from xml.etree.ElementTree import Element, tostring

from progsmith._report import drawing as draw
from progsmith._report.markup import Content, grid, tag

_STEP = 10
"""Widths are rounded up to this, since the page has a rule of style for each."""
_TEXT_COLUMN, _CELL_GAP = 102, 18
"""As in style.css."""


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    """A sentence or two on what the section shows."""
    content: Content


def figure(title: str, picture: Element | Sequence[Element], caption: Content = None) -> Element:
    """Frame a picture, with a link that saves a drawing as a file of its own.

    A drawing may be followed by a narrow form, for a box in which it could not be read.
    """
    forms = [picture] if isinstance(picture, Element) else picture
    link, needs, first = None, 0.0, forms[0]
    for drawing in (form for form in forms if form.tag == "svg"):
        drawing.attrib.update(tag("svg", aria_label=title).attrib)
    if first.tag == "svg":
        address = "data:image/svg+xml;base64," + base64.b64encode(tostring(first)).decode()
        link = tag("a", "SVG", href=address, download=f"{slug(title)}.svg", title="Save the figure")
        needs = draw.least_width(first)
    elif first.tag == "table":
        needs = _least_width(first)
    needs = _STEP * math.ceil(needs / _STEP)
    return tag(
        "figure",
        tag("header", tag("h3", title), link),
        tag("div", forms, class_="picture", data_needs=needs),
        None if caption is None else tag("figcaption", caption),
        style=f"--needs: {needs}px",
    )


def _least_width(whole: Element) -> float:
    """Estimate a table's, from above. Numbers and the words of headings do not break."""

    def of(cell: Element) -> float:
        longest = max("".join(cell.itertext()).split(), key=len, default="")
        unbroken = draw.mono_width(longest, 13 if cell.tag == "th" else 14.5)
        return unbroken if cell.tag == "th" or cell.get("class") else _TEXT_COLUMN

    columns = zip_longest(*whole.iter("tr"), fillvalue=tag("th"))
    return sum(_CELL_GAP + max(map(of, column)) for column in columns)


def side_by_side(*figures: Content, columns: int = 2) -> Element:
    return tag("div", figures, class_=f"columns-{columns}")


def table(title: str, rows: Iterable[Mapping[str, Content | float]]) -> Element | None:
    """Return a titled table, or nothing if there are no rows. Floats are shown as shares."""
    rows = list(rows)
    if not rows:
        return None
    numeric = {name for row in rows for name, v in row.items() if isinstance(v, int | float)}

    def cell(kind: str, name: str, value: Content | float) -> Element:
        if isinstance(value, int | float):
            value = f"{value:,}" if isinstance(value, int) else share(value)
        return tag(kind, value, class_="number" if name in numeric else None, data_label=name)

    body = ((cell("td", name, value) for name, value in row.items()) for row in rows)
    return figure(title, grid((cell("th", name, name) for name in rows[0]), body))


def tiles(facts: Mapping[str, str]) -> Element:
    """Show a few figures large."""
    pairs = (tag("div", tag("dt", name), tag("dd", value)) for name, value in facts.items())
    return tag("dl", pairs, class_="tiles")


def code(text: str | None) -> Element:
    return tag("code", text)


def share(value: float | None) -> str:
    return "none" if value is None else f"{value:.1%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def time_unit(seconds: float) -> tuple[str, int]:
    """Return the unit that suits a length of time, and the seconds in it."""
    units: Sequence[tuple[str, int]] = [("h", 3600), ("min", 60)]
    return next(((name, size) for name, size in units if seconds >= 2 * size), ("s", 1))


def slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower())[:8]) or "figure"


def confusion_table(
    true: Sequence[str], predicted: Sequence[str], counts: Sequence[Sequence[int]]
) -> Element:
    """Each cell is shaded by its share of its row."""

    def cell(row: int, column: int) -> Element:
        count, total = counts[row][column], max(sum(counts[row]), 1)
        shade = draw.tint(draw.BLUE if row == column else draw.RED, 0.5 * count / total)
        return tag(
            "td",
            f"{count:,}",
            class_="number" if count else "number zero",
            style=f"background: {shade}",
            data_label=f"Predicted {predicted[column]}",
        )

    names = (tag("th", name, class_="number") for name in predicted)
    rows = (
        (tag("td", name, data_label="True"), *(cell(row, at) for at in range(len(predicted))))
        for row, name in enumerate(true)
    )
    return grid([tag("th", "True ↓, predicted →"), *names], rows)
