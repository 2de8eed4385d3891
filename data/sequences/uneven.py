"""Series of uneven lengths, or with gaps, as one padded array. Each is frames x features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError

MAX_PADDED_VALUES = 2**28
_MOST_STEPS_A_READING = 100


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


def usual_step(examples: Sequence[Sequence[Floats]]) -> float:
    """Return the median gap between readings. A channel is a row of times and one of values."""
    gaps = np.concatenate([[], *(np.diff(np.unique(t)) for row in examples for t, _ in row)])
    return float(f"{np.median(gaps):.6g}") if len(gaps) else 1.0


def at_even_steps(channels: Sequence[Floats], step: float, place: str) -> Floats:
    """Return frames x channels, by straight lines between readings, from the first of them on."""
    times = np.concatenate([[], *(channel[0] for channel in channels)])
    first, extent = (times.min(), np.ptp(times)) if len(times) else (0, 0)
    if extent / step > _MOST_STEPS_A_READING * len(times):
        raise InputError(
            f"{place}: its {len(times):,} readings span {extent:g}, and the usual step is "
            f"{step:g}. Check its time stamps."
        )
    grid = step * np.arange(round(extent / step) + 1)
    frames = np.full((len(grid), len(channels)), np.nan)
    for column, channel in enumerate(channels):
        known = channel[:, np.isfinite(channel[1])]
        if len(np.unique(known[0])) < known.shape[1]:
            raise InputError(f"{place}: channel {column} has two values at one time")
        if known.size:
            known = known[:, known[0].argsort()]
            frames[:, column] = np.interp(grid, known[0] - first, known[1])
    return frames
