"""HTML and SVG as trees of elements. A string is always text, so it cannot become markup."""

import re
from collections.abc import Iterable
from typing import TypeAlias
from xml.etree.ElementTree import Element

Content: TypeAlias = Element | str | Iterable["Content"] | None

# XML has no way to write these, and the direction marks would reorder the text around them.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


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
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
