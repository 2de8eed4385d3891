"""Turn a raw confidence, from any model, into the probability that the answer is right.

The map is increasing and piecewise linear in the log-odds. Its weights are its value at even odds,
and then its slope between each two knots.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, Floats
from progsmith.search.questions.answering.voting import Outcome

CALIBRATIONS = "calibration/"
"""What their names begin with, among a run's arrays."""

_KNOTS = np.array([-20, -7, -4, -2, -1, 0, 1, 2, 4, 7, 20])
"""The raw log-odds at which the map may bend. Beyond the ends, it is flat."""
_IDENTITY = np.array([0.0] + [1.0] * (len(_KNOTS) - 1))
_BOUNDS = [(None, None)] + [(0.001, None)] * (len(_KNOTS) - 1)  # It rises, to keep the ranking.
_SHRINKAGE, _SMOOTHNESS = 1.0, 20.0
_BENDS = np.diff(np.eye(len(_KNOTS))[1:], axis=0)
_PRECISION = _SHRINKAGE * np.eye(len(_KNOTS)) + _SMOOTHNESS * _BENDS.T @ _BENDS
"""Of the Gaussian prior, which favours the identity, and like slopes side by side."""
_TOLERANCE, _PARTS = 1e-12, 10


def fit_calibrations(outcomes: Sequence[Outcome]) -> Arrays:
    """Fit each source's raw confidence to its held-out answers."""
    answered = [outcome for outcome in outcomes if outcome.reason is None]
    calibrations: Arrays = {}
    for source in dict.fromkeys(outcome.source for outcome in answered if outcome.source):
        pairs = [(o.confidence, o.is_right) for o in answered if o.source == source]
        calibrations[source] = fit(*zip(*pairs, strict=True))
    return calibrations


def fit(raw: Sequence[float], right: Sequence[bool]) -> Floats:
    """Logistic regression, with that prior."""
    from scipy.optimize import minimize

    features, targets = _features(raw), np.array(right, float)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        odds, pull = features @ weights, _PRECISION @ (weights - _IDENTITY)
        loss = (np.logaddexp(0, odds) - targets * odds).sum() + (weights - _IDENTITY) @ pull / 2
        return loss, features.T @ (_sigmoid(odds) - targets) + pull

    found = minimize(loss_and_gradient, _IDENTITY, jac=True, bounds=_BOUNDS, tol=_TOLERANCE)
    return np.asarray(found.x)


def calibrated(weights: Floats, raw: float) -> float:
    """No confidence at all stays none."""
    return float(_sigmoid(_features([raw]) @ weights)[0]) if raw else 0.0


def reliability(confidences: Sequence[float], right: Sequence[bool]) -> dict[str, Any]:
    """Return the accuracy of the surest half, and of each tenth of the examples, surest first."""
    order = np.argsort(-np.array(confidences), kind="stable")
    stated, scores = np.array(confidences)[order], np.array(right)[order]
    tenths = np.array_split(np.arange(len(order)), min(_PARTS, len(order)))
    return {
        "surest_half": float(scores[: (len(order) + 1) // 2].mean()),
        "by_confidence": [
            {
                "examples": len(tenth),
                "confidence": float(stated[tenth].mean()),
                "accuracy": float(scores[tenth].mean()),
            }
            for tenth in tenths
        ],
    }


def _features(raw: Sequence[float]) -> Floats:
    """Return a 1, and how much of each piece lies between even odds and each one's log-odds."""
    chances = np.clip(np.array(raw, float), 1e-12, 1 - 1e-12)
    odds, starts, ends = np.log(chances / (1 - chances)), _KNOTS[:-1], _KNOTS[1:]
    pieces = np.clip(odds[:, None], starts, ends) - np.clip(0, starts, ends)
    return np.column_stack([np.ones(len(odds)), pieces])


def _sigmoid(odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -odds)))
