"""The published modules that find elements. An element is its position in the chart's list."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.charts.chart import Chart
from progsmith.languages.charts.picture import Pixels
from progsmith.languages.module import Module, Undefined
from progsmith.languages.templates import BLANKS

ELEMENT, ELEMENTS, TRUTH = "element", "elements", "truth"
SOME = f"{ELEMENT}|{ELEMENTS}"

Found = int | tuple[int, ...]

_DIRECTIONS = ("up", "down", "left", "right")


@dataclass(frozen=True, eq=False)
class Subject:
    """What a program runs on: a chart, and the labels that the question names in it."""

    chart: Chart
    keywords: tuple[int, ...]
    thumbnail: Pixels | None = None
    """Only discriminators need it."""


def each(found: Found) -> tuple[int, ...]:
    return (found,) if isinstance(found, int) else found


def finding_modules() -> list[Module]:
    return [
        *(Module(f"find[{blank}]", (), ELEMENT, partial(_find, blank)) for blank in BLANKS),
        *(Module(f"look_{way}", (ELEMENT,), ELEMENT, partial(_look, way)) for way in _DIRECTIONS),
        Module("find_same", (ELEMENT,), ELEMENTS, _find_same),
    ]


def _find(blank: str, subject: Subject) -> int:
    if BLANKS.index(blank) >= len(subject.keywords):
        raise Undefined(f"the question has no keyword {blank}")
    return subject.keywords[BLANKS.index(blank)]


def _look(way: str, subject: Subject, start: int) -> int:
    """Return the closest element within 45°. One that is straight ahead beats one to the side."""
    near, low, far, high = _facing(subject.chart.boxes, way)
    middle = (low[start] + high[start]) / 2
    ahead = (near - far[start]).clip(0)
    aside = np.maximum(low - middle, middle - high).clip(0)
    straight = (low <= high[start]) & (high >= low[start])
    in_view = ((near + far) / 2 > far[start]) & ~subject.chart.covered
    for wanted in (straight, aside <= ahead):
        if len(found := np.flatnonzero(in_view & wanted)):
            return int(found[np.hypot(ahead, aside)[found].argmin()])
    return start


def _facing(boxes: Floats, way: str) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the left, top, right and bottom edges, turned so that `way` points to the right."""
    left, top, right, bottom = boxes.T
    return {
        "right": (left, top, right, bottom),
        "left": (-right, top, -left, bottom),
        "down": (top, left, bottom, right),
        "up": (-bottom, left, -top, right),
    }[way]


def _find_same(subject: Subject, start: int) -> tuple[int, ...]:
    elements = subject.chart.elements
    colour = elements[start].colour
    return tuple(at for at, element in enumerate(elements) if element.colour == colour)
