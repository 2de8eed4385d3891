"""Which examples share frames, as windows that slide along one recording do.

Validating on one of them after training on its neighbour would measure memory.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from progsmith.common.arrays import Integers

_OPENING, _LEAST_DISTINCT = 8, 5
"""An example is known by its first frames, unless so few differ that they could match by chance."""


def overlapping_pairs(frames: NDArray[Any], lengths: Integers) -> Integers:
    """Return 2 x pairs: an example, and another that begins within it and goes on as it does."""
    if frames.shape[1] <= _OPENING:
        return np.zeros((2, 0), np.int64)
    real = np.arange(frames.shape[1]) < lengths[:, None]
    keys = np.where(real, _mixed(frames), np.nan)
    stretches = _mixed(sliding_window_view(keys, _OPENING, axis=1))
    distinct = 1 + np.count_nonzero(np.diff(np.sort(keys[:, :_OPENING])), axis=1)
    openings = np.where(distinct >= _LEAST_DISTINCT, stretches[:, 0], np.nan)
    order = np.argsort(openings)
    nearest = order[np.searchsorted(openings[order], stretches[:, 1:]).clip(max=len(order) - 1)]
    earlier, place = np.nonzero(openings[nearest] == stretches[:, 1:])
    later, shift = nearest[earlier, place], place + 1
    last = np.minimum(lengths[earlier] - shift, lengths[later]) - 1
    goes_on = [keys[earlier, shift + at] == keys[later, at] for at in (last // 2, last)]
    return np.stack([earlier, later])[:, np.all(goes_on, axis=0) & (earlier != later)]


def in_time_order(pairs: Integers, shuffled: Integers) -> Integers:
    """Rearrange the rows so that those of one recording follow one another along it."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    size = len(shuffled)
    links = csr_array((np.ones(pairs.shape[1]), tuple(np.argsort(shuffled)[pairs])), (size, size))
    return np.asarray(shuffled[reverse_cuthill_mckee(links)])


def _mixed(values: NDArray[Any]) -> NDArray[np.float64]:
    """Hash the last axis. A matrix product would round equal rows differently."""
    mixed, rng = np.zeros(values.shape[:-1]), np.random.default_rng(0)
    with np.errstate(all="ignore"):  # Padding may hold anything.
        for at in range(values.shape[-1]):
            mixed += rng.uniform(1, 2) * values[..., at].astype(np.float64)
    return mixed
