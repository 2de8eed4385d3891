"""Series of uneven lengths, or with gaps, as one padded array. Each is frames x features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError

MAX_PADDED_VALUES = 2**28


def is_uneven(given: Any) -> bool:
    """Say whether this is a list of arrays that differ in shape."""
    is_objects = isinstance(given, np.ndarray) and given.dtype == object and given.ndim == 1
    return (is_objects or isinstance(given, list | tuple)) and len({*map(np.shape, given)}) > 1


def padded(series: Sequence[NDArray[Any]], source: str) -> tuple[NDArray[Any], Integers]:
    """Return the series with their last frames repeated up to the longest, and their lengths."""
    if not series:
        raise InputError(f"{source}: holds no examples")
    lengths, first = np.array([*map(len, series)]), series[0]
    for example, frames in enumerate(series):
        if not len(frames):
            raise InputError(f"{source}, example {example}: has no frames")
        if frames.shape[1:] != first.shape[1:]:
            cause = f"{frames[0].size} features, not {first[0].size}"
            raise InputError(f"{source}, example {example}: has {cause}")
    longest = int(lengths.max())
    if len(series) * longest * first[0].size > MAX_PADDED_VALUES:
        raise InputError(
            f"{source}: padded to the {longest:,} frames of example {lengths.argmax()}, it would "
            f"pass the limit of {MAX_PADDED_VALUES:,} values"
        )
    at = np.arange(longest)
    return np.stack([frames.take(at, axis=0, mode="clip") for frames in series]), lengths


def without_padding(values: Floats) -> Floats:
    """Drop the frames at the end that have no value in any feature."""
    seen = np.flatnonzero(~np.isnan(values).all(axis=1))
    return values[: seen.max(initial=0) + 1]


def fill_gaps(values: Floats) -> int:
    """Interpolate each NaN in place, and return how many. A feature with no value stays NaN."""
    filled = 0
    for feature in values.T:
        gaps = np.isnan(feature)
        if gaps.any() and not gaps.all():
            feature[gaps] = np.interp(np.flatnonzero(gaps), np.flatnonzero(~gaps), feature[~gaps])
            filled += int(gaps.sum())
    return filled
