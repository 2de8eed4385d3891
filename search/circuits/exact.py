"""The exact strategy: build a circuit where that is easy, and otherwise search every one."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from progsmith.languages.circuits.grammar import Derivation
from progsmith.languages.circuits.logic import MAX_TABLE_INPUTS, Wire
from progsmith.languages.circuits.problem import Goal, Problem
from progsmith.languages.circuits.smt import satisfying_row
from progsmith.search.circuits.bounds import has_unreachable_product
from progsmith.search.circuits.effort import Effort, SearchStopped
from progsmith.search.circuits.enumeration import smallest_on
from progsmith.search.circuits.fitter import Fitter
from progsmith.search.circuits.forms import Forms
from progsmith.search.circuits.splitter import Splitter

MAX_SIZE = 200_000

_FEW_GATES = 300


class ExactSearch:
    """Each method says whether it has proved `best` the smallest or, without one, that none is."""

    def __init__(self, problem: Problem, goal: Goal, polish: int) -> None:
        self.problem, self.logic, self.goal, self.polish = problem, problem.logic, goal, polish
        self.has_tables = problem.inputs <= MAX_TABLE_INPUTS
        self.best: Derivation | None = None
        self.method = self.ran_out = ""

    def run(self, budget: Effort) -> bool:
        """Give each method the same budget, or `polish` steps once there is a circuit."""
        for name, method in self._methods():
            self.effort = replace(budget, steps=self.polish if self.best else budget.steps)
            try:
                if method():
                    self.method = self.method or name
                    return True
            except SearchStopped as stop:
                if str(stop) != "steps" or not self.ran_out:
                    self.ran_out = str(stop)
            if self.ran_out == "time":
                break
        return False

    def _methods(self) -> Iterator[tuple[str, Callable[[], bool]]]:
        grammar, both = self.goal.grammar, self.logic.both(self.goal.on, self.goal.off)
        yield "empty grammar", lambda: grammar.start not in grammar.rules
        yield "contradiction", lambda: self._row_where(both) is not None
        yield "fitting", self._fit
        if self.has_tables and not self.best:
            yield "degree bound", self._bound
        if splits := self.has_tables and Splitter.suits(grammar):
            yield "splitting", self._split
        if not self.best or (self.has_tables and not splits):
            yield "enumeration", self._enumerate

    def _fit(self) -> bool:
        fitter = Fitter(self.logic, self.goal.grammar, self.effort)
        wires: list[Callable[[], Wire]] = [lambda: self.goal.on, lambda: self.goal.off ^ 1]
        if self.has_tables:
            forms, on, off = self._tables()
            if len(self.logic.cone(self.goal.on)) <= _FEW_GATES:
                fitter.alternatives = forms.shallower
            wires += [
                lambda: forms.factored(on),
                lambda: forms.xor_of_products(on),
                lambda: forms.or_of_products(on, off),
                lambda: forms.or_of_products(off, on) ^ 1,
            ]
        for wire in wires:
            with contextlib.suppress(RecursionError):
                if (found := fitter.fit(wire())) and found.size <= MAX_SIZE:
                    self._keep(found, "fitting")
        return False

    def _bound(self) -> bool:
        forms, on, off = self._tables()
        return on | off == forms.ones and has_unreachable_product(self.goal.grammar, forms, on)

    def _split(self) -> bool:
        forms, on, off = self._tables()
        below = self.best.size if self.best else math.inf
        for found in Splitter(self.goal.grammar, forms).improve(on, off, below):
            self._keep(_within_size_limit(found), "splitting")
        return True

    def _enumerate(self) -> bool:
        """A row that the smallest term for the examples gets wrong joins the examples."""
        rows: list[int] = []
        free = self.effort.bytes
        while found := smallest_on(self.problem, self.goal, rows, self.effort):
            mistake = self.problem.mistake(self.goal, _within_size_limit(found).term())
            if (row := self._row_where(mistake)) is None:
                self._keep(found, "enumeration")
                break
            rows.append(row)
            self.effort.bytes = free
        return True

    def _tables(self) -> tuple[Forms, int, int]:
        """Return the rows on which the goal must be true, and those on which it must be false."""
        forms = Forms(self.logic, self.problem.inputs, self.effort)
        return forms, forms.table(self.goal.on), forms.table(self.goal.off)

    def _row_where(self, wire: Wire) -> int | None:
        return satisfying_row(self.logic, wire, self.problem.inputs, self.effort.deadline)

    def _keep(self, found: Derivation, method: str) -> None:
        if not self.best or found.size < self.best.size:
            self.best, self.method = found, method
        self.effort.steps = min(self.effort.steps, self.polish)


def _within_size_limit(derivation: Derivation) -> Derivation:
    if derivation.size > MAX_SIZE:
        raise SearchStopped("size")
    return derivation
