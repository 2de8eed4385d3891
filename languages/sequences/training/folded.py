"""Several splits of the examples, as one problem for the derivation search.

Every graph is trained once for each split, on that split's own terms. So neither screening nor
training has seen the labels that it is scored on.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term, Vector
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.expression import Expression, drop_unread_terms
from progsmith.languages.sequences.text import to_text
from progsmith.languages.sequences.training.examples import Split
from progsmith.languages.sequences.training.tape import CompiledGraph

if TYPE_CHECKING:
    from progsmith.languages.sequences.training.tensors import TensorGraph


@dataclass(frozen=True)
class Folded(ABC):
    copies: Copies
    splits: Sequence[Split]
    """The last gives the program that is kept. If there are others, they alone are scored."""
    device: str = field(default="cpu", kw_only=True)
    most_rules: int = field(default=1, kw_only=True)
    caution: float = field(default=0.0, kw_only=True)
    """A program's error is scaled by its rules to minus this power.

    On little data, a small program wins by chance more often than a large one does.
    """

    @property
    def grammar(self) -> DifferentiableGrammar:
        return self.copies.grammar

    @property
    def batches(self) -> int:
        return max(split.batch_count for split in self.splits)

    @property
    def scored_splits(self) -> Sequence[Split]:
        return self.splits[:-1] or self.splits

    def runnable(self, layout: Layout) -> "CompiledGraph | TensorGraph":
        """`layout` is that of one copy."""
        windows, features = self.splits[0].windows, len(self.splits[0].schema.names)
        if self.device == "cpu":
            return CompiledGraph(layout, windows, features)
        from progsmith.languages.sequences.training.tensors import TensorGraph

        return TensorGraph(layout, windows, features, self.device)

    def objective(self, layout: Layout) -> "_Objective":
        plain, places = self.copies.places(layout)
        return _Objective(self, self.runnable(plain), places, plain.graph.fewest_rules)

    def expression(self, program: Term, copy: int) -> Expression:
        """Return the program as one split has fitted it."""
        return self.splits[copy].notation.expression(self.copies.term(program, copy))

    def text(self, program: Term, copy: int = -1) -> str:
        drop_unread_terms(expression := self.expression(program, copy))
        return to_text(expression, self.splits[copy].schema.names)

    def held_out_outputs(self, program: Term) -> Any:
        """Return those of the scored splits' labels, end to end, from the program as printed."""
        splits = enumerate(self.scored_splits)
        return np.concatenate([split.outputs(self.expression(program, at)) for at, split in splits])

    @abstractmethod
    def spell(self, program: Term) -> tuple[str, float]: ...

    @abstractmethod
    def rank(self, splits: Sequence[Split], outputs: Any) -> float:
        """Return the quality of these splits' held-out outputs, end to end."""


def ranking_outputs(
    graph: "CompiledGraph | TensorGraph", values: Vector, split: Split
) -> NDArray[np.float32]:
    """Return one row for each held-out label."""
    batches = split.ranking_batches
    rows = [graph.outputs(values, b).transpose(2, 0, 1)[b.weights.T > 0] for b in batches]
    return np.concatenate(rows)


@dataclass(frozen=True)
class _Objective:
    problem: Folded
    graph: "CompiledGraph | TensorGraph"
    places: NDArray[np.int64]
    """Where each copy's numbers lie: copies x numbers."""
    rules: int

    def gradient(self, values: Vector, batch: int) -> Vector:
        splits = self.problem.splits
        if len(splits) == 1:  # Gathering its numbers would take a fifth as long as the kernel.
            return self.graph.gradient(values, splits[0].train_batches[batch])
        slopes = [
            self.graph.gradient(copy, split.train_batches[batch % split.batch_count])
            for split, copy in zip(splits, values[self.places], strict=True)
        ]
        total = np.bincount(self.places.ravel(), np.concatenate(slopes), len(values))
        return total.astype(np.float32)

    def quality(self, values: Vector) -> float:
        """The refit may train badly where the folds did not, so its own fit is a ceiling."""
        problem, scored = self.problem, len(self.problem.scored_splits)
        outputs = [
            ranking_outputs(self.graph, copy, split)
            for split, copy in zip(problem.splits, values[self.places], strict=True)
        ]
        if not all(np.isfinite(rows).all() for rows in outputs):
            return math.nan
        quality = min(
            problem.rank(problem.splits[part], np.concatenate(outputs[part]))
            for part in (slice(scored), slice(scored, None))
            if outputs[part]
        )
        factor: float = max(problem.most_rules / self.rules, 1) ** problem.caution
        return quality - (factor - 1) * (1 - quality)
