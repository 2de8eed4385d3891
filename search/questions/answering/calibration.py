"""Turn a raw confidence, from any model, into the probability that the answer is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, Floats, prefixed, under
from progsmith.search.questions.answering.voting import Outcome

_KNOTS = np.array([-20, -7, -4, -2, -1, 0, 1, 2, 4, 7, 20])
"""The raw log-odds at which the map may bend. Beyond the ends, it is flat."""
_IDENTITY = np.array([0.0] + [1.0] * (len(_KNOTS) - 1))
_BOUNDS = [(None, None)] + [(0.001, None)] * (len(_KNOTS) - 1)  # It rises, to keep the ranking.
_SHRINKAGE, _SMOOTHNESS = 1.0, 20.0
_BENDS = np.diff(np.eye(len(_KNOTS))[1:], axis=0)
_PRECISION = _SHRINKAGE * np.eye(len(_KNOTS)) + _SMOOTHNESS * _BENDS.T @ _BENDS
"""Of the Gaussian prior, which favours the identity, and like slopes side by side."""
_TOLERANCE, _PARTS = 1e-12, 10


@dataclass(frozen=True)
class Calibration:
    """An increasing, piecewise linear map of the log-odds."""

    weights: Floats
    """Its value at even odds, and then its slope between each two knots."""

    @classmethod
    def fit(cls, raw: Sequence[float], right: Sequence[bool]) -> "Calibration":
        """Logistic regression, with that prior."""
        from scipy.optimize import minimize

        features, targets = _features(raw), np.array(right, float)

        def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
            odds, pull = features @ weights, _PRECISION @ (weights - _IDENTITY)
            loss = (np.logaddexp(0, odds) - targets * odds).sum() + (weights - _IDENTITY) @ pull / 2
            return loss, features.T @ (_sigmoid(odds) - targets) + pull

        found = minimize(loss_and_gradient, _IDENTITY, jac=True, bounds=_BOUNDS, tol=_TOLERANCE)
        return cls(found.x)

    def __call__(self, raw: float) -> float:
        """No confidence at all stays none."""
        return float(_sigmoid(_features([raw]) @ self.weights)[0]) if raw else 0.0


def fit_calibrations(outcomes: Sequence[Outcome]) -> dict[str, Calibration]:
    """Fit each source's raw confidence to its held-out answers."""
    by_source: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        if outcome.source and outcome.reason is None:
            by_source.setdefault(outcome.source, []).append(outcome)
    return {
        source: Calibration.fit([o.confidence for o in found], [o.is_right for o in found])
        for source, found in by_source.items()
    }


def calibrations_to_arrays(calibrations: Mapping[str, Calibration]) -> Arrays:
    return prefixed("calibration/", {source: c.weights for source, c in calibrations.items()})


def calibrations_from_arrays(arrays: Arrays) -> dict[str, Calibration]:
    return {source: Calibration(w) for source, w in under("calibration/", arrays).items()}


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
