"""A term of one series, in plain Python: the slow twin of `Measure.of`."""

import math
import statistics
from itertools import pairwise

from progsmith.languages.sequences.terms.measures import Measure

STATISTICS = {
    "mean": statistics.fmean,
    "std": statistics.pstdev,
    "min": min,
    "max": max,
    "median": statistics.median,
}


def plain_value(measure: Measure, values: list[float]) -> float:
    """`values` are those of the measure's feature."""
    if measure.change:
        values = [after - before for before, after in pairwise(values)] or [0.0]
    if measure.shape:
        return min(distance(measure, piece) for piece in pieces(measure, values))
    first, stop = measure.span or (0, len(values))
    if measure.percent:
        first, stop = (math.floor(end * len(values) / 100 + 0.5) for end in measure.span)
    first = min(int(first), len(values) - 1)
    return STATISTICS[measure.statistic](values[first : max(int(stop), first + 1)])


def pieces(measure: Measure, values: list[float]) -> list[list[float]]:
    step, extent = measure.step, measure.step * len(measure.shape)
    values = values + values[-1:] * (extent - len(values))
    last = len(values) - extent
    return [
        [statistics.fmean(values[at : at + step]) for at in range(first, first + extent, step)]
        for first in [*range(0, last, max(step // 3, 1)), last]
    ]


def distance(measure: Measure, piece: list[float]) -> float:
    if measure.statistic == "z_distance":
        mean, deviation = statistics.fmean(piece), statistics.pstdev(piece)
        piece = [(value - mean) / deviation if deviation > 1e-12 else 0.0 for value in piece]
    return math.dist(piece, measure.shape) / math.sqrt(len(piece))
