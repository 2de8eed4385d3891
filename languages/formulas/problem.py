"""Regression on a table, as a problem for the derivation search.

A formula is judged after the best scale and offset, so the rules need only find its shape.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from progsmith.common.arrays import Floats
from progsmith.languages.differentiable.grammar import Term, Vector
from progsmith.languages.differentiable.graph import Edge
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.formulas.evaluation import best_line, evaluate, r_squared
from progsmith.languages.formulas.grammar import Rows, formula_grammar
from progsmith.languages.formulas.meaning import Meaning
from progsmith.languages.formulas.schema import FormulaSchema
from progsmith.languages.formulas.table import FormulaTable
from progsmith.languages.formulas.text import RESCALE, Formula

_DIGITS = 4
_FEW_CONSTANTS = 24
_LEAST_SQUARES = {"ftol": 5e-3, "epsfcn": 1e-12, "factor": 1, "full_output": True}
"""Stop once a step gains little, and begin with short steps: a long one tends to land where a rule
saturates. With its full output, SciPy does not warn of running out of steps."""
_MIX_LIMIT = 100.0
"""In a mix, each rule's value is kept within this, so that a huge one cannot hide the others."""

_Batch = tuple[Rows, Tensor]


class FormulaProblem:
    def __init__(
        self,
        schema: FormulaSchema,
        meanings: Mapping[str, Meaning],
        train: FormulaTable,
        valid: FormulaTable,
        batch: int,
    ) -> None:
        self.schema, self.meanings, self.train, self.valid = schema, meanings, train, valid
        self.grammar = formula_grammar(schema, meanings)
        self.batches = math.ceil(len(train) / batch)

    @cached_property
    def all_training(self) -> _Batch:
        return self._batch(self.train)

    @cached_property
    def train_batches(self) -> list[_Batch]:
        parts = np.array_split(np.arange(len(self.train)), self.batches)
        return [self._batch(self.train.take(rows)) for rows in parts]

    @cached_property
    def validation(self) -> _Batch:
        return self._batch(self.valid)

    def objective(self, layout: Layout) -> "_Mixture":
        if not layout.graph.whole:
            return _Mixture(self, layout)
        is_small = layout.size <= min(_FEW_CONSTANTS, len(self.train))
        return (_SmallProgram if is_small else _Program)(self, layout)

    def spell(self, program: Term) -> tuple[str, float]:
        shape, truth = self.formula(program), self.train.truth
        values = self._values(shape, self.train)
        with np.errstate(all="ignore"):
            slope = _rounded(best_line(values, truth)[0])
            # The offset follows the rounded slope, and is as exact as the target's spread needs.
            places = _DIGITS - 1 - math.floor(math.log10(truth.std()))
            offset = round(float((truth - slope * values).mean()), places) + 0.0
        formula = Formula(RESCALE, (slope, offset), (shape,))
        return str(formula), r_squared(self._values(formula, self.valid), self.valid.truth)

    def formula(self, term: Term) -> Formula:
        name = term.rule.name
        if name in self.schema.leaves:
            return Formula(name, self.schema.constants(self.schema.leaves[name]))
        assert term.parameters is not None
        constants = tuple(map(_rounded, term.parameters.tolist()))
        return Formula(name, constants, tuple(map(self.formula, term.arguments)))

    def _values(self, formula: Formula, table: FormulaTable) -> Floats:
        return evaluate(formula, self.schema, self.meanings, table.features, len(table))

    def _batch(self, table: FormulaTable) -> _Batch:
        columns, known = self.schema.matrix(table), self.schema.matrix(self.train)
        standard = (columns.T - known.mean(axis=1)) / np.maximum(known.std(axis=1), 1e-12)
        with_ones = np.c_[standard, np.ones(len(table))]
        rows = Rows(torch.tensor(columns).unbind(), torch.tensor(with_ones))
        return rows, torch.tensor((table.truth - table.truth.mean()) / self.train.truth.std())


@dataclass(frozen=True)
class _Mixture:
    """Quality is 1 - error / spread, which unlike R² still tells near fits from exact ones."""

    problem: FormulaProblem
    layout: Layout

    def gradient(self, values: Vector, batch: int) -> Vector:
        leaf = torch.tensor(values, dtype=torch.float64, requires_grad=True)
        loss = self._unexplained(leaf, *self.problem.train_batches[batch])
        if not loss.requires_grad:
            return np.zeros_like(values)
        (gradient,) = torch.autograd.grad(loss, leaf)
        return gradient.float().nan_to_num(0, 0, 0).numpy()

    def quality(self, values: Vector) -> float:
        with torch.no_grad():
            loss = self._unexplained(torch.tensor(values).double(), *self.problem.validation)
        return 1 - float(loss.clamp(min=0).sqrt())

    def _unexplained(self, values: Tensor, rows: Rows, truth: Tensor) -> Tensor:
        outputs = self.layout.evaluate(values, rows, _mix).nan_to_num(0).clamp(-1e9, 1e9)
        centred = outputs - outputs.mean()
        loss: Tensor = 1 - (centred @ truth) ** 2 / (centred @ centred * (truth @ truth) + 1e-12)
        return loss


class _Program(_Mixture):
    def quality(self, values: Vector) -> float:
        """Judge it as it will be printed."""
        _, score = self.problem.spell(self._term(values, self.layout.graph.root))
        return 1 - math.sqrt(1 - score)

    def _term(self, values: NDArray[Any], edge: Edge) -> Term:
        graph = self.layout.graph
        (rule,) = graph.rules(edge)
        arguments = tuple(self._term(values, below) for below in graph.below(edge, rule))
        return Term(rule, arguments, values[self.layout.parameters[edge.node, rule.name][1]])


class _SmallProgram(_Program):
    def solve(self, values: Vector, steps: int) -> Vector:
        """Take Levenberg-Marquardt steps, where gradient descent would take hundreds."""
        from scipy.optimize import leastsq  # Only a process that fits should wait for it.

        rows, truth = self.problem.all_training[0], self.problem.all_training[1].numpy()
        constants = values.astype(float)
        function = _function(self._term(constants, self.layout.graph.root), rows)

        def residuals(point: Floats) -> Floats:
            constants[:] = point  # The function's tensors share this memory.
            outputs = function(rows).numpy()
            slope, offset = best_line(outputs, truth)
            errors: Floats = slope * outputs + offset - truth
            return errors

        with torch.no_grad(), np.errstate(all="ignore"):
            start, calls = values.astype(float), steps * (len(values) + 1)
            if not (steps and len(start) and np.isfinite(residuals(start)).all()):
                return values
            best = leastsq(residuals, start, maxfev=calls, **_LEAST_SQUARES)[0].astype(np.float32)
        return best if np.isfinite(best).all() else values


def _function(term: Term, rows: Rows) -> Callable[[Rows], Tensor]:
    """Return a program as a function of these rows. A part with no constants is run only once."""
    assert term.parameters is not None
    constants = torch.from_numpy(term.parameters)
    parts = [_function(argument, rows) for argument in term.arguments]
    if any(part.rule.size for _, part in term.walk()):
        return lambda rows: term.rule.meaning(constants, rows, *parts)
    value: Tensor = term.rule.meaning(constants, rows, *parts).detach()
    return lambda _: value


def _mix(weights: Tensor, outputs: Sequence[Tensor]) -> Tensor:
    return weights @ torch.stack(list(outputs)).clamp(-_MIX_LIMIT, _MIX_LIMIT).nan_to_num(0)


def _rounded(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")
