"""HTML and SVG as trees of elements. A string is always text, so it cannot become markup."""

from collections.abc import Iterable
from typing import TypeAlias
from xml.etree.ElementTree import Element, tostring

from progsmith.common.printable import printable

Content: TypeAlias = Element | str | Iterable["Content"] | None


def tag(element_name: str, /, *content: Content, **attributes: str | float | None) -> Element:
    """Make an element. `class_` and `font_size` stand for `class` and `font-size`."""
    element = Element(element_name)
    for name, value in attributes.items():
        if value is not None:
            text = _printable(value) if isinstance(value, str) else f"{round(value, 2):g}"
            element.set(name.rstrip("_").replace("_", "-"), text)
    _append(element, content)
    return element


def _append(parent: Element, content: Content) -> None:
    if isinstance(content, Element):
        parent.append(content)
    elif isinstance(content, str) and len(parent):
        parent[-1].tail = (parent[-1].tail or "") + _printable(content)
    elif isinstance(content, str):
        parent.text = (parent.text or "") + _printable(content)
    elif content is not None:
        for part in content:
            _append(parent, part)


def _printable(text: str) -> str:
    return printable(text, keep="\n\t")


def grid(header: Content, rows: Iterable[Content]) -> Element:
    """Make a table from the cells of its header, and those of each row."""
    body = tag("tbody", (tag("tr", cells) for cells in rows))
    return tag("table", tag("thead", tag("tr", header)), body)


def html(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")


def whole_page(title: str, policy: str, style: str, body: Element) -> str:
    """`policy` is its content security policy."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"{title} · progsmith"),
        tag("style", style),
    )
    return f"<!doctype html>\n{html(tag('html', head, body, lang='en'))}\n"
