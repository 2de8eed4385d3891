"""Every term that screening may choose: a window's statistic of a feature, or a share of it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.poses.features.catalogue import measures_of
from progsmith.languages.poses.features.signals import Series, Signals, over_window
from progsmith.languages.poses.programs.runtime import bounded, reach_of
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import Window, WindowTerm

Stored = NDArray[np.float16]
"""Terms x frames, each brought to about the range of a share."""

_DEVIATIONS_IN_A_SHARE = 4
_LIMITS = 9
"""How many values are tried as the limit of each feature's share."""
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
        self.schema = SeriesSchema(names, True, columns, [False, True], False, *ranges)
        self.windows = windows
        self.limits = [_limits(bounded(v, vars(self.schema), at)) for at, v in enumerate(sample)]
        self.terms = [
            WindowTerm(window.statistic, window.milliseconds, column, limit)
            for column, limits in enumerate(self.limits)
            for window in windows
            for limit in (limits.tolist() if window.statistic == "share" else [0.0])
        ]

    def measured(self, signals: Signals, frames: Integers) -> Stored:
        return np.concatenate(
            [
                rows.astype(np.float16)
                for column, measure in enumerate(measures_of(signals))
                for rows in self._of_feature(column, measure(signals), frames, signals.fps)
            ]
        )

    def restored(self, stored: Stored, positions: Sequence[int]) -> Floats:
        """Return some terms in their features' units: frames x terms."""
        offsets, scales = np.transpose([self._scaling(self.terms[at]) for at in positions])
        return np.asarray(stored[list(positions)].T * scales + offsets)

    def _scaling(self, term: WindowTerm) -> tuple[float, float]:
        if term.statistic == "share":
            return 0.0, 1.0
        offset = 0.0 if term.statistic == "deviation" else self.schema.mean[term.column]
        return offset, _DEVIATIONS_IN_A_SHARE * self.schema.spread[term.column]

    def _of_feature(
        self, column: int, raw: Series, frames: Integers, fps: float
    ) -> Iterator[Series]:
        values = bounded(raw, vars(self.schema), column)
        under = np.zeros((len(self.limits[column]), len(values) + 1), np.int32)
        np.cumsum(values < self.limits[column][:, None], axis=1, out=under[:, 1:])
        for window in self.windows:
            reach = reach_of(window.milliseconds, fps)
            if window.statistic == "share":
                first, after = (frames - reach).clip(0), (frames + reach + 1).clip(max=len(values))
                yield (under[:, after] - under[:, first]) / (after - first)
            else:
                offset, scale = self._scaling(WindowTerm(window.statistic, 0, column))
                yield (over_window(values, window.statistic, reach)[None, frames] - offset) / scale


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


def _limits(values: Floats) -> Floats:
    """Space them halfway between even quantiles and even steps, so tails and gaps get some too."""
    values = np.sort(values)
    if not len(values) or values[0] == values[-1]:
        return np.zeros(0)
    places = np.linspace(0, 1, len(values)) + (values - values[0]) / np.ptp(values)
    limits = np.interp(np.linspace(0, 2, 2 * _LIMITS + 1)[1::2], places, values)
    rounded = np.unique(limits.round(1 - int(np.floor(np.log10(values.std())))))
    # Limits with no value between them would give the same term.
    below, firsts = np.unique(np.searchsorted(values, rounded), return_index=True)
    return np.asarray(rounded[firsts[(below > 0) & (below < len(values))]])
