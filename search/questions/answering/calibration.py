"""Turn a raw confidence, from any model, into the probability that the answer is right.

The map is increasing and piecewise linear in the log-odds. Its weights are its value at even odds,
its slope between each two knots, and then what each doubt takes off.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, Floats, prefixed, under
from progsmith.search.questions.answering.doubts import DOUBTS, doubts_of, fit_judge, unplaced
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
_PER_DOUBT, _LEAST_PER_DOUBT = -0.5, -0.1
_JUDGE = "judge/"
_TOLERANCE, _PARTS = 1e-12, 10


def fit_calibrations(outcomes: Sequence[Outcome]) -> Arrays:
    """Fit each source's raw confidence, and its doubts, to its held-out answers."""
    answered = [outcome for outcome in outcomes if outcome.reason is None]
    judge = fit_judge([o.signs for o in answered if o.signs and o.is_right])
    calibrations = prefixed(_JUDGE, judge)
    for source in dict.fromkeys(outcome.source for outcome in answered if outcome.source):
        found = [outcome for outcome in answered if outcome.source == source]
        doubts = [doubts_of(judge, o.signs) for o in found if judge and o.signs]
        raw, right = [o.confidence for o in found], [o.is_right for o in found]
        calibrations[source] = fit(raw, right, doubts)
    return calibrations


def with_calibrations(outcome: Outcome, calibrations: Arrays) -> Outcome:
    # Only the built-in run was validated on follow-ups.
    usual = calibrations.get("prior") if outcome.source == "follow-up" else None
    if (weights := calibrations.get(outcome.source or "", usual)) is None:
        return outcome
    if not (outcome.signs and (judge := under(_JUDGE, calibrations))):
        return replace(outcome, confidence=calibrated(weights, outcome.confidence))
    confidence = calibrated(weights, outcome.confidence, doubts_of(judge, outcome.signs))
    return replace(outcome, confidence=confidence, unplaced=(*unplaced(judge, outcome.signs),))


def fit(raw: Sequence[float], right: Sequence[bool], doubts: Sequence[Floats] = ()) -> Floats:
    """Logistic regression, with that prior. A doubt can only lower the confidence."""
    from scipy.linalg import block_diag
    from scipy.optimize import minimize

    more, targets = DOUBTS * bool(doubts), np.array(right, float)
    features = np.hstack([_features(raw), np.reshape(doubts, (len(raw), more))])
    prior = np.append(_IDENTITY, [_PER_DOUBT] * more)
    precision = block_diag(_PRECISION, _SHRINKAGE * np.eye(more))

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        odds, pull = features @ weights, precision @ (weights - prior)
        loss = (np.logaddexp(0, odds) - targets * odds).sum() + (weights - prior) @ pull / 2
        return loss, features.T @ (_sigmoid(odds) - targets) + pull

    bounds = [*_BOUNDS, *[(None, _LEAST_PER_DOUBT)] * more]
    return np.asarray(minimize(loss_and_gradient, prior, jac=True, bounds=bounds, tol=_TOLERANCE).x)


def calibrated(weights: Floats, raw: float, doubts: Floats | None = None) -> float:
    """No confidence at all stays none."""
    features = np.append(_features([raw]), [] if doubts is None else doubts)
    return float(_sigmoid(features @ weights[: len(features)])) if raw else 0.0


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
