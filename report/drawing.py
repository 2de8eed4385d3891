"""What every figure shares. A drawing carries its own style, so it can be saved for a slide."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from xml.etree.ElementTree import Element

from progsmith._report.markup import Content, tag

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
INK, MUTED, GREY, FAINT, WHITE = "#1c2430", "#5d6877", "#b9c1cc", "#e8ebf0", "#ffffff"

MONO = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"
_SANS = "'Helvetica Neue', Helvetica, Arial, sans-serif"
_MONO_ADVANCE = 0.61
_SIZE, _LEAST_SIZE = 14, 9
"""Of text. In a small box a drawing gives way to a narrow form, before it cannot be read."""
WIDE, NARROW = 1130, 460
"""The widths at which a drawing can be read across a page, and on a phone."""

Point = tuple[float, float]


def drawing(width: float, height: float, *shapes: Content) -> Element:
    return tag(
        "svg",
        shapes,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=round(width),
        height=round(height),
        font_family=_SANS,
        font_size=_SIZE,
        fill=INK,
        role="img",
    )


def least_width(picture: Element) -> float:
    """Return how far a drawing can shrink and still be read."""
    smallest = min(float(part.get("font-size", _SIZE)) for part in picture.iter())
    return float(picture.attrib["viewBox"].split()[2]) * min(_LEAST_SIZE / smallest, 1)


def at_both_widths(drawn: Callable[[int], Element]) -> list[Element]:
    """Return the forms of a drawing that can be laid out to any width."""
    return [drawn(WIDE), enlarged(drawn(NARROW), 1.25)]


def enlarged(picture: Element, factor: float) -> Element:
    """Ask for more room. The page still shrinks a drawing that would not fit."""
    for side in {"width", "height"} & picture.attrib.keys():
        picture.set(side, f"{float(picture.attrib[side]) * factor:.0f}")
    return picture


def label(x: float, y: float, text: str, anchor: str = "start", **style: str | float) -> Element:
    """Write text that is centred on the height `y`."""
    return tag("text", text, x=x, y=y, dy="0.35em", text_anchor=anchor, **style)


def dot(x: float, y: float, radius: float, tip: str = "", **style: str | float) -> Element:
    return tag("circle", tag("title", tip) if tip else None, cx=x, cy=y, r=radius, **style)


def line(points: Sequence[Point], colour: str, width: float = 1, **style: str | float) -> Element:
    style = {"fill": "none", "stroke_linejoin": "round", **style}
    return tag("polyline", points=coordinates(points), stroke=colour, stroke_width=width, **style)


def curve(start: Point, end: Point, colour: str, width: float, *, across: bool = False) -> Element:
    """Join two points with an S, which runs downwards unless it is `across`."""
    (x0, y0), (x1, y1) = start, end
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    handles = [(x, y0), (x, y1)] if across else [(x0, y), (x1, y)]
    path = f"M{coordinates([start])} C{coordinates([*handles, end])}"
    return tag("path", d=path, fill="none", stroke=colour, stroke_width=width)


def legend(left: float, right: float, colours: Mapping[str, str]) -> list[Element]:
    """Write along the top of a drawing, and on a second line if need be."""
    shapes, x, y = [], left, 12
    for name, colour in colours.items():
        width = 18 + 7.4 * len(name)
        if x + width > right:
            x, y = left, y + 20
        shapes += [dot(x + 6, y, 6, fill=colour), label(x + 18, y, name, fill=MUTED)]
        x += width + 22
    return shapes


def coordinates(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def tint(colour: str, strength: float) -> str:
    """Blend from white, at 0, to the colour, at 1."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 + (c - 255) * min(max(strength, 0), 1)) for c in channels).hex()


def mono_width(text: str, size: float) -> float:
    cells = sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
    return cells * size * _MONO_ADVANCE


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
