"""Move a chosen term's span, its level or its shape, so that it explains more."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.sequences.terms.fitting import Judge, Values, rounded, standardised
from progsmith.languages.sequences.terms.matching import Pieces
from progsmith.languages.sequences.terms.measures import Channels, Measure
from progsmith.languages.sequences.terms.pool import Series

_SPAN_REACH, _LEVEL_REACH, _SHAPE_REACH = 0.2, 0.15, 1.5
"""How far each may move: in spans, in deviations of the signal, and in those of the distance."""
_SHAPE_STEPS = 3
_WORTH = 1.05
"""A move must gain this much more, since a plain span or level reads best."""


def moved_statistic(
    measure: Measure, series: Series, channels: Channels, judge: Judge
) -> tuple[Measure, Values]:
    """Neither a span nor a level has a gradient, so they follow finite differences."""

    def best(options: Sequence[Measure], values: Floats) -> tuple[Measure, Values]:
        standard = standardised(values.T)
        gains = judge.gains(standard)
        gains[0] *= _WORTH
        return options[at := int(gains.argmax())], standard[at]

    if measure.statistic == "share":
        size = float(channels.signal(measure.column, measure.change).values.std())
        levels = rounded(measure.level + _LEVEL_REACH * size * np.array([0, -1, 1]), size)
        options = [measure._replace(level=level) for level in levels]
        measure, _ = best(options, np.hstack([option.of(channels) for option in options]))
    typical = channels._replace(lengths=np.array([series.length]))
    first, stop = (int(end.item()) for end in measure.bounds(typical))
    moves = dict.fromkeys(
        int(share * _SPAN_REACH * (stop - first)) for share in (0, -1, 1, -0.5, 0.5)
    )
    options = [
        measure._replace(**series.spanning(first + early, stop + late, measure.change))
        for early, late in product(moves, moves)
        if first + early >= 0 and stop + late <= series.length - measure.change
    ]
    bounds = np.concatenate([option.bounds(channels) for option in options], axis=-1)
    return best(options, measure.across(channels, *bounds))


def moved_shape(
    measure: Measure, channels: Channels, source: int, judge: Judge
) -> tuple[Measure, Values]:
    """Climb the gradient of a least distance. The shape's `source` has no say."""
    pieces = Pieces(measure, channels.signal(measure.column, measure.change))

    def matched(shape: Floats) -> tuple[Floats, Floats]:
        gaps = shape - pieces.nearest(shape)
        distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / len(shape))
        gaps[source], distances[source] = 0, distances.max()
        distances[source] = distances.min()
        return gaps, distances

    gaps, distances = matched(shape := np.array(measure.shape))
    typical = float(distances.std()) or float(np.abs(shape).max()) or 1.0
    values = standardised(distances)
    for _ in range(_SHAPE_STEPS):
        slope = judge.ascent(values) / np.maximum(distances / typical, 1e-6) @ (gaps / typical)
        slope *= _SHAPE_REACH * typical / _SHAPE_STEPS / (np.sqrt((slope**2).mean()) or 1)
        after = matched(shape + slope)
        before, gain = judge.gains(np.array([values, found := standardised(after[1])]))
        if gain <= before:
            break
        shape, (gaps, distances), values = shape + slope, after, found
    return measure._replace(shape=tuple(shape)), values
