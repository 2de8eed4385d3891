"""Classifying series of any kind, as a problem for the derivation search."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term, Vector
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences import kernel
from progsmith.languages.sequences.batches import Batch, Examples
from progsmith.languages.sequences.expression import drop_unread_terms
from progsmith.languages.sequences.metrics import smooth_f1
from progsmith.languages.sequences.tape import compile_graph
from progsmith.languages.sequences.text import to_text


class RunnableGraph(Protocol):
    def outputs(self, values: Vector, batch: Batch) -> NDArray[np.float32]:
        """Return the logits: labelled positions x classes x examples."""

    def gradient(self, values: Vector, batch: Batch) -> Vector: ...


@dataclass(frozen=True)
class CompiledGraph:
    tape: kernel.Tape

    def outputs(self, values: Vector, batch: Batch) -> NDArray[np.float32]:
        return kernel.outputs(self.tape, values, batch)

    def gradient(self, values: Vector, batch: Batch) -> Vector:
        return kernel.gradient(self.tape, values, batch)


@dataclass(frozen=True)
class SeriesProblem:
    grammar: DifferentiableGrammar
    examples: Examples
    softness: float
    """How far to smooth the F1 that ranks graphs."""
    device: str = "cpu"

    @property
    def batches(self) -> int:
        return self.examples.batch_count

    def runnable(self, layout: Layout) -> RunnableGraph:
        windows, features = self.examples.windows, len(self.examples.schema.names)
        if self.device == "cpu":
            return CompiledGraph(compile_graph(layout, windows, features))
        from progsmith.languages.sequences.tensors import TensorGraph

        return TensorGraph(layout, windows, features, self.device)

    def objective(self, layout: Layout) -> "_Objective":
        return _Objective(self, self.runnable(layout))

    def spell(self, program: Term) -> tuple[str, float]:
        return self.text(program), self.examples.score(self.examples.notation.expression(program))

    def text(self, program: Term) -> str:
        drop_unread_terms(expression := self.examples.notation.expression(program))
        return to_text(expression, self.examples.schema.names)

    def ranking_logits(self, graph: RunnableGraph, values: Vector) -> NDArray[np.float32]:
        """Return one row for each label."""
        batches = self.examples.ranking_batches
        rows = [graph.outputs(values, b).transpose(2, 0, 1)[b.labels.T >= 0] for b in batches]
        return np.concatenate(rows)

    def ranking_f1(self, logits: NDArray[np.float32]) -> float:
        return smooth_f1(
            self.ranking_labels, logits, self.softness, self.examples.schema.scores_first
        )

    @cached_property
    def ranking_labels(self) -> NDArray[np.int64]:
        return np.concatenate([b.labels.T[b.labels.T >= 0] for b in self.examples.ranking_batches])


@dataclass(frozen=True)
class _Objective:
    problem: SeriesProblem
    graph: RunnableGraph

    def gradient(self, values: Vector, batch: int) -> Vector:
        return self.graph.gradient(values, self.problem.examples.train_batches[batch])

    def quality(self, values: Vector) -> float:
        logits = self.problem.ranking_logits(self.graph, values)
        return self.problem.ranking_f1(logits) if np.isfinite(logits).all() else math.nan
