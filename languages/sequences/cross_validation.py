"""Several splits of the examples, as one problem for the derivation search.

Every graph is trained once for each split, on that split's own terms. So neither screening nor
training has seen the labels that it is scored on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term, Vector
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.examples import DataSettings, SequenceExamples
from progsmith.languages.sequences.metrics import brier_score, f1_of, smooth_f1
from progsmith.languages.sequences.problem import RunnableGraph, SeriesProblem


@dataclass(frozen=True)
class CrossValidation:
    copies: Copies
    splits: Sequence[SequenceExamples]
    """The last gives the program that is kept. If there are others, they alone are scored."""
    settings: DataSettings
    device: str
    most_rules: int

    @property
    def grammar(self) -> DifferentiableGrammar:
        return self.copies.grammar

    @property
    def batches(self) -> int:
        return max(split.batch_count for split in self.splits)

    @cached_property
    def problems(self) -> list[SeriesProblem]:
        softness = self.settings.softness
        return [SeriesProblem(self.copies.plain, own, softness, self.device) for own in self.splits]

    def objective(self, layout: Layout) -> "_Objective":
        plain, places = self.copies.places(layout)
        # On few examples a small program wins by luck more often than a large one does.
        doubt = max(self.most_rules / plain.graph.fewest_rules, 1) ** self.settings.caution
        return _Objective(self, self.problems[0].runnable(plain), places, doubt)

    def spell(self, program: Term) -> tuple[str, float]:
        text = self.problems[-1].text(self.copies.term(program, -1))
        return text, f1_of(np.array(self.confusion(program)))

    def confusion(self, program: Term) -> list[list[int]]:
        counts = [
            split.confusion(split.notation.expression(self.copies.term(program, copy)))
            for copy, split in enumerate(self.splits[: self._scored])
        ]
        total: list[list[int]] = np.sum(counts, axis=0).tolist()
        return total

    def quality(self, graph: RunnableGraph, copies: Vector) -> float:
        """The refit may train badly where the folds did not, so its own fit is a ceiling."""
        pairs = list(zip(self.problems, copies, strict=True))
        groups = filter(None, (pairs[: self._scored], pairs[self._scored :]))
        return float(np.min([self._pooled_quality(graph, group) for group in groups]))

    def _pooled_quality(
        self, graph: RunnableGraph, pairs: list[tuple[SeriesProblem, Vector]]
    ) -> float:
        logits = np.concatenate([problem.ranking_logits(graph, own) for problem, own in pairs])
        if not np.isfinite(logits).all():
            return math.nan
        labels = np.concatenate([problem.ranking_labels for problem, _ in pairs])
        f1, brier = smooth_f1(labels, logits, self.settings.softness), self.settings.brier
        return (1 - brier) * f1 + brier * (1 - brier_score(labels, logits))

    @property
    def _scored(self) -> int:
        return max(len(self.splits) - 1, 1)


@dataclass(frozen=True)
class _Objective:
    problem: CrossValidation
    graph: RunnableGraph
    places: NDArray[np.int64]
    doubt: float
    """The factor on its error."""

    def gradient(self, values: Vector, batch: int) -> Vector:
        slopes = [
            self.graph.gradient(own, split.train_batches[batch % split.batch_count])
            for split, own in zip(self.problem.splits, values[self.places], strict=True)
        ]
        total = np.bincount(self.places.ravel(), np.concatenate(slopes), len(values))
        return total.astype(np.float32)

    def quality(self, values: Vector) -> float:
        quality = self.problem.quality(self.graph, values[self.places])
        return quality - (self.doubt - 1) * (1 - quality)
