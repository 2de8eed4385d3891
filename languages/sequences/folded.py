"""Several splits of the examples, as one problem for the derivation search.

Every graph is trained once for each split, on that split's own terms. So neither screening nor
training has seen the labels that it is scored on.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term, Vector
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.batches import Examples
from progsmith.languages.sequences.problem import RunnableGraph, SeriesProblem

_Split = TypeVar("_Split", bound=Examples)


@dataclass(frozen=True)
class Folded(ABC, Generic[_Split]):
    copies: Copies
    splits: Sequence[_Split]
    """The last gives the program that is kept. If there are others, they alone are scored."""
    device: str = field(default="cpu", kw_only=True)

    @property
    def grammar(self) -> DifferentiableGrammar:
        return self.copies.grammar

    @property
    def batches(self) -> int:
        return max(split.batch_count for split in self.splits)

    @property
    def scored_splits(self) -> Sequence[_Split]:
        return self.splits[:-1] or self.splits

    @cached_property
    def problems(self) -> list[SeriesProblem]:
        return [SeriesProblem(self.copies.plain, own, 0.0, self.device) for own in self.splits]

    def objective(self, layout: Layout) -> "_Objective":
        plain, places = self.copies.places(layout)
        doubt = self.doubt(plain.graph.fewest_rules)
        return _Objective(self, self.problems[0].runnable(plain), places, doubt)

    def text(self, program: Term, copy: int = -1) -> str:
        return self.problems[copy].text(self.copies.term(program, copy))

    def quality(self, graph: RunnableGraph, copies: Vector) -> float:
        """The refit may train badly where the folds did not, so its own fit is a ceiling."""
        pairs, scored = list(zip(self.problems, copies, strict=True)), len(self.scored_splits)
        groups = filter(None, (pairs[:scored], pairs[scored:]))
        return float(np.min([self._pooled_quality(graph, group) for group in groups]))

    def doubt(self, rules: int) -> float:
        """Return the factor on the error of a program of this size."""
        return 1.0

    @abstractmethod
    def rank(self, problems: Sequence[SeriesProblem], logits: Any) -> float:
        """Return the quality of these splits' held-out logits, end to end."""

    def _pooled_quality(
        self, graph: RunnableGraph, pairs: list[tuple[SeriesProblem, Vector]]
    ) -> float:
        logits = np.concatenate([problem.ranking_logits(graph, own) for problem, own in pairs])
        return (
            self.rank([own for own, _ in pairs], logits) if np.isfinite(logits).all() else math.nan
        )


@dataclass(frozen=True)
class _Objective:
    problem: Folded[Any]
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
