"""One behaviour as a problem for the derivation search, over the terms that screening offers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from progsmith.common.arrays import Floats, Integers
from progsmith.common.seeds import stream
from progsmith.common.settings import setting
from progsmith.languages.differentiable.grammar import Term
from progsmith.languages.poses import runtime
from progsmith.languages.poses.examples import FrameSettings, balanced
from progsmith.languages.poses.pool import Pool, Stored
from progsmith.languages.poses.ranking import average_precision, best_f1
from progsmith.languages.poses.samples import Frames
from progsmith.languages.poses.screening import Stepwise
from progsmith.languages.sequences.batches import Batch
from progsmith.languages.sequences.expression import Expression, Notation
from progsmith.languages.sequences.folded import Folded
from progsmith.languages.sequences.problem import SeriesProblem
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import SINGLES, Offer
from progsmith.languages.sequences.windows import Window

_RANKING_BATCH = 512


@dataclass(frozen=True)
class PoseTermSettings:
    most: int = setting(12, "Terms in the largest sum. With 0, rules read groups.", high=100)
    cost: float = setting(0.3, "Cost of each term in a sum.")
    limits: int = setting(9, "Limits that are tried for each feature's share.", low=1, high=100)
    decay: float = setting(0.06, "L2 penalty in screening, times the number of bouts.", low=1e-6)


class Sample(NamedTuple):
    """A behaviour's frames, with the whole pool measured at each."""

    frames: Frames
    pool: Pool
    stored: Stored


@dataclass(frozen=True, eq=False)
class TermExamples:
    """One split. It is screened on first use, and so on the worker that searches it."""

    schema: SeriesSchema
    sample: Sample
    train: Integers
    valid: Integers
    sizes: Sequence[int]
    decay: float
    settings: FrameSettings
    seed: int
    windows: Sequence[Window] = ()

    @property
    def batch_count(self) -> int:
        return math.ceil(len(self.train) / self.settings.batch)

    @cached_property
    def notation(self) -> Notation:
        return Notation(self.schema, offer=self._screened[0])

    @cached_property
    def train_batches(self) -> list[Batch]:
        order = stream(self.seed, "batches").permutation(len(self.train))
        return self._batches(self.train[order], self._weights[order], self.batch_count)

    @cached_property
    def ranking_batches(self) -> list[Batch]:
        weights = self.sample.frames.weights[self.valid]
        return self._batches(self.valid, weights, len(self.valid) // _RANKING_BATCH + 1)

    def logits(self, program: Expression) -> Floats:
        """Return those of the held-out frames."""
        values = self._screened[1][self.valid]
        return np.broadcast_to(runtime.logit(program, None, lambda at: values[:, at]), len(values))

    def score(self, program: Expression) -> float:
        frames = self.sample.frames
        return best_f1(
            self.logits(program), frames.positive[self.valid], frames.weights[self.valid]
        )

    @cached_property
    def _weights(self) -> Floats:
        frames = self.sample.frames
        return balanced(frames.positive[self.train], frames.weights[self.train], self.settings)

    @cached_property
    def _screened(self) -> tuple[Offer, Floats]:
        """Return the offer, and its terms' values at all the sample's frames."""
        frames, pool, stored = self.sample
        # More threads would round differently.
        with threadpool_limits(1):
            own = stored.take(self.train, axis=1), frames.positive[self.train]
            fits = list(Stepwise(*own, self._weights, self.decay).sums(self.sizes))
        terms = list(dict.fromkeys(term for fit in fits[::-1] for term in fit.terms))
        values, raw = pool.restored(stored, terms), stored[terms][:, self.train].astype(float)
        varies = np.ptp(raw, axis=1) > 0
        sums = {}
        for size, fit in zip(self.sizes, fits, strict=True):
            weights = np.zeros(len(terms))
            weights[[*map(terms.index, fit.terms)]] = fit.weights
            bias = fit.bias + weights @ raw.mean(axis=1)
            sums[size] = np.append(weights * raw.std(axis=1), bias)[None]
        firsts = dict.fromkeys(terms.index(term) for fit in fits for term in fit.terms)
        mean, spread = values[self.train].mean(axis=0), values[self.train].std(axis=0)
        measures = [pool.terms[at] for at in terms]
        singles = np.resize([*firsts], SINGLES).tolist()
        return Offer(measures, mean, np.where(varies, spread, np.inf), singles, sums), values

    def _batches(self, rows: Integers, weights: Floats, count: int) -> list[Batch]:
        offer, values = self._screened
        columns, positive = offer.columns(values[rows]).T, self.sample.frames.positive[rows]

        def batch(own: Integers) -> Batch:
            summaries = np.ascontiguousarray(columns[None, :, own], np.float32)
            shares = (weights[None, own] * count / weights.sum()).astype(np.float32)
            labels = positive[None, own].astype(np.int64)
            return Batch(summaries, summaries, np.ones(len(own), np.int64), labels, shares)

        return [batch(own) for own in np.array_split(np.arange(len(rows)), count)]


@dataclass(frozen=True)
class BehaviourProblem(Folded[TermExamples]):
    """A threshold is fitted afterwards, so programs are compared by how they rank the frames."""

    def spell(self, program: Term) -> tuple[str, float]:
        logits = [
            split.logits(split.notation.expression(self.copies.term(program, copy)))
            for copy, split in enumerate(self.scored_splits)
        ]
        return self.text(program), best_f1(np.concatenate(logits), *_truth(self.scored_splits))

    def fold_programs(self, program: Term) -> list[str]:
        return [self.text(program, copy) for copy in range(len(self.scored_splits))]

    def rank(self, problems: Sequence[SeriesProblem], logits: Any) -> float:
        splits = [own.examples for own in problems if isinstance(own.examples, TermExamples)]
        return average_precision(logits[:, 0], *_truth(splits))


def _truth(splits: Sequence[TermExamples]) -> tuple[Any, Floats]:
    frames, rows = splits[0].sample.frames, np.concatenate([split.valid for split in splits])
    return frames.positive[rows], frames.weights[rows]
