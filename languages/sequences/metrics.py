"""F1: of the positive class for two classes, and weighted by support for more."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def f1_score(truth: NDArray[np.int64], predicted: NDArray[np.int64], classes: int) -> float:
    hits = np.bincount(truth[truth == predicted], minlength=classes)
    return _f1(
        hits, np.bincount(predicted, minlength=classes), np.bincount(truth, minlength=classes)
    )


def smooth_f1(truth: NDArray[np.int64], logits: NDArray[Any], softness: float) -> float:
    """Return F1 with each of the closest calls shared between its two likeliest classes.

    Plain F1 jumps with every near miss, so a search over hundreds of programs picks up its noise.
    The calls are ranked, not measured, so a program gains nothing by mere confidence. They number
    `softness` times the labels that are not of the commonest class.
    """
    logits = _one_for_each_class(logits)
    classes, rows = logits.shape[1], np.arange(len(logits))
    support = np.bincount(truth, minlength=classes)
    first = logits.argmax(axis=1)
    margins = logits[rows, first, None] - logits
    margins[rows, first] = np.inf
    second = margins.argmin(axis=1)
    closest = np.argsort(margins[rows, second], kind="stable")
    closest = closest[: int(softness * (len(truth) - support.max()))]
    doubt = np.zeros(len(truth))
    doubt[closest] = np.linspace(0.5, 0, len(closest), endpoint=False)
    hits = np.bincount(truth, (truth == first) * (1 - doubt) + (truth == second) * doubt, classes)
    predicted = np.bincount(first, 1 - doubt, classes) + np.bincount(second, doubt, classes)
    return _f1(hits, predicted, support)


def _one_for_each_class(logits: NDArray[Any]) -> NDArray[np.float64]:
    if logits.shape[-1] == 1:
        logits = np.concatenate([np.zeros_like(logits), logits], axis=-1)
    return logits.astype(float)


def class_chances(logits: NDArray[Any]) -> NDArray[np.float64]:
    """Return each class's probability, from logits on the last axis."""
    logits = _one_for_each_class(logits)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: NDArray[np.float64] = odds / odds.sum(axis=-1, keepdims=True)
    return chances


def _f1(hits: NDArray[Any], predicted: NDArray[Any], support: NDArray[Any]) -> float:
    by_class = 2 * hits / np.maximum(predicted + support, 1)
    return float(by_class[1] if len(hits) == 2 else by_class @ support / support.sum())
