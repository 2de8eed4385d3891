"""A chart as programs see it: its kind, and its elements."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats

READER = "charts-2"  # Change it with the reader, or what an older one read is used.

VERTICAL, HORIZONTAL, PIE = "vertical bar", "horizontal bar", "pie"
LINE, DOT_LINE = "line", "dot-line"
KINDS = (VERTICAL, HORIZONTAL, PIE, LINE, DOT_LINE)

BAR, SLICE, PIECE, DOT, LABEL, SWATCH = "bar", "slice", "line piece", "dot", "label", "swatch"

Colour = tuple[int, ...]
"""Red, green and blue, from 0 to 255."""
Point = tuple[float, float]


class Unreadable(Exception):
    """A picture holds no chart that can be read. The message says why."""


class Box(NamedTuple):
    """In pixels from the top left corner of the picture."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def pixels(self) -> tuple[slice, slice]:
        """Its rows and columns, to index a picture with."""
        left, top, right, bottom = (max(0, round(edge)) for edge in self)
        return slice(top, bottom), slice(left, right)

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def transposed(self) -> "Box":
        return Box(self.top, self.left, self.bottom, self.right)

    def distance(self, x: float, y: float) -> float:
        return math.hypot(
            max(self.left - x, x - self.right, 0), max(self.top - y, y - self.bottom, 0)
        )

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


@dataclass(frozen=True, slots=True)
class Element:
    role: str
    box: Box
    colour: Colour = ()
    """The same for all of a series. A label has none."""
    text: str = ""
    doubtful: bool = False
    """Whether the text may have been misread."""
    size: float = 0.0
    """A bar's length in pixels, negative below the baseline, or a slice's angle in degrees."""
    points: tuple[Point, ...] = ()
    """A dot's centre, or the two ends of a line piece."""
    covered: bool = False
    """Whether the legend lies over it."""


class Datum(NamedTuple):
    """What one mark stands for."""

    category: str
    series: str
    value: float
    unit: str
    colour: Colour
    box: Box
    source: str
    """Where the value is from: its "label", the "axis", or a slice's "angle"."""
    doubt: str

    @property
    def warning(self) -> str:
        return f"for '{', '.join(filter(None, self[:2]))}', {self.doubt}"


@dataclass(frozen=True)
class Chart:
    kind: str
    width: int
    height: int
    elements: tuple[Element, ...]
    precision: float
    """Points that are closer than this many pixels may be the same."""
    data: tuple[Datum, ...] = ()
    """From left to right, or from top to bottom."""
    titles: tuple[str, str, str] = ("", "", "")
    """Its own, and those of its categories and its values."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, kind: str, size: tuple[int, int], elements: Iterable[Element], precision: float
    ) -> "Chart":
        """Make a chart, and note which marks the legend covers, and which names they cross."""
        found = list(elements)
        if any(element.role == SWATCH for element in found):
            legend = Box.around(e.box for e in found if e.role in (SWATCH, LABEL))
            found = [replace(e, covered=bool(e.points) and legend.overlaps(e.box)) for e in found]
            behind = [e.box.grown(4) for e in found if e.covered]
            found = [
                replace(e, doubtful=True) if e.text and any(map(e.box.overlaps, behind)) else e
                for e in found
            ]
        return cls(kind, *size, tuple(found), precision)

    @cached_property
    def boxes(self) -> Floats:
        return np.array([element.box for element in self.elements], float)

    @cached_property
    def covered(self) -> Flags:
        return np.array([element.covered for element in self.elements])

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Chart":
        """Invert `asdict`."""

        def element(fields: dict[str, Any]) -> Element:
            plain = Element(**fields)
            points = tuple((x, y) for x, y in plain.points)
            return replace(plain, box=Box(*plain.box), colour=tuple(plain.colour), points=points)

        chart, data = cls(**record), map(Datum._make, record["data"])
        return replace(
            chart,
            elements=tuple(map(element, record["elements"])),
            data=tuple(d._replace(colour=tuple(d.colour), box=Box(*d.box)) for d in data),
            titles=tuple(record["titles"]),
            notes=tuple(chart.notes),
        )


def line_pieces(points: list[Point], colour: Colour) -> list[Element]:
    return [
        Element(PIECE, Box.around(Box(*end, *end) for end in ends).grown(1), colour, points=ends)
        for ends in pairwise(points)
    ]


def dot(centre: Point, radius: float, colour: Colour) -> Element:
    return Element(DOT, Box(*centre, *centre).grown(radius), colour, points=(centre,))
