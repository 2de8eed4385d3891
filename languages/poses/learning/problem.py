"""One behaviour as a problem for the derivation search, over the terms that screening offers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.sequences.arrays import Sequences
from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term
from progsmith.languages.poses.learning.samples import Frames, Sample
from progsmith.languages.poses.learning.study import Target, is_measured
from progsmith.languages.sequences.rules import RuleSettings, sequence_grammar
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.fitting import Goal
from progsmith.languages.sequences.terms.offer import Offer, TermSettings
from progsmith.languages.sequences.terms.screening import Candidates, Pick, screened
from progsmith.languages.sequences.training.examples import Split
from progsmith.languages.sequences.training.folded import Folded

CHOOSING, WEIGHING = 0.06, 0.8
"""The L2 penalties on stored and on standardised terms, times the number of bouts."""
_BATCH = 200
_RULES = RuleSettings(sequence_operators="add min max multiply if", fold=False)
_TERM_COST, _CAUTION = 0.3, 0.06


def grammar_of(schema: SeriesSchema, terms: int) -> DifferentiableGrammar:
    """A term has a window in it, so no rule is one."""
    return sequence_grammar(_RULES, schema, (), TermSettings(most=terms), term_cost=_TERM_COST)


def schema_of(target: Target, sample: Sample) -> SeriesSchema:
    return replace(sample.pool.schema, classes=[False, target.name])


def problem_of(target: Target, sample: Sample, terms: int, seed: int) -> "BehaviourProblem":
    """`terms` is the size of the largest sum."""
    schema, frames, splits = schema_of(target, sample), sample.frames, []
    truths = frames.positive[:, None].astype(float)
    data = Sequences(np.zeros((len(truths), 1, 0)), np.ones(len(truths), np.int64))
    for at, split in enumerate(target.splits):
        train, valid = frames.among(split.train), frames.among(split.valid)
        rows = (
            train,
            valid if is_measured(target.counts) and at < len(target.scored_splits) else train,
        )
        weights, batches = frames.balanced(train)[:, None], math.ceil(len(train) / _BATCH)
        offer = partial(_offer, sample, train, TermSettings(most=terms).sizes, target.bouts)
        splits.append(Split(schema, (), data, truths, *rows, weights, batches, seed, offer))
    copies = Copies(grammar_of(schema, terms), len(splits))
    return BehaviourProblem(copies, splits, frames, most_rules=terms, caution=_CAUTION)


def _offer(sample: Sample, train: Integers, sizes: Sequence[int], bouts: int) -> Offer:
    """The pool is a close grid of windows and levels, so a term moves by being swapped."""
    frames, pool, stored = sample
    values = stored.take(train, axis=1).astype(np.float32)
    values -= values.mean(axis=1, keepdims=True)
    goal = Goal(frames.positive[None, train].astype(float), frames.balanced(train))
    means = {term.column: at for at, term in enumerate(pool.terms) if term.statistic == "mean"}
    candidates = Candidates(
        values, lambda at, _: Pick(at, pool.terms[at], values[at]), len(values), [*means.values()]
    )
    with threadpool_limits(1):  # More threads would round differently.
        chosen = screened(candidates, goal, sizes, CHOOSING / bouts, swaps=True)
        return Offer.of(chosen, partial(pool.restored, stored), train, goal, WEIGHING / bouts)


@dataclass(frozen=True)
class BehaviourProblem(Folded):
    """A threshold is fitted afterwards, so programs are compared by how they rank the frames."""

    frames: Frames

    def spell(self, program: Term) -> tuple[str, float]:
        logits = self.held_out_outputs(program)[:, 0]
        return self.text(program), best_f1(logits, *self._labels(self.scored_splits))

    def fold_programs(self, program: Term) -> list[str]:
        return [self.text(program, copy) for copy in range(len(self.scored_splits))]

    def rank(self, splits: Sequence[Split], outputs: Any) -> float:
        return average_precision(outputs[:, 0], *self._labels(splits))

    def _labels(self, splits: Sequence[Split]) -> tuple[Flags, Floats]:
        rows = np.concatenate([split.valid for split in splits])
        return self.frames.positive[rows], self.frames.weights[rows]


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
