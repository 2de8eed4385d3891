"""A recording: its tracks and its labels, on one clock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings.labels.labels import Labels
from progsmith.data.recordings.tracks.tracks import Tracks

_ROUNDING = 6e-4
"""Label files round their times to the millisecond."""


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    tracks: Tracks
    labels: Sequence[Labels]
    """Several raters or subjects may have a sheet each."""
    rate: float | None = None
    rate_source: str = ""

    def __len__(self) -> int:
        return len(self.tracks)

    @property
    def fps(self) -> float:
        if self.rate is None:
            raise InputError(f"{self.tracks.path}: no file states its frame rate. Give --fps.")
        return self.rate

    @cached_property
    def times(self) -> Floats:
        """When each frame begins, in seconds, and then when the last one ends."""
        if self.tracks.times is not None:
            return np.append(self.tracks.times, self.tracks.times[-1] + 1 / self.fps)
        return (self.tracks.first_frame + np.arange(len(self) + 1)) / self.fps

    def frames_at(self, seconds: Floats) -> Integers:
        """Return the first frame that begins at each time, or later."""
        return np.searchsorted(self.times, seconds - self._slack)

    def during(self, spans: Iterable[tuple[float, float]], unit: str = "seconds") -> Flags:
        """Return the frames that begin within these spans. A point in time marks one frame."""
        edges = np.array(list(spans), float).reshape(-1, 2)
        if unit == "seconds":
            frames = self.frames_at(edges)
            instant = edges[:, 0] == edges[:, 1]
            shown = np.searchsorted(self.times, edges[instant, 0] + self._slack, "right") - 1
            frames[instant] = shown[:, None] + [0, 1]
        else:
            frames = edges.astype(np.int64) - (self.tracks.first_frame if unit == "frames" else 0)
        on = np.zeros(len(self), bool)
        for first, after in frames.clip(0, len(self)).tolist():
            on[first:after] = True
        return on

    @property
    def _slack(self) -> float:
        return min(_ROUNDING, 0.25 / self.fps)
