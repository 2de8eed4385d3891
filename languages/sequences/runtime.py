"""Run a sequence program with NumPy alone."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

ACCUMULATOR_LIMIT = 1e4
"""A fold's accumulator saturates here, so that no length of sequence can overflow it."""


def sigmoid(values: Floats) -> Floats:
    result: Floats = 0.5 + 0.5 * np.tanh(values / 2)
    return result


class Arithmetic(NamedTuple):
    """What the operators need of a kind of value, besides + - *."""

    sigmoid: Callable[[Any], Any]
    minimum: Callable[[Any, Any], Any]
    maximum: Callable[[Any, Any], Any]


_ON_ARRAYS = Arithmetic(sigmoid, np.minimum, np.maximum)


def _if(on: Arithmetic, test: Any, then: Any, otherwise: Any, x: Any) -> Any:
    base = otherwise(x)
    return base + on.sigmoid(test(x)) * (then(x) - base)


OPERATORS: dict[str, tuple[int, Callable[..., Any]]] = {
    "add": (2, lambda on, left, right, x: left(x) + right(x)),
    "multiply": (2, lambda on, left, right, x: left(x) * right(x)),
    "if": (3, _if),
    "min": (2, lambda on, left, right, x: on.minimum(left(x), right(x))),
    "max": (2, lambda on, left, right, x: on.maximum(left(x), right(x))),
    "threshold": (1, lambda on, value, x: on.sigmoid(value(x))),
}
"""Each operator's number of arguments, and its meaning in both training and prediction.

An argument is a function of the input `x`, since the order of evaluation fixes how gradients round.
"""


