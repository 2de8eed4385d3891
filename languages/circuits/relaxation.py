"""A circuit grammar as a differentiable one, with values between 0 and 1.

`and` becomes min, and `or` becomes max. Any other gate becomes the polynomial that agrees with it
on 0 and 1: a + b - 2ab for `xor`, and 1 - a for `not`.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from progsmith.languages.circuits import kernel
from progsmith.languages.circuits.grammar import MAX_ARITY, Derivation, Rule
from progsmith.languages.circuits.logic import Wire, sample_columns
from progsmith.languages.circuits.problem import Goal, Problem
from progsmith.languages.circuits.syntax import spell
from progsmith.languages.differentiable import grammar as differentiable
from progsmith.languages.differentiable.grammar import Term, Vector
from progsmith.languages.differentiable.layout import Layout

_EXTREMES = {(2, 0b1000): kernel.MIN, (2, 0b1110): kernel.MAX}


class Relaxation:
    """A `Problem` for the derivation search: squared error on some rows, in one batch."""

    batches = 1

    def __init__(self, problem: Problem, goal: Goal, rows: Sequence[int]) -> None:
        self._problem, self._count = problem, len(rows)
        self._columns = sample_columns(rows, problem.inputs)
        self.column = cache(self._column)
        self.targets = self.column(goal.on)
        self._rules = {(rule.symbol, _name(rule)): rule for rule in goal.grammar.used}
        rules = (
            differentiable.Rule(name, symbol, rule.arguments, partial(_meaning, rule), rule.size)
            for (symbol, name), rule in self._rules.items()
        )
        self.grammar = differentiable.DifferentiableGrammar(goal.grammar.start, rules)

    def objective(self, layout: Layout) -> "Tape":
        return Tape(self, layout)

    def spell(self, program: Term) -> tuple[str, float]:
        term = self.derivation(program).term()
        return spell(term), float((self.column(self._problem.wire(term)) == self.targets).mean())

    def derivation(self, program: Term) -> Derivation:
        rule = self._rules[program.rule.symbol, program.rule.name]
        return Derivation.of(rule, *map(self.derivation, program.arguments))

    def _column(self, wire: Wire) -> Vector:
        table = self._problem.logic.table(wire, self._columns, (1 << self._count) - 1)
        return np.array([table >> row & 1 for row in range(self._count)], np.float32)


class Tape:
    """A graph's gates and mixtures in the order that they run, for the compiled kernel."""

    def __init__(self, problem: Relaxation, layout: Layout) -> None:
        self._problem = problem
        self._steps: list[list[int]] = []
        self._mixed: list[int] = []
        self._leaves: dict[int, int] = {}
        self._output = layout.evaluate(np.arange(layout.size), self, self._mix)
        self._program = np.array(self._steps, np.int64), np.array(self._mixed, np.int64)
        self._values = np.zeros((len(self._steps), len(problem.targets)), np.float32)
        for wire, step in self._leaves.items():
            self._values[step] = problem.column(wire)

    def gradient(self, values: Vector, batch: int) -> Vector:
        error = self._error(values)
        return kernel.backward(*self._program, values, self._values, self._output, error)

    def quality(self, values: Vector) -> float:
        return 1 - float(np.square(self._error(values)).mean())

    def apply(self, rule: Rule, arguments: list[int]) -> int:
        if not arguments:
            if rule.meaning not in self._leaves:
                self._leaves[rule.meaning] = self._add(kernel.LEAF)
            return self._leaves[rule.meaning]
        kind = _EXTREMES.get((len(arguments), rule.meaning), kernel.GATE)
        return self._add(kind, rule.meaning, len(arguments), *arguments)

    def _mix(self, weights: Sequence[int], outputs: Sequence[int]) -> int:
        self._mixed += outputs
        return self._add(kernel.MIX, weights[0], len(outputs), len(self._mixed) - len(outputs))

    def _add(self, *step: int) -> int:
        self._steps.append([*step, *[0] * (3 + MAX_ARITY - len(step))])
        return len(self._steps) - 1

    def _error(self, values: Vector) -> Vector:
        kernel.forward(*self._program, values, self._values)
        error: Vector = self._values[self._output] - self._problem.targets
        return error


def _name(rule: Rule) -> str:
    return spell((rule.head, *rule.arguments) if rule.arguments else rule.head)


def _meaning(rule: Rule, _: Any, machine: Any, *arguments: Callable[[Any], Any]) -> Any:
    return machine.apply(rule, [argument(machine) for argument in arguments])
