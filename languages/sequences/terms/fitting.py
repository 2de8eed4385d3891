"""Weigh terms by ridge regression, and judge what another term would add to them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.sequences.runtime import sigmoid

Values = NDArray[np.float32]
"""Terms x examples, each about zero and all on one scale."""

_NEWTON_STEPS, _LONGEST_STEP, _SETTLED = 30, 3.0, 0.01
_BIAS_DECAY, _DROPPED = 1e-5, 1e9
_PER_CLASS = 8
"""Most terms in a class's rule, among several classes."""
_FAINT = 0.08
"""A weight below this share of the largest in its class's rule is not worth reading."""


class Goal(NamedTuple):
    targets: Floats
    """Outputs x examples: a standardised number, or whether each is of an output's class."""
    weights: Floats
    is_numeric: bool = False

    def take(self, rows: Integers) -> "Goal":
        return self._replace(targets=self.targets[:, rows], weights=self.weights[rows])

    def loss(self, outputs: Floats) -> float:
        if self.is_numeric:
            return float(((outputs - self.targets) ** 2).sum(axis=0) @ self.weights)
        return float((np.logaddexp(0, outputs) - outputs * self.targets).sum(axis=0) @ self.weights)


class Judge(NamedTuple):
    """A fitted sum's loss, to second order."""

    error: Values
    bend: Values
    known: Values
    """The directions that the sum's terms already cover."""
    decay: float

    def times(self, factor: Values) -> "Judge":
        """Return the judge of terms that are first multiplied by this."""
        return Judge(self.error * factor, self.bend * factor**2, self.known * factor, self.decay)

    def gains(self, values: Values, squares: Values | None = None) -> Values:
        """Return Rao's score for each term: the fall in loss that one Newton step would give."""
        products = (np.vstack([self.error, self.known]) @ values.T) ** 2
        pulls, overlaps = (part.sum(axis=0) for part in np.split(products, [len(self.error)]))
        fresh = (values**2 if squares is None else squares) @ self.bend - overlaps
        return np.asarray(pulls / (fresh.clip(min=0) + self.decay))

    def ascent(self, values: Values) -> Values:
        """Return the direction in which one term gains fastest, while it stays standardised."""
        fresh = self.bend * values - (self.known @ values) @ self.known
        slope = (self.error @ values) @ self.error - self.gains(values[None]) * fresh
        return np.asarray(slope - slope.mean() - values * (values @ slope) / len(values))


class Fit:
    """Each output's regression by Newton's method: linear for a number, and else logistic."""

    def __init__(self, goal: Goal, values: Values, decay: Floats | float, start: Floats) -> None:
        """`start` and `weights` have a row for each output: a bias, and then each term's weight."""
        self._inputs = inputs = np.vstack([np.ones(len(goal.weights)), values])
        shares, self.weights = goal.weights / goal.weights.sum(), start
        decays = np.full(start.shape, _BIAS_DECAY)
        decays[:, 1:] = decay
        ridge = decays[:, None] * np.eye(len(inputs))
        for _ in range(_NEWTON_STEPS):
            self.said = said = self.weights @ inputs
            if not goal.is_numeric:
                self.said = said = sigmoid(said)
            self._error = shares * (goal.targets - said)
            self._bends = shares * (np.ones_like(said) if goal.is_numeric else said * (1 - said))
            self._curvature = (self._bends[:, None] * inputs) @ inputs.T + ridge
            slope = self._error @ inputs.T - decays * self.weights
            step = np.linalg.solve(self._curvature, slope[..., None])[..., 0]
            length = np.abs(step).max()
            self.weights = self.weights + step * _LONGEST_STEP / max(length, _LONGEST_STEP)
            if length < _SETTLED:
                break

    def judge(self, decay: float) -> Judge:
        """The outputs share their mean curvature, so that a pool is read only once."""
        bend, root = self._bends.mean(axis=0), np.linalg.cholesky(self._curvature.mean(axis=0))
        known = np.linalg.inv(root) @ (self._inputs * bend)
        error, bend, known = (part.astype(np.float32) for part in (self._error, bend, known))
        return Judge(error, bend, known, decay)


def weighed(goal: Goal, values: Values, decay: float) -> Floats:
    """Return each output's weights and then its bias, with few terms in each of several classes."""
    weights = Fit(goal, values, decay, np.zeros((len(goal.targets), len(values) + 1))).weights
    if len(weights) > 1:
        # In two stages, since dropping a weight changes which of the others matter.
        for count in (count for count in (2 * _PER_CLASS, _PER_CLASS) if count < len(values)):
            kept = (-np.abs(weights[:, 1:])).argsort(axis=1).argsort(axis=1) < count
            weights[:, 1:] *= kept
            weights = Fit(goal, values, np.where(kept, decay, _DROPPED), weights).weights
        sizes = np.abs(weights[:, 1:])
        weights[:, 1:] *= sizes >= _FAINT * sizes.max(axis=1, keepdims=True)
    return np.roll(weights, -1, axis=1)


def standardised(values: NDArray[np.floating]) -> Values:
    """Scale each row to a mean of 0 and a deviation of 1. A constant one becomes zeros."""
    shifted = values - values[..., :1]
    shifted -= shifted.mean(axis=-1, keepdims=True)
    spread = np.sqrt(np.einsum("...i,...i", shifted, shifted) / values.shape[-1])[..., None]
    varies = spread > 64 * np.finfo(values.dtype).eps * np.abs(values[..., :1])
    shifted *= varies / np.where(varies, spread, 1)
    return np.ascontiguousarray(shifted, np.float32)


def rounded(values: Any, size: float) -> list[float]:
    """Keep three digits of something of this size, which is short enough to print."""
    digits = 2 - math.floor(math.log10(size or np.abs(values).max() or 1))
    return [round(float(value), digits) + 0.0 for value in values]