def over(values: Any, first: Integers, stop: Integers, statistic: str, other: Any = None) -> Floats:
    """Return a statistic over each stretch of the last axis. A correlation is with `other`."""
    count = stop - first

    def at(array: Any, frames: Integers) -> Any:
        if frames.size == frames.shape[-1]:  # One row serves all, which is far quicker.
            return array.take(frames.ravel(), axis=-1)
        return np.take_along_axis(array, frames, axis=-1)

    def mean(array: Any) -> Floats:
        sums = np.zeros((*array.shape[:-1], array.shape[-1] + 1))
        np.cumsum(array, axis=-1, out=sums[..., 1:])
        return np.asarray((at(sums, stop) - at(sums, first)) / count)

    def covariance(one: Any, two: Any) -> Floats:
        """What rounding leaves of a flat stretch is dropped."""
        one, two = one - one[..., :1], two - two[..., :1]
        found = (product := mean(one * two)) - mean(one) * mean(two)
        return np.asarray(found * (np.abs(found) > 1e-11 * np.abs(product)) * (count > 1))

    if statistic == "mean":
        return mean(values) if count.max() > 1 else np.asarray(at(values, first), float)
    if statistic == "std":
        return np.asarray(covariance(values, values).clip(min=0) ** 0.5)
    if statistic == "slope":
        times = np.arange(values.shape[-1]).reshape((1,) * (values.ndim - 1) + (-1,))
        return np.asarray(covariance(values, times) * 12 / np.maximum(count**2 - 1, 1))
    if statistic == "correlation":
        sizes = over(values, first, stop, "std") * over(other, first, stop, "std")
        return np.asarray(covariance(values, other) / np.where(sizes > 0, sizes, np.inf)).clip(
            -1, 1
        )
    if statistic == "median":
        frames = np.arange(values.shape[-1])
        inside = (frames >= first[..., None]) & (frames < stop[..., None])
        ranked = np.sort(np.where(inside, values[..., None, :], np.inf))
        middle = np.take_along_axis(ranked, np.stack([count - 1, count], axis=-1) // 2, axis=-1)
        return np.asarray(middle.mean(axis=-1))
    # Each pass doubles the width that a value stands for.
    pick, found, width = np.minimum if statistic == "min" else np.maximum, at(values, first), 1
    while (width := 2 * width) <= count.max():
        values = pick(values[..., : -width // 2], values[..., width // 2 :])
        ends = (at(values, end.clip(0, values.shape[-1] - 1)) for end in (first, stop - width))
        found = np.where(count >= width, pick(*ends), found)
    return np.asarray(found)


def around(frames: int, reach: int) -> tuple[Integers, Integers]:
    """Return the stretch within `reach` of each frame, as one row."""
    at = np.arange(frames)[None]
    return np.maximum(at - reach, 0), np.minimum(at + reach + 1, frames)


def labelled_frames(lengths: Integers, frames: int, per_frame: bool) -> Integers:
    """Return examples x positions. Padding repeats the last real frame."""
    last = lengths[:, None] - 1
    return np.minimum(np.arange(frames), last) if per_frame else last


def window_ends(
    lengths: Integers, at: Integers, anchor: str, size: int
) -> tuple[Integers, Integers]:
    """Return the first and last frames of each window. It is cut short at its sequence's ends."""
    if anchor in ("last", "all"):
        first, last = at - size + 1 if anchor == "last" else np.zeros_like(at), at
    else:
        first = (at if anchor == "around" else at // 2) - size // 2
        last = np.minimum(first + size - 1, lengths[:, None] - 1)
    return np.maximum(first, 0), last


def summarise(
    frames: Floats, lengths: Integers, at: Integers, statistic: str, anchor: str, size: int
) -> Floats:
    """Return a statistic of each feature, over a window placed by each frame number in `at`.

    `frames` is examples x frames x features, and `at` is examples x positions.
    """
    first, last = window_ends(lengths, at, anchor, size)
    summary = over(frames.transpose(0, 2, 1), first[:, None], last[:, None] + 1, statistic)
    return summary.transpose(0, 2, 1)


class Inputs(NamedTuple):
    terms: Floats
    """Examples x the program's terms."""
    frames: Floats = np.zeros(0)
    """Examples x frames x features."""
    lengths: Integers = np.zeros(0, np.int64)
    at: Integers = np.zeros(0, np.int64)
    """The frames that are labelled: examples x positions."""


def evaluate(node: dict[str, Any], inputs: Inputs, acc: Floats | None = None) -> Floats:
    """Return a program's values: examples x positions x classes."""
    rule, arguments = node["rule"], node.get("arguments", [])
    terms, frames, lengths, at = inputs
    if rule in ("affine", "sum"):
        read = (frames if rule == "affine" else terms[:, None])[..., node["columns"]]
        shift = np.multiply(node["weights"], node.get("thresholds", 0)).sum(axis=1)
        values: Floats = read @ np.transpose(node["weights"]) + (node["bias"] - shift)
        return values if acc is None else values + acc @ np.transpose(node["carried"])
    if rule == "window":
        summary = summarise(frames, lengths, at, *node["window"])
        return evaluate(arguments[0], inputs._replace(frames=summary))
    if rule == "fold":
        held = [np.zeros((len(frames), 1, _width(node)))]
        for time in range(frames.shape[1]):
            frame = inputs._replace(frames=frames[:, time : time + 1])
            step = evaluate(arguments[0], frame, held[-1])
            held.append(np.clip(step, -ACCUMULATOR_LIMIT, ACCUMULATOR_LIMIT))
        return np.take_along_axis(np.concatenate(held[1:], axis=1), at[..., None], axis=1)
    parts = [partial(evaluate, argument, acc=acc) for argument in arguments]
    if rule in OPERATORS:
        return np.asarray(OPERATORS[rule][1](_ON_ARRAYS, *parts, inputs))
    scale, offset = node.get("rescale", (1, 0))
    return np.asarray(parts[0](inputs) * scale + offset)


def _width(node: dict[str, Any]) -> int:
    return len(node["bias"]) if "bias" in node else _width(node["arguments"][-1])


def winners(logits: NDArray[np.floating[Any]]) -> Integers:
    """Return the position of the predicted class, from logits on the last axis."""
    if logits.shape[-1] == 1:
        return (logits[..., 0] >= 0).astype(np.int64)
    return np.asarray(logits.argmax(axis=-1), np.int64)
