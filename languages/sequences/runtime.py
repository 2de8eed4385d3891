"""Run a sequence program with NumPy alone."""

from collections.abc import Callable, Iterable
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


class Inputs(NamedTuple):
    frames: Floats
    """Examples x frames x features."""
    lengths: Integers
    at: Integers
    """The frames that are labelled: examples x positions."""
    terms: Floats
    """Examples x the program's terms."""


def evaluate(node: dict[str, Any], inputs: Inputs, acc: Floats | None = None) -> Floats:
    """Return a program's values: examples x positions x classes."""
    rule, arguments = node["rule"], node.get("arguments", [])
    frames, lengths, at, terms = inputs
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
    parts = (evaluate(argument, inputs, acc) for argument in arguments)
    return next(parts) if rule in ("map", "map_prefixes") else np.asarray(operate(rule, parts))


def _width(node: dict[str, Any]) -> int:
    return len(node["bias"]) if "bias" in node else _width(node["arguments"][-1])


def winners(logits: NDArray[np.floating[Any]]) -> Integers:
    """Return the position of the predicted class, from logits on the last axis."""
    if logits.shape[-1] == 1:
        return (logits[..., 0] >= 0).astype(np.int64)
    return np.asarray(logits.argmax(axis=-1), np.int64)
