"""Sequence classification, as a problem for the derivation search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from progsmith.common.errors import InputError
from progsmith.common.seeds import stream
from progsmith.common.settings import setting
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term, Vector
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences import kernel, runtime
from progsmith.languages.sequences.batches import Batch, make_batches
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.expression import expression_of
from progsmith.languages.sequences.metrics import f1_score, smooth_f1
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.tape import compile_graph
from progsmith.languages.sequences.text import to_text
from progsmith.languages.sequences.windows import FRAME, Window

_MIN_BATCHES = 5
"""Enough to split the training data 60/40 between parameters and edge weights."""
_VALID_BATCH = 256


@dataclass(frozen=True)
class DataSettings:
    batch: int = setting(200, "Most examples in a batch.", low=1)
    holdout: float = setting(0.2, "Share held out when there is no --valid.", low=0.01, high=0.9)
    balance: float = setting(0.25, "Weigh a class by its rarity to this power.", high=1)
    class_weights: str = setting("", "Or give each class's weight, in sorted order, as 1,1.5.")
    softness: float = setting(0.7, "How far to smooth the F1 that ranks programs; 0 is plain F1.")
    groups: str = setting("", "Use the feature groups of crim13, fly-vs-fly, basketball or sk152.")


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


class SequenceProblem:
    """Training and validation data, in batches that stay the same throughout a run."""

    def __init__(
        self,
        grammar: DifferentiableGrammar,
        windows: Sequence[Window],
        schema: SeriesSchema,
        train: Sequences,
        valid: Sequences,
        settings: DataSettings,
        seed: int = 0,
        device: str = "cpu",
    ) -> None:
        self.grammar, self.schema, self.settings, self.device = grammar, schema, settings, device
        self.windows = list(dict.fromkeys([FRAME, *windows]))
        self.train, self.valid = train, schema.aligned(valid)
        self.batches = min(max(math.ceil(len(train) / settings.batch), _MIN_BATCHES), len(train))
        self.truth = schema.positions(self.valid)[schema.labelled(self.valid)]
        self._weights = class_weights(settings, schema, train)
        self._order = stream(seed, "batches").permutation(len(train))

    @cached_property
    def train_batches(self) -> list[Batch]:
        rows = np.array_split(self._order, self.batches)
        return make_batches(self.train, self.schema, self.windows, rows, self._weights)

    @cached_property
    def valid_batches(self) -> list[Batch]:
        size = len(self.valid)
        rows = np.array_split(np.arange(size), math.ceil(size / _VALID_BATCH))
        return make_batches(self.valid, self.schema, self.windows, rows, self._weights)

    def runnable(self, layout: Layout) -> RunnableGraph:
        features = len(self.schema.names)
        if self.device == "cpu":
            return CompiledGraph(compile_graph(layout, self.windows, features))
        from progsmith.languages.sequences.tensors import TensorGraph

        return TensorGraph(layout, self.windows, features, self.device)

    def objective(self, layout: Layout) -> "_Objective":
        return _Objective(self, self.runnable(layout))

    def spell(self, program: Term) -> tuple[str, float]:
        schema, valid = self.schema, self.valid
        expression = expression_of(program, schema)
        logits = runtime.scores(vars(schema) | {"program": expression}, valid.frames, valid.lengths)
        return to_text(expression, schema.names), self.f1(logits[schema.labelled(valid)])

    def valid_logits(self, graph: RunnableGraph, values: Vector) -> NDArray[np.float32]:
        """Return one row for each validation label."""
        return np.concatenate(
            [
                graph.outputs(values, b).transpose(2, 0, 1)[b.labels.T >= 0]
                for b in self.valid_batches
            ]
        )

    def f1(self, logits: NDArray[np.float32] | NDArray[np.float64]) -> float:
        return f1_score(self.truth, runtime.winners(logits), len(self.schema.classes))


@dataclass(frozen=True)
class _Objective:
    problem: SequenceProblem
    graph: RunnableGraph

    def gradient(self, values: Vector, batch: int) -> Vector:
        return self.graph.gradient(values, self.problem.train_batches[batch])

    def quality(self, values: Vector) -> float:
        problem = self.problem
        logits = problem.valid_logits(self.graph, values)
        if not np.isfinite(logits).all():
            return math.nan
        if not problem.settings.softness:
            return problem.f1(logits)
        return smooth_f1(problem.truth, logits, problem.settings.softness)


def class_weights(
    settings: DataSettings, schema: SeriesSchema, train: Sequences
) -> NDArray[np.float64]:
    classes = schema.classes
    if not settings.class_weights:
        labels = schema.positions(train)
        counts = np.bincount(labels[labels >= 0], minlength=len(classes)).clip(min=1)
        return np.asarray((counts.max() / counts) ** settings.balance)
    try:
        weights = np.array(settings.class_weights.strip("[]()").replace(",", " ").split(), float)
    except ValueError:
        weights = np.zeros(0)
    if len(weights) != len(classes) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(
            f"Setting 'data.class_weights' must be {len(classes)} positive numbers, for the "
            f"classes {classes}, not '{settings.class_weights}'."
        )
    return weights
