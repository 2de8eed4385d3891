"""The exact strategy: build a circuit where that is easy, and otherwise search every one."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from progsmith.languages.circuits.grammar import Derivation
from progsmith.languages.circuits.logic import AND, FALSE, MAX_TABLE_INPUTS, Wire
from progsmith.languages.circuits.problem import Goal, Problem
from progsmith.languages.circuits.satisfying import satisfying_row
from progsmith.search.circuits import enumeration
from progsmith.search.circuits.bounds import has_unreachable_product
from progsmith.search.circuits.effort import Effort, SearchStopped
from progsmith.search.circuits.fitting import Fitter
from progsmith.search.circuits.forms import Forms
from progsmith.search.circuits.splitting import Splitter

MAX_SIZE = 200_000

_FEW_TERMS = 16
_FEW_GATES = 300


@dataclass(frozen=True)
class Outcome:
    derivation: Derivation | None = None
    complete: bool = False
    """Whether the derivation is proved smallest or, without one, the goal is proved infeasible."""
    method: str = ""
    ran_out: str = ""


def solve(problem: Problem, goal: Goal, effort: Effort, polish: int) -> Outcome:
    """Try each method with the same budget, or with `polish` steps once a circuit is found."""
    if goal.grammar.start not in goal.grammar.rules:
        return Outcome(complete=True, method="empty grammar")
    search = _Search(problem, goal)
    for method in search.methods():
        own = replace(effort, steps=polish) if search.best.derivation else replace(effort)
        try:
            method(own, polish)
        except SearchStopped as stop:
            if str(stop) != "steps" or not search.best.ran_out:
                search.best = replace(search.best, ran_out=str(stop))
        if search.best.complete or search.best.ran_out == "time":
            break
    return search.best


class _Search:
    def __init__(self, problem: Problem, goal: Goal) -> None:
        self.problem, self.logic, self.goal = problem, problem.logic, goal
        self.has_tables = problem.inputs <= MAX_TABLE_INPUTS
        self.best = Outcome()

    def methods(self) -> Iterator[Callable[[Effort, int], None]]:
        yield self._contradiction
        yield self._fit
        splits = self.has_tables and Splitter.suits(self.goal.grammar)
        if self.has_tables and not self.best.derivation:
            yield self._bound
        if splits:
            yield self._split
        if not (self.best.derivation and (splits or not self.has_tables)):
            yield self._enumerate

    def _contradiction(self, effort: Effort, _: int) -> None:
        if self._row_where(self.logic.both(self.goal.on, self.goal.off), effort) is not None:
            self.best = Outcome(complete=True, method="contradiction")

    def _fit(self, effort: Effort, polish: int) -> None:
        goal, logic = self.goal, self.logic
        fitter = Fitter(logic, goal.grammar, effort)
        wires: list[Callable[[], Wire]] = [lambda: goal.on, lambda: goal.off ^ 1]
        if self.has_tables:
            forms, on, off = self._goal_tables(effort)

            def shallow_forms(wire: Wire) -> list[Wire]:
                if logic.nodes[wire >> 1][0] != AND:
                    return []
                effort.spend(len(logic.cone(wire)))
                table = forms.table(wire)
                return [forms.xor_of_products(table)] if forms.terms(table) <= _FEW_TERMS else []

            if len(logic.cone(goal.on)) <= _FEW_GATES:
                fitter.alternatives = shallow_forms
            wires += [
                lambda: forms.factored(on),
                lambda: forms.xor_of_products(on),
                lambda: forms.or_of_products(on, off),
                lambda: forms.or_of_products(off, on) ^ 1,
            ]
        for wire in wires:
            with contextlib.suppress(RecursionError):
                if self._keep(fitter.fit(wire()), "fitting"):
                    effort.steps = min(effort.steps, polish)

    def _bound(self, effort: Effort, _: int) -> None:
        forms, on, off = self._goal_tables(effort)
        if on | off == forms.ones and has_unreachable_product(self.goal.grammar, forms, on, effort):
            self.best = Outcome(complete=True, method="degree bound")

    def _split(self, effort: Effort, polish: int) -> None:
        forms, on, off = self._goal_tables(effort)
        below = self.best.derivation.size if self.best.derivation else math.inf
        for found in Splitter(self.goal.grammar, forms, effort).improve(on, off, below):
            self.best = Outcome(_within_size_limit(found), method="splitting")
            effort.steps = min(effort.steps, polish)
        self._finish("splitting")

    def _enumerate(self, effort: Effort, _: int) -> None:
        goal, logic = self.goal, self.logic

        def wrong_row(derivation: Derivation) -> int | None:
            wire = self.problem.wire(_within_size_limit(derivation).term())
            return self._row_where(logic.choose(wire, goal.off, goal.on), effort)

        found = enumeration.smallest(logic, self.problem.inputs, goal, wrong_row, effort)
        self._keep(found, "enumeration")
        self._finish("enumeration")

    def _goal_tables(self, effort: Effort) -> tuple[Forms, int, int]:
        """Return the rows on which the goal must be true, and those on which it must be false."""
        forms = Forms(self.logic, self.problem.inputs, effort)
        return forms, forms.table(self.goal.on), forms.table(self.goal.off)

    def _row_where(self, wire: Wire, effort: Effort) -> int | None:
        if wire == FALSE:
            return None
        return satisfying_row(self.logic, wire, self.problem.inputs, effort.deadline)

    def _keep(self, found: Derivation | None, method: str) -> bool:
        held = self.best.derivation
        if found and found.size < (held.size if held else MAX_SIZE + 1):
            self.best = Outcome(found, method=method)
        return self.best.derivation is not None

    def _finish(self, method: str) -> None:
        found = self.best.derivation
        self.best = Outcome(found, True, self.best.method if found else method)


def _within_size_limit(derivation: Derivation) -> Derivation:
    if derivation.size > MAX_SIZE:
        raise SearchStopped("size")
    return derivation
