"""Run a sequence program with NumPy alone."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

ACCUMULATOR_LIMIT = 1e4
"""A fold's accumulator saturates here, so that no length of sequence can overflow it."""

_CHUNK_VALUES = 2_000_000


def sigmoid(values: Floats) -> Floats:
    result: Floats = 0.5 + 0.5 * np.tanh(values / 2)
    return result


class Arithmetic(NamedTuple):
    """What the operators need of a kind of value, besides + - *."""

    sigmoid: Callable[[Any], Any]
    minimum: Callable[[Any, Any], Any]
    maximum: Callable[[Any, Any], Any]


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


def operate(name: str, values: Iterable[Any]) -> Any:
    """Apply an operator to arrays."""
    arguments = (lambda _, value=value: value for value in values)
    return OPERATORS[name][1](Arithmetic(sigmoid, np.minimum, np.maximum), *arguments, None)


def summarise(
    frames: Floats, lengths: Integers, at: Integers, statistic: str, anchor: str, size: int
) -> Floats:
    """Return a statistic of each feature, over a window placed by each frame number in `at`.

    `frames` is examples x frames x features, and `at` is examples x positions. A window is cut
    short at the ends of its sequence.
    """
    if anchor in ("last", "all"):
        first, last = at - size + 1 if anchor == "last" else np.zeros_like(at), at
    else:
        first = (at if anchor == "around" else at // 2) - size // 2
        last = np.minimum(first + size - 1, lengths[:, None] - 1)
    first = np.maximum(first, 0)
    example = np.arange(len(frames))[:, None]
    if statistic in ("min", "max") or (size == 1 and statistic == "mean"):
        extreme: Floats = frames[example, last]
        pick = np.minimum if statistic == "min" else np.maximum
        for offset in range(min(size, frames.shape[1]) - 1):
            extreme = pick(extreme, frames[example, np.maximum(last - 1 - offset, first)])
        return extreme

    def total(values: Floats) -> Floats:
        sums = np.cumsum(values, axis=1)
        result: Floats = sums[example, last] - sums[example, first] + values[example, first]
        return result

    count = (last - first + 1.0)[..., None]
    if statistic == "mean":
        return total(frames) / count
    time = np.arange(frames.shape[1])[:, None]
    covariance = total(frames * time) - total(frames) * (first + last)[..., None] / 2
    slope: Floats = covariance / np.maximum(count * (count**2 - 1) / 12, 0.5) * (count > 1)
    return slope


def evaluate(
    node: dict[str, Any], frames: Floats, lengths: Integers, at: Integers, acc: Floats | None = None
) -> Floats:
    """Return a program's values at each frame number in `at`: examples x positions x classes."""
    rule, arguments = node["rule"], node.get("arguments", [])
    if rule == "affine":
        values: Floats = frames[..., node["columns"]] @ np.transpose(node["weights"]) + node["bias"]
        return values if acc is None else values + acc @ np.transpose(node["carried"])
    if rule == "window":
        return evaluate(arguments[0], summarise(frames, lengths, at, *node["window"]), lengths, at)
    if rule == "fold":
        held = [np.zeros((len(frames), 1, _width(node)))]
        for time in range(frames.shape[1]):
            step = evaluate(arguments[0], frames[:, time : time + 1], lengths, at, held[-1])
            held.append(np.clip(step, -ACCUMULATOR_LIMIT, ACCUMULATOR_LIMIT))
        return np.take_along_axis(np.concatenate(held[1:], axis=1), at[..., None], axis=1)
    parts = (evaluate(argument, frames, lengths, at, acc) for argument in arguments)
    return next(parts) if rule in ("map", "map_prefixes") else np.asarray(operate(rule, parts))


def _width(node: dict[str, Any]) -> int:
    return len(node["bias"]) if "bias" in node else _width(node["arguments"][-1])


def scores(model: dict[str, Any], data: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
    """Return logits: examples x positions x classes, with one column for two classes.

    There is one position for a label on the whole sequence, and otherwise one for each frame.
    Each feature is first held within the range that it had in training.
    """
    data, features = np.asarray(data), len(model["names"])
    if data.ndim != 3 or data.shape[2] != features or 0 in data.shape:
        raise ValueError(f"Expected examples x frames x {features} features, not {data.shape}.")
    examples, longest, _ = data.shape
    ends = np.full(examples, longest) if lengths is None else np.asarray(lengths, np.int64)
    if ends.shape != (examples,) or ends.min() < 1 or ends.max() > longest:
        raise ValueError(f"Expected {examples} lengths from 1 to {longest}.")
    parts = []
    stride = max(_CHUNK_VALUES // (longest * features), 1)
    for start in range(0, examples, stride):
        end = ends[start : start + stride, None]
        real = (np.arange(longest) < end)[..., None]
        frames = np.where(real, data[start : start + stride], 0).astype(np.float64)
        if not np.isfinite(frames).all():
            raise ValueError("The data holds NaN or infinite values. Fill them in first.")
        at = np.minimum(np.arange(longest), end - 1) if model["per_frame"] else end - 1
        frames = np.clip(frames, model["low"], model["high"])
        parts.append(evaluate(model["program"], frames, end[:, 0], at))
    return np.concatenate(parts)


def winners(logits: NDArray[np.floating[Any]]) -> Integers:
    """Return the position of the predicted class, from logits on the last axis."""
    if logits.shape[-1] == 1:
        return (logits[..., 0] >= 0).astype(np.int64)
    return np.asarray(logits.argmax(axis=-1), np.int64)


def classify(model: dict[str, Any], data: ArrayLike, lengths: ArrayLike | None = None) -> Any:
    """Return a label for each example, or each frame. Padding repeats the last real label."""
    labels = np.array(model["classes"])[winners(scores(model, data, lengths))]
    return labels if model["per_frame"] else labels[:, 0]
