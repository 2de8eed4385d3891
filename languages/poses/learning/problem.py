"""One behaviour as a problem for the derivation search, over the terms that screening offers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.seeds import stream
from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term
from progsmith.languages.poses.learning.samples import Sample
from progsmith.languages.poses.learning.screening import Stepwise
from progsmith.languages.poses.learning.study import Target, is_measured
from progsmith.languages.poses.programs.runtime import logit
from progsmith.languages.sequences.expression import Expression, Notation
from progsmith.languages.sequences.rules import RuleSettings, sequence_grammar
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import SINGLES, Offer, TermSettings
from progsmith.languages.sequences.training.batches import Batch
from progsmith.languages.sequences.training.folded import Folded
from progsmith.languages.sequences.windows import Window

_BATCH, _RANKING_BATCH = 200, 512
_RULES = RuleSettings(sequence_operators="add min max", fold=False)
_TERM_COST = 0.3


def grammar_of(schema: SeriesSchema, terms: int) -> DifferentiableGrammar:
    """A term has a window in it, so no rule is one."""
    return sequence_grammar(_RULES, schema, (), TermSettings(most=terms), term_cost=_TERM_COST)


def schema_of(target: Target, sample: Sample) -> SeriesSchema:
    return replace(sample.pool.schema, classes=[False, target.name])


def problem_of(target: Target, sample: Sample, terms: int, seed: int) -> "BehaviourProblem":
    """`terms` is the size of the largest sum."""
    schema, sizes, splits = schema_of(target, sample), TermSettings(most=terms).sizes, []
    for at, split in enumerate(target.splits):
        train, valid = sample.frames.among(split.train), sample.frames.among(split.valid)
        is_scored = is_measured(target.counts) and at < len(target.scored_splits)
        rows = train, valid if is_scored else train
        splits.append(TermExamples(schema, sample, *rows, sizes, target.bouts, seed))
    return BehaviourProblem(Copies(grammar_of(schema, terms), len(splits)), splits)


@dataclass(frozen=True, eq=False)
class TermExamples:
    """One split. It is screened on first use, and so on the worker that searches it."""

    schema: SeriesSchema
    sample: Sample
    train: Integers
    valid: Integers
    sizes: Sequence[int]
    bouts: int
    seed: int
    windows: Sequence[Window] = ()

    @property
    def batch_count(self) -> int:
        return math.ceil(len(self.train) / _BATCH)

    @cached_property
    def notation(self) -> Notation:
        return Notation(self.schema, offer=self._screened[0])

    @cached_property
    def train_batches(self) -> list[Batch]:
        order = stream(self.seed, "batches").permutation(len(self.train))
        weights = self.sample.frames.balanced(self.train)
        return self._batches(self.train[order], weights[order], self.batch_count)

    @cached_property
    def ranking_batches(self) -> list[Batch]:
        weights = self.sample.frames.weights[self.valid]
        return self._batches(self.valid, weights, len(self.valid) // _RANKING_BATCH + 1)

    def logits(self, program: Expression) -> Floats:
        values = self._screened[1][self.valid]
        return np.broadcast_to(logit(program, lambda at: values[:, at]), len(values))

    @cached_property
    def _screened(self) -> tuple[Offer, Floats]:
        """Return the offer, and its terms' values at all the sample's frames."""
        frames, pool, stored = self.sample
        # More threads would round differently.
        with threadpool_limits(1):
            rows = stored.take(self.train, axis=1), frames.positive[self.train]
            fits = list(Stepwise(*rows, frames.balanced(self.train), self.bouts).sums(self.sizes))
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

        def batch(part: Integers) -> Batch:
            summaries = np.ascontiguousarray(columns[None, :, part], np.float32)
            shares = (weights[None, part] * count / weights.sum()).astype(np.float32)
            labels = positive[None, part].astype(np.int64)
            return Batch(summaries, summaries, np.ones(len(part), np.int64), labels, shares)

        return [batch(part) for part in np.array_split(np.arange(len(rows)), count)]


@dataclass(frozen=True)
class BehaviourProblem(Folded[TermExamples]):
    """A threshold is fitted afterwards, so programs are compared by how they rank the frames."""

    def spell(self, program: Term) -> tuple[str, float]:
        logits = self.held_out_logits(program)
        return self.text(program), best_f1(logits, *_labels(self.scored_splits))

    def fold_programs(self, program: Term) -> list[str]:
        return [self.text(program, copy) for copy in range(len(self.scored_splits))]

    def rank(self, splits: Sequence[TermExamples], logits: Any) -> float:
        return average_precision(logits[:, 0], *_labels(splits))


# scikit-learn has these two, but would add a second of imports to every worker.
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


def _labels(splits: Sequence[TermExamples]) -> tuple[Flags, Floats]:
    frames, rows = splits[0].sample.frames, np.concatenate([split.valid for split in splits])
    return frames.positive[rows], frames.weights[rows]
