"""The modules that measure, rank and compare marks. Their programs need no network."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.charts.chart import BAR, LABEL, SLICE, SWATCH, Element
from progsmith.languages.charts.modules import ELEMENTS, SOME, TRUTH, Found, each
from progsmith.languages.charts.subject import Subject
from progsmith.languages.module import Module, Undefined

MEASURES = "measures"

_AVERAGED_ERROR = 0.02  # The error of a mean over many pixels, relative to that of one pixel.

Marks = Sequence[Element]
_Measurer = Callable[[Marks, float], tuple[float, float]]
"""It is given a series and the chart's precision, and returns a value and its error."""


class Measure(NamedTuple):
    value: float
    error: float
    marks: tuple[int, ...]
    """The series that was measured."""


Measures = tuple[Measure, ...]
"""One for each series, from least to most."""


def measuring_modules() -> list[Module]:
    measures: dict[str, _Measurer] = {
        "length": partial(_size, BAR),
        "angle": partial(_size, SLICE),
        "area_under": _area_under,
        "roughness": _roughness,
        "lowest_point": partial(_extreme, min),
        "highest_point": partial(_extreme, max),
    }
    ranks = {"smallest": (0, 0), "largest": (2, 0), "low_median": (1, 0), "high_median": (1, 1)}
    return [
        Module("all_series", (), ELEMENTS, _all_series),
        *(Module(n, (SOME,), MEASURES, partial(_measure, how)) for n, how in measures.items()),
        *(Module(n, (MEASURES,), ELEMENTS, partial(_ranked, *at)) for n, at in ranks.items()),
        Module("same_series", (SOME, ELEMENTS), TRUTH, _same_series),
        Module("less", (MEASURES, MEASURES), TRUTH, _less),
        Module("stays_below", (ELEMENTS, ELEMENTS), TRUTH, _stays_below),
        Module("crosses", (ELEMENTS, ELEMENTS), TRUTH, _crosses),
    ]


def _all_series(subject: Subject) -> tuple[int, ...]:
    return _marks(subject, tuple(range(len(subject.chart.elements))))


def _marks(subject: Subject, found: Found) -> tuple[int, ...]:
    elements = subject.chart.elements
    if marks := tuple(at for at in each(found) if elements[at].role not in (LABEL, SWATCH)):
        return marks
    raise Undefined("no bar, slice, line or dot was found there")


def _series(subject: Subject, found: Found) -> list[tuple[int, ...]]:
    """Group marks by colour. A bar is a series by itself, since all may share one colour."""
    groups: dict[object, list[int]] = {}
    for at in _marks(subject, found):
        element = subject.chart.elements[at]
        groups.setdefault(at if element.role == BAR else element.colour, []).append(at)
    return [tuple(group) for group in groups.values()]


def _measure(measure: _Measurer, subject: Subject, found: Found) -> Measures:
    elements, precision = subject.chart.elements, subject.chart.precision
    series = {marks: [elements[at] for at in marks] for marks in _series(subject, found)}
    return tuple(sorted(Measure(*measure(series[marks], precision), marks) for marks in series))


def _size(role: str, marks: Marks, precision: float) -> tuple[float, float]:
    if marks[0].role != role:
        raise Undefined(f"that measure needs a {role}, and this is a {marks[0].role}")
    return marks[0].size, precision * _AVERAGED_ERROR


def _curve(marks: Marks) -> tuple[Floats, Floats]:
    """Return the points of a series from left to right, with heights that grow upwards."""
    points = sorted(dict(point for mark in marks for point in mark.points).items())
    if len(points) < 2:
        raise Undefined(f"that needs a line or a row of dots, and this is one {marks[0].role}")
    xs, ys = np.array(points).T
    return xs, -ys


def _area_under(marks: Marks, precision: float) -> tuple[float, float]:
    """Return the mean height, since the picture does not say where zero is."""
    xs, heights = _curve(marks)
    return float(np.trapezoid(heights, xs) / (xs[-1] - xs[0])), precision * _AVERAGED_ERROR


def _extreme(pick: Callable[..., float], marks: Marks, precision: float) -> tuple[float, float]:
    return float(pick(_curve(marks)[1])), precision


def _roughness(marks: Marks, precision: float) -> tuple[float, float]:
    """Add up the changes of slope, at the corners that exceed the reader's error."""
    xs, heights = _curve(marks)

    def corners(first: int, last: int) -> list[int]:
        between, ends = slice(first + 1, last), [first, last]
        off = np.abs(heights[between] - np.interp(xs[between], xs[ends], heights[ends]))
        if not len(off) or off.max() < precision:
            return []
        at = first + 1 + int(off.argmax())
        return [*corners(first, at), at, *corners(at, last)]

    kept = [0, *corners(0, len(xs) - 1), len(xs) - 1]
    return float(np.abs(np.diff(np.diff(heights[kept]) / np.diff(xs[kept]))).sum()), 0.0


def _ranked(halves: int, round_up: int, _: Subject, measures: Measures) -> tuple[int, ...]:
    """Return the least (`halves` is 0), median (1) or greatest (2) series, and any that tie."""
    chosen = measures[(halves * (len(measures) - 1) + round_up) // 2]
    tied = (m for m in measures if abs(m.value - chosen.value) <= chosen.error)
    return tuple(sorted(at for measure in tied for at in measure.marks))


def _same_series(subject: Subject, found: Found, others: Found) -> bool:
    """Where several tie for a rank, any of them will do."""
    return not set(_marks(subject, found)).isdisjoint(_marks(subject, others))


def _less(_: Subject, first: Measures, second: Measures) -> bool:
    return first[-1].value < second[0].value


def _gaps(subject: Subject, first: Found, second: Found) -> Floats:
    """Return how far the second curve is above the first, at each point of either."""
    curves = []
    for found in (first, second):
        [marks, *more] = _series(subject, found)
        if more:
            raise Undefined("that needs one series, and these are several")
        curves.append(_curve([subject.chart.elements[at] for at in marks]))
    xs = np.union1d(curves[0][0], curves[1][0])
    return np.interp(xs, *curves[1]) - np.interp(xs, *curves[0])


def _stays_below(subject: Subject, first: Found, second: Found) -> bool:
    return bool(_gaps(subject, first, second).min() > subject.chart.precision)


def _crosses(subject: Subject, first: Found, second: Found) -> bool:
    """Curves that only touch count too."""
    gaps = _gaps(subject, first, second)
    return bool(max(gaps.min(), -gaps.max()) <= subject.chart.precision)
