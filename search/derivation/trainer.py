"""The one trainer. Every strategy fits its graphs and programs with it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.compiled import compiled
from progsmith.languages.differentiable.grammar import Vector
from progsmith.languages.differentiable.graph import Edge, Graph
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.differentiable.problem import DerivationProblem, Objective, Solvable
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.schedule import Schedule

_CLIP = 0.25
"""The largest norm of a gradient."""

_Epochs = list[list[tuple[int, int, int]]]


class PlannedFit(NamedTuple):
    """A fit with its random choices made, so that it gives the same result wherever it runs."""

    network: Network
    epochs: _Epochs
    rate: float


Spread = Callable[[DerivationProblem, Sequence[Callable[[DerivationProblem], Any]]], list[Any]]
"""Calls each job with the problem, side by side and elsewhere."""


@dataclass(frozen=True)
class Trainer:
    problem: DerivationProblem
    schedule: Schedule
    before_batch: Callable[[], None] = lambda: None
    """May raise, to abandon a long fit."""
    spread: Spread | None = None

    def fit(self, network: Network, epochs: int, rate: float, rng: np.random.Generator) -> Network:
        return self.run_all([self.plan(network, epochs, rate, rng)])[0]

    def plan(
        self, network: Network, epochs: int, rate: float, rng: np.random.Generator
    ) -> PlannedFit:
        turns = [self._turns(network, rng) if len(network.values) else [] for _ in range(epochs)]
        return PlannedFit(network, turns, rate)

    def run_all(self, fits: Sequence[PlannedFit]) -> list[Network]:
        if self.spread is None:
            return [self.run(fit) for fit in fits]
        jobs = [
            partial(
                _run_on_worker, self.schedule, n.graph.kept, n.graph.shared, n.values, epochs, rate
            )
            for n, epochs, rate in fits
        ]
        results = zip(fits, self.spread(self.problem, jobs), strict=True)
        return [Network(fit.network.layout, *numbers) for fit, numbers in results]

    def run(self, fit: PlannedFit) -> Network:
        """Train by Adam. If that diverges, return the last finite numbers with a NaN quality."""
        network, epochs, rate = fit.network, len(fit.epochs), fit.rate
        schedule, bounds = self.schedule, network.layout.bounds
        objective = self.problem.objective(network.layout)
        if isinstance(objective, Solvable):
            self.before_batch()
            solved = objective.solve(network.values, epochs)
            return _judged(objective, replace(network, values=solved))
        values = network.values.copy()
        moments = np.zeros((3, len(values)))
        mixed = softmax_edges(values, bounds)
        best = Network(network.layout, values)
        for epoch, turns in enumerate(fit.epochs):
            for turn, (batch, start, end) in enumerate(turns):
                self.before_batch()
                progress = (epoch + turn / len(turns)) / epochs if schedule.anneal else 0.0
                gradient = objective.gradient(mixed, batch)
                step = rate * (1 - progress), schedule.decay
                if not _adam_step(values, mixed, gradient, moments, bounds, start, end, *step):
                    return Network(network.layout, values)
            if schedule.keep_best or epoch == epochs - 1:
                latest = _judged(objective, replace(network, values=values.copy()))
                if best.diverged or latest.quality > best.quality:
                    best = latest
        return best

    def diverges(self, network: Network) -> bool:
        """Say whether any batch gives an output or a gradient that is not finite."""
        objective = self.problem.objective(network.layout)
        mixed = softmax_edges(network.values, network.layout.bounds)
        batches = range(self.problem.batches if len(mixed) else 0)
        return math.isnan(objective.quality(mixed)) or not all(
            np.isfinite(objective.gradient(mixed, batch)).all() for batch in batches
        )

    def _turns(self, network: Network, rng: np.random.Generator) -> list[tuple[int, int, int]]:
        """Plan an epoch, as a batch and the span of numbers to train for each step."""
        schedule, batches = self.schedule, self.problem.batches
        first_weight, size = int(network.layout.bounds[0]), network.layout.size
        steps = max(min(batches, schedule.max_batches), schedule.min_batches)

        def draw(start: int, end: int, count: int) -> list[int]:
            order: list[int] = np.resize(rng.permutation(np.arange(start, end)), count).tolist()
            return order

        split = batches - round(batches * schedule.weight_share)
        if not (0 < first_weight < size and 0 < split < batches):
            return [(batch, 0, size) for batch in draw(0, batches, steps)]
        pairs = math.ceil(steps * split / batches)
        return [
            turn
            for held, rest in zip(draw(split, batches, pairs), draw(0, split, pairs), strict=True)
            for turn in ((held, first_weight, size), (rest, 0, first_weight))
        ]


def _run_on_worker(
    schedule: Schedule,
    kept: Mapping[Edge, tuple[str, ...]],
    shared: bool,
    values: Vector,
    epochs: _Epochs,
    rate: float,
    problem: DerivationProblem,
) -> tuple[Vector, float]:
    """On a worker, the graph is built again on that worker's copy of the grammar."""
    network = Network(Layout(Graph(problem.grammar, kept, shared)), values)
    fitted = Trainer(problem, schedule).run(PlannedFit(network, epochs, rate))
    return fitted.values, fitted.quality


def _judged(objective: Objective, network: Network) -> Network:
    mixed = softmax_edges(network.values, network.layout.bounds)
    return replace(network, quality=objective.quality(mixed))


@compiled
def softmax_edges(values: Vector, bounds: NDArray[np.int64]) -> Vector:
    """Return the numbers with each edge's weights put through a softmax."""
    mixed = values.copy()
    for edge in range(len(bounds) - 1):
        weights = mixed[bounds[edge] : bounds[edge + 1]]
        largest, total = weights.max(), 0.0
        for rule in range(len(weights)):
            weights[rule] = math.exp(weights[rule] - largest)
            total += weights[rule]
        for rule in range(len(weights)):
            weights[rule] /= total
    return mixed


@compiled
def _adam_step(
    values: Vector,
    mixed: Vector,
    gradient: Vector,
    moments: NDArray[np.float64],
    bounds: NDArray[np.int64],
    start: int,
    end: int,
    rate: float,
    decay: float,
) -> bool:
    """Step `values[start:end]` and refresh `mixed`, given the gradient with respect to `mixed`.

    Return False, with nothing changed, if the gradient is not finite.
    """
    for edge in range(len(bounds) - 1):
        expected = 0.0
        for at in range(bounds[edge], bounds[edge + 1]):
            expected += mixed[at] * gradient[at]
        for at in range(bounds[edge], bounds[edge + 1]):
            gradient[at] = mixed[at] * (gradient[at] - expected)
    squares = 0.0
    for at in range(start, end):
        if at < bounds[0]:
            gradient[at] += decay * values[at]
        squares += np.float64(gradient[at]) ** 2
    if not math.isfinite(squares):
        return False
    scale = _CLIP / max(math.sqrt(squares), _CLIP)
    mean, variance, steps = moments[0], moments[1], moments[2]
    steps[start] += 1
    mean_bias, variance_bias = 1 - 0.9 ** steps[start], 1 - 0.999 ** steps[start]
    for at in range(start, end):
        slope = scale * gradient[at]
        mean[at] += 0.1 * (slope - mean[at])
        variance[at] += 0.001 * (slope * slope - variance[at])
        spread = math.sqrt(variance[at] / variance_bias) + 1e-8
        values[at] -= rate * mean[at] / mean_bias / spread
    for at, value in enumerate(softmax_edges(values, bounds)):
        mixed[at] = value
    return True
