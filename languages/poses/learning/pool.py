"""Every term that screening may choose at a frame of a recording."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.poses.features.catalogue import measures_of
from progsmith.languages.poses.features.signals import Signals
from progsmith.languages.poses.programs.runtime import bounded, channels_in
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.windows import Window

Stored = NDArray[np.float16]
"""Terms x frames, each brought to about the range of a share."""

_LEVELS = 9
"""How many values are tried as the level of each feature's share."""
_CYCLES = (2, 4, 8)
"""How many times a power's period fits into its window."""
_MOST_GROUPS = 12
"""Correlations are between the first features of so many groups."""
_OUTLIERS = 0.001
"""This share of a feature's values, at each end, lies outside its range."""


class Pool:
    def __init__(
        self, groups: Mapping[str, Collection[str]], windows: Sequence[Window], sample: Floats
    ) -> None:
        """`sample` is the groups' features x frames. No label has a say."""
        names = [name for members in groups.values() for name in members]
        columns = {group: [*map(names.index, members)] for group, members in groups.items()}
        ranges = np.array([_range(values) for values in sample]).T.tolist()
        self.schema = schema = SeriesSchema(names, True, columns, [False, True], False, *ranges)
        self._levels = [_levels(bounded(v, vars(schema), at)) for at, v in enumerate(sample)]
        self._firsts = [members[0] for members in columns.values()][:_MOST_GROUPS]
        self.terms = [term for window in windows for term in self._under(window)]
        self._alike: dict[Measure, dict[int, int]] = {}
        """For terms that differ only in their windows: each window's position in `terms`."""
        for at, term in enumerate(self.terms):
            self._alike.setdefault(term._replace(milliseconds=0), {})[term.milliseconds] = at

    def measured(self, signals: Signals, frames: Integers) -> Stored:
        features = measures_of(signals)
        channels = channels_in(signals, lambda at: features[at](signals), vars(self.schema))
        stored = np.empty((len(self.terms), len(frames)), np.float16)

        @cache
        def bounds(*windows: int) -> Integers:
            ends = (Measure("", 0, milliseconds=size).bounds(channels) for size in windows)
            return np.concatenate([np.take(pair, frames, axis=-1) for pair in ends], axis=-1)

        for term, places in self._alike.items():
            rows = term.across(channels, *bounds(*places)).reshape(len(places), -1)
            for at, values in zip(places.values(), rows, strict=True):
                stored[at] = (values - self._offset(term)) / scale_of(self.terms[at], self.schema)
        return stored

    def restored(self, stored: Stored, term: Measure) -> Floats:
        """Return a term in its feature's units."""
        values = stored[self.terms.index(term)].astype(float)
        return np.asarray(values * scale_of(term, self.schema) + self._offset(term))

    def _offset(self, term: Measure) -> float:
        return self.schema.mean[term.column] * (term.statistic in ("mean", "min", "max"))

    def _under(self, window: Window) -> Iterator[Measure]:
        term = Measure(window.statistic, 0, milliseconds=window.milliseconds)
        if window.statistic == "correlation":
            yield from (term._replace(column=a, other=b) for a, b in combinations(self._firsts, 2))
            return
        for column, levels in enumerate(self._levels):
            if window.statistic == "share":
                yield from (term._replace(column=column, level=level) for level in levels.tolist())
            elif window.statistic == "power":
                periods = (max(window.milliseconds // cycles, 2) for cycles in _CYCLES)
                yield from (term._replace(column=column, period=period) for period in periods)
            else:
                yield term._replace(column=column)


def scale_of(term: Measure, schema: SeriesSchema) -> float:
    """Return about four of a term's deviations."""
    if term.statistic in ("share", "correlation"):
        return 1.0 if term.statistic == "share" else 2.0
    return (
        4
        * schema.spread[term.column]
        / (term.milliseconds / 1000 if term.statistic == "slope" else 1)
    )


def _range(values: Floats) -> tuple[float, float, float, float]:
    """Return the low, the high, the mean and the spread."""
    values = values[np.isfinite(values)]
    if not len(values) or np.ptp(values) <= 1e-9 * max(np.abs(values).max(), 1):
        constant = float(values[0]) if len(values) else 0.0
        return constant, constant, constant, 1.0
    low, high = np.quantile(values, [_OUTLIERS, 1 - _OUTLIERS])
    low, high = (low, high) if low < high else (values.min(), values.max())
    values = values.clip(low, high)
    return low, high, values.mean(), values.std()


def _levels(values: Floats) -> Floats:
    """Space them halfway between even quantiles and even steps, so tails and gaps get some too."""
    values = np.sort(values)
    if not len(values) or values[0] == values[-1]:
        return np.zeros(0)
    places = np.linspace(0, 1, len(values)) + (values - values[0]) / np.ptp(values)
    levels = np.interp(np.linspace(0, 2, 2 * _LEVELS + 1)[1::2], places, values)
    rounded = np.unique(levels.round(1 - int(np.floor(np.log10(values.std())))))
    # Levels with no value between them would give the same term.
    below, firsts = np.unique(np.searchsorted(values, rounded), return_index=True)
    return np.asarray(rounded[firsts[(below > 0) & (below < len(values))]])
