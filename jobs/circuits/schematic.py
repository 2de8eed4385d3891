"""A circuit in the usual gate symbols, with its inputs on the left."""

import itertools
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.markup import tag
from progsmith._report.outline import Outline
from progsmith._report.trees import outline_tree
from progsmith.languages.circuits.syntax import Term

_COLUMN, _ROW, _GATE, _MARGIN = 84, 30, 40, 22
_MAX_LETTERS = 14

# Each symbol has its output at (0, 0), and its inputs 40 to the left.
_OR = "M-40,-15 Q-14,-15 0,0 Q-14,15 -40,15 Q-30,0 -40,-15 Z"
_SYMBOLS = {
    "and": ("M-36,-15 H-15 A15,15 0 0 1 -15,15 H-36 Z", draw.BLUE),
    "or": (_OR, draw.GREEN),
    "xor": (f"{_OR} M-46,-15 Q-36,0 -46,15 Q-36,0 -46,-15", draw.ORANGE),
    "not": ("M-32,-11 L-8,0 L-32,11 Z M-8,0 a4,4 0 1 0 8,0 a4,4 0 1 0 -8,0", draw.MUTED),
}
_BOX = "M-44,-15 H0 V15 H-44 Z", draw.RED


def schematic(circuit: Term) -> list[Element]:
    """Return its drawing, and a list of its gates for a narrow box."""
    return [_drawn(circuit), outline_tree(_outline(circuit))[-1]]


def _outline(term: Term) -> Outline:
    if isinstance(term, str):
        return Outline(term)
    return Outline(str(term[0]), arguments=tuple(map(_outline, term[1:])))


def _drawn(circuit: Term) -> Element:
    """An input is written once for each use, at its own depth, so path lengths can be seen."""
    rows = itertools.count()
    wires: list[Element] = []
    parts: list[Element] = []
    lefts = []

    def place(term: Term, x: float) -> float:
        if isinstance(term, str):
            y: float = _MARGIN + _ROW * next(rows)
            name = draw.shortened(term, _MAX_LETTERS)
            parts.append(draw.label(x - 6, y, name, "end", font_family=draw.MONO))
            lefts.append(x - 6 - draw.mono_width(name, 14))
            return y
        head, *arguments = term
        sources = [place(argument, x - _COLUMN) for argument in arguments or [""]]
        y = (sources[0] + sources[-1]) / 2
        wires.extend(_wires(x, y, sources))
        parts.append(_gate(str(head), x, y))
        return y

    out = place(circuit, 0)
    wires.append(draw.line([(0, out), (24, out)], draw.MUTED, 1.5))
    parts.append(draw.label(30, out, "out", font_family=draw.MONO))
    shift = 4 - min(lefts)
    picture = tag("g", wires, parts, transform=f"translate({shift:.1f} 0)")
    return draw.drawing(shift + 62, 2 * _MARGIN + _ROW * (next(rows) - 1), picture)


def _wires(x: float, y: float, sources: list[float]) -> Iterator[Element]:
    """Outer wires turn later than inner ones, so that none crosses or overlaps another."""
    middle = (len(sources) - 1) / 2
    for at, source in enumerate(sources):
        spread = (at - middle) / (middle or 1)
        pin, turn = y + 8 * spread, x - _COLUMN + 8 + 16 * abs(spread)
        points = [(x - _COLUMN, source), (turn, source), (turn, pin), (x - _GATE + 12, pin)]
        yield draw.line(points, draw.MUTED, 1.5)


def _gate(name: str, x: float, y: float) -> Element:
    outline, colour = _SYMBOLS.get(name, _BOX)
    body = tag("path", d=outline, fill=draw.tint(colour, 0.15), stroke=colour, stroke_width=1.8)
    text = None if name == "not" else draw.shortened(name, 6)
    written = text and draw.label(-20, 0, text, "middle", font_size=11)
    return tag("g", tag("title", name), body, written, transform=f"translate({x:.1f} {y:.1f})")
