"""The parts that sections are made of."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, tostring

from progsmith._report import drawing as draw
from progsmith._report.markup import Content, tag


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    """A sentence or two on what the section shows."""
    content: Content


def figure(title: str, picture: Element, caption: Content = None) -> Element:
    """Frame a drawing, with a link that saves it as a file of its own."""
    link = None
    if picture.tag == "svg":
        picture.attrib.update(tag("svg", aria_label=title).attrib)
        address = "data:image/svg+xml;base64," + base64.b64encode(tostring(picture)).decode()
        link = tag("a", "SVG", href=address, download=f"{slug(title)}.svg", title="Save the figure")
    return tag(
        "figure",
        tag("header", tag("h3", title), link),
        tag("div", picture, class_="picture"),
        None if caption is None else tag("figcaption", caption),
    )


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

    head = tag("thead", tag("tr", (cell("th", name, name) for name in rows[0])))
    body = (tag("tr", (cell("td", name, value) for name, value in row.items())) for row in rows)
    return figure(title, tag("table", head, tag("tbody", body), class_="records"))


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

    def cell(count: int, total: int, is_right: bool) -> Element:
        shade = draw.tint(draw.BLUE if is_right else draw.RED, 0.5 * count / max(total, 1))
        return tag("td", f"{count:,}", class_="number", style=f"background: {shade}")

    names = (tag("th", name, class_="number") for name in predicted)
    rows = (
        tag("tr", tag("th", name), (cell(n, sum(row), at == right) for at, n in enumerate(row)))
        for right, (name, row) in enumerate(zip(true, counts, strict=True))
    )
    head = tag("thead", tag("tr", tag("th", "True ↓, predicted →"), names))
    return tag("table", head, tag("tbody", rows))
