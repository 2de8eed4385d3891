"""Choose the terms of a behaviour's sums, by stepwise logistic regression over the whole pool."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from progsmith.common.arrays import Flags, Floats
from progsmith.languages.poses.learning.pool import Stored

_NEWTON_STEPS, _LONGEST_STEP, _SETTLED = 30, 3.0, 1e-3
_DECAY = 0.06
"""The L2 penalty, times the number of bouts."""
_FEW = 3
"""Sums up to this size, and the largest, have each of their terms chosen a second time."""


class Fit(NamedTuple):
    terms: list[int]
    """Their positions in the pool."""
    weights: Floats
    """On their stored values."""
    bias: float

    def logits(self, stored: Stored) -> Floats:
        return np.asarray(self.weights @ stored[self.terms].astype(float) + self.bias)


class Stepwise:
    def __init__(self, stored: Stored, positive: Flags, weights: Floats, bouts: int) -> None:
        self._values = stored.astype(np.float32)
        self._means = self._values.mean(axis=1)
        self._values -= self._means[:, None]
        self._squares = self._values**2
        self._positive, self._weights = positive, weights / weights.sum()
        self._decay = _DECAY / bouts

    def sums(self, sizes: Sequence[int], swaps: bool = True) -> Iterator[Fit]:
        """Yield a fit of each size. The sizes rise, and each begins from the one before."""
        terms: list[int] = []
        solution = np.zeros(1)
        for size in sizes:
            is_swapped = swaps and size > 1 and (size <= _FEW or size == sizes[-1])
            for _ in range(size - len(terms)):
                terms, solution = self._with_best_term(terms, solution)
            # An early choice was made without the later ones, which may have made it idle.
            for _ in range(size * is_swapped):
                terms, solution = self._with_best_term(terms[1:], np.delete(solution, 1))
            solution = self._solve(terms, solution)[0]
            yield Fit(terms, solution[1:], solution[0] - solution[1:] @ self._means[terms])

    def _with_best_term(self, terms: list[int], start: Floats) -> tuple[list[int], Floats]:
        """Rank the pool by Rao's score test: the fall in loss that one Newton step would give."""
        solution, inputs, chances, curvature = self._solve(terms, start)
        bend = self._weights * (chances * (1 - chances))
        error = self._weights * (self._positive - chances)
        products = self._values @ np.vstack([inputs * bend, error]).T.astype(np.float32)
        overlaps, slopes = products[:, :-1], products[:, -1]
        explained = (overlaps @ np.linalg.inv(curvature) * overlaps).sum(axis=1)
        fresh = (self._squares @ bend.astype(np.float32) - explained).clip(min=0)
        gains = slopes**2 / (fresh + self._decay)
        gains[terms] = -1
        return [*terms, int(gains.argmax())], np.append(solution, 0)

    def _solve(self, terms: list[int], solution: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the bias and the weights, their inputs, their chances and the loss's curvature."""
        inputs = np.vstack([np.ones(len(self._weights)), self._values[terms]])
        decay = np.diag([1e-9, *[self._decay] * len(terms)])
        for _ in range(_NEWTON_STEPS):
            chances = expit(solution @ inputs)
            curvature = inputs * (self._weights * chances * (1 - chances)) @ inputs.T + decay
            slope = inputs @ (self._weights * (self._positive - chances)) - decay @ solution
            step = np.linalg.solve(curvature, slope)
            if (length := np.abs(step).max()) < _SETTLED:
                break
            solution = solution + step * min(1, _LONGEST_STEP / length)
        return solution, inputs, chances, curvature
