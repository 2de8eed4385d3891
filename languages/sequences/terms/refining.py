"""Move a term's span or its shape, so that it explains more."""

import math

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.sequences.terms.matching import Pieces
from progsmith.languages.sequences.terms.measures import Measure, Signal
from progsmith.languages.sequences.terms.pool import Series, standardised
from progsmith.languages.sequences.terms.selection import Selection

_MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
_SHAPE_STEPS = 3
_DIGITS = 3
"""Of a shape's points, counted from the size of their range."""


def refined_span(
    measure: Measure, series: Series, signal: Signal, selection: Selection, reach: float
) -> tuple[Measure, Floats]:
    """The ends are whole frames, so they follow finite differences, in moves that halve."""
    frames, (first, stop) = series.typical_length - measure.change, series.span(measure)
    values, move = measure.of(signal), int(reach * (stop - first))
    best = selection.gain(standardised(values))
    for size in filter(None, (move, move // 2)):
        for start, end in (series.span(measure) + size * _MOVES).tolist():
            if 0 <= start < end <= frames:
                moved = series.spanning(measure, start, end)
                if (gain := selection.gain(standardised(found := moved.of(signal)))) > best:
                    measure, values, best = moved, found, gain
    return measure, values


def refined_shape(
    measure: Measure, signal: Signal, source: int, selection: Selection, reach: float
) -> tuple[Measure, Floats]:
    """Climb the gradient, by at most `reach` times a typical distance. Its `source` has no say."""
    pieces, shape = Pieces(measure, signal), np.array(measure.shape)

    def matched(shape: Floats) -> tuple[Floats, Floats]:
        gaps = shape - pieces.nearest(shape)
        distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / len(shape))
        gaps[source], distances[source] = 0, distances.max()
        distances[source] = distances.min()
        return gaps, distances

    gaps, distances = matched(shape)
    typical = float(distances.std()) or float(np.abs(shape).max()) or 1.0
    values = standardised(distances)
    for _ in range(_SHAPE_STEPS if reach else 0):
        slope = selection.slope(values) / np.maximum(distances, 1e-6 * typical) @ gaps
        moved = shape + slope * reach * typical / _SHAPE_STEPS / (np.sqrt((slope**2).mean()) or 1)
        after = matched(moved)
        if selection.gain(found := standardised(after[1])) <= selection.gain(values):
            break
        shape, (gaps, distances), values = moved, after, found
    return _rounded(measure._replace(shape=tuple(shape.tolist()))), distances


def _rounded(measure: Measure) -> Measure:
    """Return it with a shape that is short enough to print."""
    size = np.ptp(measure.shape) or abs(measure.shape[0]) or 1
    digits = _DIGITS - 1 - math.floor(math.log10(size))
    return measure._replace(shape=tuple(round(point, digits) + 0.0 for point in measure.shape))
