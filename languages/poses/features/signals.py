"""What was recorded of one subject. Time runs along the last axis, and NaN is missing.

A recipe is plain data that says what to measure: `parts`, `nose`, `tail`, `social`, `zones`,
`pixels_per_cm`, `min_confidence`, `max_gap`, `max_partner_gap` and `sensor`. Some parts may be
`seldom` tracked, `landmarks` or `heights`, and so not of the body.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Series = NDArray[Any]
Recipe = dict[str, Any]
FeatureGroups = list[tuple[str, dict[str, Callable[[Any], Series]]]]
"""Each group's name, and its features as named functions of a subject's signals."""

_MOTION_SECONDS = 0.1
"""A speed is measured across about this long, at any frame rate."""


@dataclass(frozen=True, eq=False)
class Signals:
    """A sensor's channels or an animal's body parts."""

    recipe: Recipe
    points: Series
    """Parts x frames, in the recipe's order."""
    fps: float
    in_view: Series
    """The frames in which any subject is seen."""

    def part(self, name: str) -> Series:
        return np.asarray(self.points[self.recipe["parts"].index(name)])

    @cached_property
    def seen(self) -> Series:
        return np.asarray(np.isfinite(self.points).any(axis=0))

    def change(self, values: Series) -> Series:
        """Return the change a second, between a frame before and a frame after."""
        reach, frames = motion_reach(self.fps), np.arange(len(values))
        before, after = (frames - reach).clip(min=0), (frames + reach).clip(max=len(values) - 1)
        return np.asarray((values[after] - values[before]) * (self.fps / (after - before).clip(1)))


def motion_reach(fps: float) -> int:
    """Return how many frames a speed looks back, and ahead."""
    return max(round(_MOTION_SECONDS / 2 * fps), 1)


def runs(on: Series) -> tuple[Series, Series]:
    """Return the first frame of each run of True, and the frame after its last."""
    edges = np.flatnonzero(np.diff(on, prepend=False, append=False))
    return edges[::2], edges[1::2]


def without_short_runs(on: Series, frames: float, keep_ends: bool = False) -> Series:
    first, after = runs(on)
    short = after - first < frames - 1e-6
    if keep_ends:
        short &= (first > 0) & (after < len(on))
    changes = np.zeros(len(on) + 1, np.int8)
    changes[first[~short]], changes[after[~short]] = 1, -1
    return np.cumsum(changes[:-1]) > 0
