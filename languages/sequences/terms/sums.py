"""Weigh terms by logistic regression, with few terms in each class's rule."""

import numpy as np
from scipy.optimize import minimize

from progsmith.common.arrays import Floats

_DECAY = 0.1
"""The L2 penalty, times the square root of the number of examples."""
_FAINT = 0.08
"""A weight below this share of the largest in its class's rule is not worth reading."""


def fit_sum(values: Floats, targets: Floats, per_class: int) -> Floats:
    """Return a row for each output: a weight for each standardised term, and then a bias.

    `targets` is examples x classes, with each example's share of the loss under its own class.
    """
    terms, classes = values.shape[1], targets.shape[1]
    inputs = np.insert(values, terms, 1, axis=1)
    kept = np.ones((classes, terms + 1), bool)
    weights = _regress(inputs, targets, np.zeros(kept.shape), kept)
    if classes == 2:
        return np.diff(weights, axis=0)
    # In two stages, since dropping a weight changes which of the others matter.
    for count in (count for count in (2 * per_class, per_class) if count < terms):
        kept[:, :-1] = (-np.abs(weights[:, :-1])).argsort(axis=1).argsort(axis=1) < count
        weights = _regress(inputs, targets, weights * kept, kept)
    sizes = np.abs(weights[:, :-1])
    weights[:, :-1] *= sizes >= _FAINT * sizes.max(axis=1, keepdims=True)
    return weights


def _regress(inputs: Floats, targets: Floats, start: Floats, kept: Floats) -> Floats:
    shares, wanted = targets.sum(axis=1), targets.T @ inputs
    decay = np.append(np.full(inputs.shape[1] - 1, _DECAY / np.sqrt(len(inputs))), 1e-4)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(start.shape)
        logits = weights @ inputs.T
        largest = logits.max(axis=0)
        odds = np.exp(logits - largest)
        total = odds.sum(axis=0)
        value = shares @ (np.log(total) + largest) + np.vdot(weights, decay * weights / 2 - wanted)
        slope = (odds * (shares / total)) @ inputs - wanted + decay * weights
        return value, (slope * kept).ravel()

    options = {"maxiter": 100, "gtol": 1e-3}
    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x.reshape(start.shape))
