"""A term of one series, in plain Python: the slow twin of `Measure.of`."""

import math
import operator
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


def plain_value(measure: Measure, values: list[float], other: list[float]) -> float:
    """`values` and `other` are those of the measure's features."""
    if measure.change:
        values, other = ([b - a for a, b in pairwise(each)] or [0.0] for each in (values, other))
    if measure.match:
        matches = {first: match(measure, piece) for first, piece in pieces(measure, values).items()}
        if measure.statistic == "where":
            return (max if measure.match == "swing" else min)(matches, key=matches.get)
        return summary(measure, [*matches.values()], [])
    if measure.statistic == "power":
        values = rhythm(values, measure.period)
    first, stop = measure.span or (0, len(values))
    if measure.span and measure.percent:
        first, stop = (math.floor(end * len(values) / 100 + 0.5) for end in measure.span)
    first = min(int(first), len(values) - 1)
    span = slice(first, max(int(stop), first + 1))
    return summary(measure, values[span], other[span])


def summary(measure: Measure, values: list[float], other: list[float]) -> float:
    if measure.statistic == "share":
        return statistics.fmean(value < measure.level for value in values)
    if measure.statistic == "power":
        return math.hypot(*values) / math.sqrt(len(values))
    if measure.statistic in STATISTICS:
        return STATISTICS[measure.statistic](values)
    if len(values) < 2:
        return 0.0
    if measure.statistic == "slope":
        return statistics.linear_regression(range(len(values)), values).slope
    return statistics.correlation(values, other)


def rhythm(values: list[float], period: float) -> list[float]:
    half = int(1.5 * period)
    times = range(-half, half + 1)
    wave = [math.cos(2 * math.pi * time / period) for time in times]
    taper = [math.cos(math.pi * time / (2 * half + 2)) ** 2 for time in times]
    taps = [t * (w - statistics.fmean(wave, taper)) for t, w in zip(taper, wave, strict=True)]
    gain = sum(tap * w for tap, w in zip(taps, wave, strict=True))
    held = values[:1] * half + values + values[-1:] * half
    return [sum(map(operator.mul, taps, held[at:])) / gain for at in range(len(values))]


def pieces(measure: Measure, values: list[float]) -> dict[int, list[float]]:
    step, extent = measure.step, measure.step * len(measure.shape)
    values = values + values[-1:] * (extent - len(values))
    last, width = len(values) - extent, 1 if measure.dilated else step
    return {
        first: [
            statistics.fmean(values[at : at + width]) for at in range(first, first + extent, step)
        ]
        for first in [*range(0, last, max(step // 3, 1)), last]
    }


def match(measure: Measure, piece: list[float]) -> float:
    mean, deviation = statistics.fmean(piece), statistics.pstdev(piece)
    if measure.match == "swing":
        return statistics.fmean((a - mean) * b for a, b in zip(piece, measure.shape, strict=True))
    if measure.match == "z_distance":
        piece = [(value - mean) / deviation if deviation > 1e-12 else 0.0 for value in piece]
    return math.dist(piece, measure.shape) / math.sqrt(len(piece))
