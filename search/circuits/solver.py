"""One try at a problem: propose a circuit, and then verify it."""

import math
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

from progsmith.common.errors import ProgsmithError
from progsmith.languages.circuits import checks
from progsmith.languages.circuits.problem import Problem
from progsmith.languages.circuits.smt import Undecided
from progsmith.languages.circuits.source import Source
from progsmith.languages.circuits.syntax import parse_term, room_to_recurse, size, spell
from progsmith.search.circuits.effort import Effort, SearchStopped
from progsmith.search.circuits.exact import MAX_SIZE, ExactSearch
from progsmith.search.circuits.settings import CircuitSettings

STRATEGIES = ("auto", "exact", "gradient")
SOLVED, INFEASIBLE, OPEN = "solved", "infeasible", "open"
LIMITS = {
    "memory": "the search outgrew its memory budget. Raise the setting exact.memory",
    "nodes": "the derivation graph would be too large. Use --strategy exact",
    "grammar": "the grammar derives no term",
    "size": f"the smallest circuit has more than {MAX_SIZE:,} nodes",
}
"""The limits that another try cannot get past, each with its message."""

_FIRST_STEPS = 2_000_000
"""For each exact method in a first try. Every try doubles it."""


@dataclass(frozen=True)
class Try:
    method: str
    verdict: str = OPEN
    circuit: str | None = None
    minimal: bool = False
    ran_out: str = ""
    rules: int | None = None
    score: float | None = None
    """The share of the examples that the circuit fits. It is 1 only once Z3 has agreed."""
    counterexamples: tuple[int, ...] = ()


class History(NamedTuple):
    """How often a problem has been tried, and what those tries found."""

    tries: int = 0
    counterexamples: tuple[int, ...] = ()
    last: Try = Try("")

    def after(self, result: Try) -> "History":
        return History(self.tries + 1, self.counterexamples + result.counterexamples, result)


@dataclass(frozen=True)
class Solver:
    strategy: str
    settings: CircuitSettings
    seed: int = 0
    deadline: float = math.inf

    def solve(self, source: Source) -> Try:
        """Try until there is a verdict, or no more can be done."""
        history = History()
        while True:
            history = history.after(self.verify(source, history, self.propose(source, history)))
            if self.is_last(history.last) or time.monotonic() > self.deadline:
                return history.last

    def is_last(self, result: Try) -> bool:
        stuck = result.ran_out in LIMITS and (self.strategy, result.ran_out) != ("auto", "nodes")
        return result.verdict != OPEN or stuck

    @room_to_recurse()
    def propose(self, source: Source, history: History) -> Try:
        # The exact search nearly always wins, so gradients get a turn only after three tries.
        turn = self.strategy == "auto" and history.tries > 2 and history.tries % 2
        method = "gradient" if self.strategy == "gradient" or turn else "exact"
        problem, steps = source.parse(), _FIRST_STEPS << min(history.tries, 64)
        effort = Effort(steps, self.settings.exact.memory << 20, self.deadline)
        try:
            if method == "exact":
                return self._exactly(problem, effort)
            from progsmith.search.circuits import gradient  # It loads NumPy.

            rows = self._examples(problem, history)
            found = gradient.propose(problem, rows, self.seed, history.tries, effort)
            return Try(method, circuit=spell(found))
        except SearchStopped as stop:
            return Try(method, ran_out=str(stop))
        except Undecided:
            return Try(method, ran_out="time")

    @room_to_recurse()
    def verify(self, source: Source, history: History, proposal: Try) -> Try:
        """Derive the proposal from the grammar, and ask Z3 whether it meets the constraints."""
        if not proposal.circuit:
            return proposal
        problem, term, method = source.problem, parse_term(proposal.circuit), proposal.method
        if not checks.derives(problem.commands, term):
            raise ProgsmithError(f"{method} gave a term outside the grammar. Please report this.")
        try:
            # Run a little past the deadline, rather than lose a circuit that was found.
            seconds = max(self.deadline - time.monotonic(), 0.5)
            variables = checks.counterexample(problem.commands, term, seconds)
        except Undecided:
            return Try(method, ran_out="time")
        if variables is None:
            return replace(proposal, verdict=SOLVED, rules=size(term), score=1.0)
        if method != "gradient":
            raise ProgsmithError(f"Z3 refuted {method}. Please report this.")
        mistake = problem.logic.any(map(problem.mistake, problem.goals, problem.bits(term)))
        wrong = problem.rows_where(mistake, problem.rows_called(variables))[:1]
        rows = list(dict.fromkeys([*self._examples(problem, history), *wrong]))
        score = 1 - len(problem.rows_where(mistake, rows)) / len(rows) if wrong else 0.0
        fresh = tuple(row for row in wrong if row not in history.counterexamples)
        return replace(proposal, rules=size(term), score=score, counterexamples=fresh)

    def _exactly(self, problem: Problem, effort: Effort) -> Try:
        searches = [ExactSearch(problem, g, self.settings.exact.polish) for g in problem.goals]
        minimal = True
        for search in searches:
            is_complete = search.run(effort)
            if is_complete and not search.best:
                return Try(search.method, INFEASIBLE)
            minimal &= is_complete
        if stopped := [search for search in searches if not search.best]:
            raise SearchStopped(stopped[0].ran_out)
        circuit = problem.assemble(search.best.term() for search in searches if search.best)
        methods = ", ".join(sorted({search.method for search in searches}))
        return Try(methods, circuit=spell(circuit), minimal=minimal)

    def _examples(self, problem: Problem, history: History) -> list[int]:
        from progsmith.search.circuits.gradient import random_rows

        first = random_rows(problem.inputs, self.settings.gradient.examples, self.seed)
        return list(dict.fromkeys([*first, *history.counterexamples]))
