"""Turn a raw confidence, from any model, into the probability that the answer is right."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from progsmith.common.arrays import Floats

_KNOTS = np.array([-20, -7, -4, -2, -1, 0, 1, 2, 4, 7, 20])
"""The raw log-odds at which the map may bend. Beyond the ends, it is flat."""
_IDENTITY = np.array([0.0] + [1.0] * (len(_KNOTS) - 1))
_LEAST = np.array([-np.inf] + [0.001] * (len(_KNOTS) - 1))  # It rises, so it keeps the ranking.
_SHRINKAGE, _SMOOTHNESS = 1.0, 20.0
_BENDS = np.diff(np.eye(len(_KNOTS))[1:], axis=0)
_PRECISION = _SHRINKAGE * np.eye(len(_KNOTS)) + _SMOOTHNESS * _BENDS.T @ _BENDS
"""Of the Gaussian prior, which favours the identity, and like slopes side by side."""
_NEWTON_STEPS, _HALVINGS, _TOLERANCE = 50, 20, 1e-7


@dataclass(frozen=True)
class Calibration:
    """An increasing, piecewise linear map of the log-odds."""

    weights: Floats = field(default_factory=_IDENTITY.copy)
    """Its value at even odds, and then its slope between each two knots."""

    @classmethod
    def fit(cls, raw: Sequence[float], right: Sequence[bool]) -> "Calibration":
        """Logistic regression, with that prior, by projected Newton steps."""
        features, targets = _features(raw), np.array(right, float)

        def loss(weights: Floats) -> float:
            odds = features @ weights
            penalty = (weights - _IDENTITY) @ _PRECISION @ (weights - _IDENTITY) / 2
            return float((np.logaddexp(0, odds) - targets * odds).sum() + penalty)

        weights = _IDENTITY
        for _ in range(_NEWTON_STEPS):
            chances = _sigmoid(features @ weights)
            gradient = features.T @ (chances - targets) + _PRECISION @ (weights - _IDENTITY)
            free = (weights > _LEAST) | (gradient < 0)
            curvature = (features.T * chances * (1 - chances)) @ features + _PRECISION
            step = np.zeros(len(weights))
            step[free] = np.linalg.solve(curvature[free][:, free], gradient[free])
            shorter = (np.maximum(weights - step / 2**n, _LEAST) for n in range(_HALVINGS))
            if loss(best := min(shorter, key=loss)) > loss(weights) - _TOLERANCE:
                break
            weights = best
        return cls(weights)

    def __call__(self, raw: float) -> float:
        """No confidence at all stays none."""
        return float(_sigmoid(_features([raw]) @ self.weights)[0]) if raw else 0.0


def _features(raw: Sequence[float]) -> Floats:
    """Return a 1, and how much of each piece lies between even odds and each one's log-odds."""
    chances = np.clip(np.array(raw, float), 1e-12, 1 - 1e-12)
    odds, starts, ends = np.log(chances / (1 - chances)), _KNOTS[:-1], _KNOTS[1:]
    pieces = np.clip(odds[:, None], starts, ends) - np.clip(0, starts, ends)
    return np.column_stack([np.ones(len(odds)), pieces])


def _sigmoid(odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -odds)))
