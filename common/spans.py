"""Runs of True in a row of flags, with NumPy alone: exported classifiers include this file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def runs(on: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the first frame of each run of True, and the frame after its last."""
    edges = np.flatnonzero(np.diff(on, prepend=False, append=False))
    return edges[::2], edges[1::2]


def without_short_runs(on: NDArray[Any], frames: float, keep_ends: bool = False) -> NDArray[Any]:
    first, after = runs(on)
    short = after - first < frames - 1e-6
    if keep_ends:
        short &= (first > 0) & (after < len(on))
    changes = np.zeros(len(on) + 1, np.int8)
    changes[first[~short]], changes[after[~short]] = 1, -1
    return np.cumsum(changes[:-1]) > 0
