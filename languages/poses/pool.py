"""Every term that screening may choose: a window's statistic of a feature, or a share of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.poses.runtime import bounded, measures_of, reach_of
from progsmith.languages.poses.signals import Series, Signals, over_window
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import Window, WindowTerm

Stored = NDArray[np.float16]
"""Terms x frames, each brought to about the range of a share."""

_DEVIATIONS_IN_A_SHARE = 4


@dataclass(frozen=True)
class Pool:
    schema: SeriesSchema
    windows: Sequence[Window]
    limits: Sequence[Floats]
    """For each feature, the values under which a share may count it."""

    @classmethod
    def of(
        cls, schema: SeriesSchema, windows: Sequence[Window], sample: Floats, limits: int
    ) -> "Pool":
        """`sample` is features x frames. No label has a say."""
        values = (bounded(own, vars(schema), at) for at, own in enumerate(sample))
        return cls(schema, windows, [_limits(own, limits) for own in values])

    @cached_property
    def terms(self) -> list[WindowTerm]:
        return [
            WindowTerm(window.statistic, window.milliseconds, column, limit)
            for column, limits in enumerate(self.limits)
            for window in self.windows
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


def _limits(values: Floats, count: int) -> Floats:
    """Space them halfway between even quantiles and even steps, so tails and gaps get some too."""
    values = np.sort(values)
    if not len(values) or values[0] == values[-1]:
        return np.zeros(0)
    places = np.linspace(0, 1, len(values)) + (values - values[0]) / np.ptp(values)
    limits = np.interp(np.linspace(0, 2, 2 * count + 1)[1::2], places, values)
    rounded = np.unique(limits.round(1 - int(np.floor(np.log10(values.std())))))
    # Limits with no value between them would give the same term.
    below, firsts = np.unique(np.searchsorted(values, rounded), return_index=True)
    return np.asarray(rounded[firsts[(below > 0) & (below < len(values))]])
