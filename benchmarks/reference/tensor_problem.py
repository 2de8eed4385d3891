"""A problem for any grammar whose meanings are written in torch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term, Vector
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.training.tensors import autograd


@dataclass(frozen=True)
class TensorProblem:
    """Batches of (inputs, targets), a loss, and a measure of outputs that is at most 1."""

    grammar: DifferentiableGrammar
    train: Sequence[tuple[Any, Tensor]]
    valid: tuple[Any, Tensor]
    loss: Callable[[Tensor, Tensor], Tensor]
    measure: Callable[[Tensor, Tensor], float]
    device: str = "cpu"

    @property
    def batches(self) -> int:
        return len(self.train)

    def objective(self, layout: Layout) -> "_TensorObjective":
        return _TensorObjective(self, layout)

    def spell(self, program: Term) -> tuple[str, float]:
        inputs, targets = self.valid
        return _text(program), self.measure(self._function(program)(inputs), targets)

    def _function(self, term: Term) -> Callable[[Any], Tensor]:
        parameters = torch.tensor(term.parameters, device=self.device)
        arguments = [self._function(argument) for argument in term.arguments]
        return lambda inputs: term.rule.meaning(parameters, inputs, *arguments)


@dataclass(frozen=True)
class _TensorObjective:
    problem: TensorProblem
    layout: Layout

    def gradient(self, values: Vector, batch: int) -> Vector:
        inputs, targets = self.problem.train[batch]
        return autograd(
            lambda leaf: self.problem.loss(self.layout.evaluate(leaf, inputs), targets),
            values,
            self.problem.device,
        )

    def quality(self, values: Vector) -> float:
        inputs, targets = self.problem.valid
        outputs = self.layout.evaluate(torch.tensor(values, device=self.problem.device), inputs)
        return self.problem.measure(outputs, targets) if outputs.isfinite().all() else math.nan


def _text(term: Term) -> str:
    text = term.rule.name
    if term.parameters is not None and term.parameters.size:
        text += f"[{', '.join(map(str, term.parameters))}]"
    return f"{text}({', '.join(map(_text, term.arguments))})" if term.arguments else text
