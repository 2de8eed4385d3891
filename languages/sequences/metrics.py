"""Scores. F1 is of the positive class for two classes, and weighted by support for more."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_Z_95 = 1.96


def confusion_of(
    truth: NDArray[np.int64], predicted: NDArray[np.int64], classes: int
) -> NDArray[np.int64]:
    """Return counts: true class x predicted class."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, -1)


def f1_of(confusion: NDArray[np.int64]) -> float:
    return _f1(confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1))


def f1_interval(confusion: NDArray[np.int64]) -> list[float]:
    """Return Wilson's 95% interval, which has some width even where there is no mistake.

    With two classes F1 is 2J / (1 + J), and J is the share of hits in all but the true negatives.
    With more, F1 is taken to vary as accuracy does.
    """
    is_binary, f1 = len(confusion) == 2, f1_of(confusion)
    share = f1 / (2 - f1) if is_binary else f1
    weight = _Z_95**2 / max(confusion.sum() - is_binary * confusion[0, 0], 1)
    half = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    ends = ((share + weight / 2 + np.array([-half, half])) / (1 + weight)).clip(0, 1)
    return [round(float(2 * end / (1 + end) if is_binary else end), 12) for end in ends]


def one_answer_f1(confusion: NDArray[np.int64]) -> float:
    """Return the best F1 that comes of giving every example the same label."""
    return max(
        f1_of(np.outer(confusion.sum(axis=1), only)) for only in np.eye(len(confusion), dtype=int)
    )


def validation_of(confusion: NDArray[np.int64]) -> dict[str, Any]:
    """Return what puts a validation score in proportion."""
    return {
        "validation_interval": f1_interval(confusion),
        "one_answer": one_answer_f1(confusion),
        "validation_labels": int(confusion.sum()),
    }


def r_squared(truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    return float(1 - ((truth - predicted) ** 2).mean() / (truth.var() or 1))


def brier_score(truth: NDArray[np.int64], logits: NDArray[Any]) -> float:
    """Return the squared error of the chances, halved so that a sure mistake counts as one."""
    errors = class_chances(logits)
    errors[np.arange(len(truth)), truth] -= 1
    return float((errors**2).sum() / (2 * len(truth)))


def smooth_f1(
    truth: NDArray[np.int64], logits: NDArray[Any], softness: float, of_first: bool = False
) -> float:
    """Return F1 with each of the closest calls shared between its two likeliest classes.

    Plain F1 jumps with every near miss, so a search over hundreds of programs picks up its noise.
    The calls are ranked, not measured, so a program gains nothing by mere confidence. They number
    `softness` times the labels that are not of the commonest class.
    """
    if of_first:
        return smooth_f1(1 - truth, -logits, softness)
    logits = one_for_each_class(logits)
    classes, rows = logits.shape[1], np.arange(len(logits))
    support = np.bincount(truth, minlength=classes)
    first = logits.argmax(axis=1)
    margins = logits[rows, first, None] - logits
    margins[rows, first] = np.inf
    second = margins.argmin(axis=1)
    closest = np.argsort(margins[rows, second], kind="stable")
    closest = closest[: int(softness * (len(truth) - support.max()))]
    shared = np.zeros(len(truth))
    shared[closest] = np.linspace(0.5, 0, len(closest), endpoint=False)
    hits = np.bincount(truth, (truth == first) * (1 - shared) + (truth == second) * shared, classes)
    predicted = np.bincount(first, 1 - shared, classes) + np.bincount(second, shared, classes)
    return _f1(hits, predicted, support)


def one_for_each_class(logits: NDArray[Any]) -> NDArray[np.float64]:
    if logits.shape[-1] == 1:
        logits = np.concatenate([np.zeros_like(logits), logits], axis=-1)
    return logits.astype(float)


def class_chances(logits: NDArray[Any]) -> NDArray[np.float64]:
    """Return each class's probability, from logits on the last axis."""
    logits = one_for_each_class(logits)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: NDArray[np.float64] = odds / odds.sum(axis=-1, keepdims=True)
    return chances


def _f1(hits: NDArray[Any], predicted: NDArray[Any], support: NDArray[Any]) -> float:
    by_class = 2 * hits / np.maximum(predicted + support, 1)
    return float(by_class[1] if len(hits) == 2 else by_class @ support / support.sum())
