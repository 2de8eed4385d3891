"""How well scores put a behaviour's frames before the others, at any threshold."""

import numpy as np

from progsmith.common.arrays import Flags, Floats


def average_precision(scores: Floats, positive: Flags, weights: Floats) -> float:
    hits, said = _above_each_score(scores, positive, weights)
    return float(np.diff(hits, prepend=0) @ (hits / said) / hits[-1]) if hits[-1] else 0.0


def best_f1(scores: Floats, positive: Flags, weights: Floats) -> float:
    hits, said = _above_each_score(scores, positive, weights)
    return float((2 * hits / (said + hits[-1])).max())


def _above_each_score(scores: Floats, positive: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weight of the positive frames, and of all, from each different score up."""
    order = np.argsort(-scores)
    lasts = np.append(np.diff(scores[order]) != 0, True)
    return np.cumsum((weights * positive)[order])[lasts], np.cumsum(weights[order])[lasts]
