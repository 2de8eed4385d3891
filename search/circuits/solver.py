"""One try at a problem: propose a circuit, and then verify it."""

import math
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

from progsmith.common.errors import ProgsmithError
from progsmith.languages.circuits import checks
from progsmith.languages.circuits.problem import Problem, Source
from progsmith.languages.circuits.smt import Undecided
from progsmith.languages.circuits.syntax import parse_term, room_to_recurse, size, spell
from progsmith.search.circuits import exact
from progsmith.search.circuits.effort import Effort, SearchStopped
from progsmith.search.circuits.settings import CircuitSettings

STRATEGIES = ("auto", "exact", "gradient")
SOLVED, INFEASIBLE, OPEN = "solved", "infeasible", "open"
LIMITS = {
    "memory": "the search outgrew its memory budget. Raise the setting exact.memory",
    "nodes": "the derivation graph would be too large. Raise the setting gradient.max_nodes",
    "grammar": "the grammar derives no term",
    "size": f"the smallest circuit has more than {exact.MAX_SIZE:,} nodes",
}
"""The limits that another try cannot get past, each with its message."""


class History(NamedTuple):
    """How often a problem has been tried, and the counterexamples that those tries found."""

    tries: int = 0
    counterexamples: tuple[int, ...] = ()

    def after(self, result: "Try") -> "History":
        return History(self.tries + 1, self.counterexamples + result.counterexamples)


@dataclass(frozen=True)
class Try:
    method: str
    verdict: str = OPEN
    bits: tuple[str, ...] = ()
    """The proposal: a term for each goal."""
    minimal: bool = False
    ran_out: str = ""
    circuit: str | None = None
    rules: int | None = None
    score: float | None = None
    """The share of the examples that the circuit fits. It is 1 only once Z3 has agreed."""
    counterexamples: tuple[int, ...] = ()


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
            result = self.verify(source, history, self.propose(source, history))
            if self.is_last(result) or time.monotonic() > self.deadline:
                return result
            history = history.after(result)

    def is_last(self, result: Try) -> bool:
        stuck = result.ran_out in LIMITS and (self.strategy, result.ran_out) != ("auto", "nodes")
        return result.verdict != OPEN or stuck

    def propose(self, source: Source, history: History) -> Try:
        # The exact search nearly always wins, so gradients get a turn only after three tries.
        turn = self.strategy == "auto" and history.tries > 2 and history.tries % 2
        by_gradient = self.strategy == "gradient" or turn
        with room_to_recurse():
            try:
                search = self._by_gradient if by_gradient else self._exactly
                return search(source.fresh_problem(), history)
            except SearchStopped as stop:
                return Try("gradient", ran_out=str(stop))
            except Undecided:
                return Try("gradient" if by_gradient else "exact", ran_out="time")

    def verify(self, source: Source, history: History, proposal: Try) -> Try:
        """Derive the proposal from the grammar, and ask Z3 whether it meets the constraints."""
        if not proposal.bits:
            return proposal
        problem, bits = source.problem, [parse_term(bit) for bit in proposal.bits]
        with room_to_recurse():
            term = problem.assemble(bits)
            if not checks.derives(problem.commands, term):
                raise ProgsmithError(
                    f"{proposal.method} gave a term outside the grammar. Please report this."
                )
            try:
                # Run a little past the deadline, rather than lose a circuit that was found.
                seconds = max(self.deadline - time.monotonic(), 0.5)
                variables = checks.counterexample(problem.commands, term, seconds)
            except Undecided:
                return replace(proposal, ran_out="time")
            scored = replace(proposal, circuit=spell(term), rules=size(term))
            if variables is None:
                return replace(scored, verdict=SOLVED, score=1.0)
            if proposal.method != "gradient":
                raise ProgsmithError(f"Z3 refuted {proposal.method}. Please report this.")
            mistake = problem.mistake(bits)
            wrong = problem.rows_where(mistake, problem.rows_called(variables))[:1]
            rows = list(dict.fromkeys([*self._examples(problem, history), *wrong]))
            score = 1 - len(problem.rows_where(mistake, rows)) / len(rows) if wrong else 0.0
            fresh = tuple(row for row in wrong if row not in history.counterexamples)
            return replace(scored, score=score, counterexamples=fresh)

    def _exactly(self, problem: Problem, history: History) -> Try:
        settings, outcomes = self.settings.exact, []
        effort = Effort(
            settings.steps << min(history.tries, 64), settings.memory << 20, self.deadline
        )
        for goal in problem.goals:
            outcome = exact.solve(problem, goal, effort, settings.polish)
            if outcome.complete and not outcome.derivation:
                return Try(outcome.method, INFEASIBLE)
            outcomes.append(outcome)
        if stopped := [outcome for outcome in outcomes if not outcome.derivation]:
            return Try("exact", ran_out=stopped[0].ran_out)
        bits = tuple(spell(each.derivation.term()) for each in outcomes if each.derivation)
        methods = ", ".join(sorted({outcome.method for outcome in outcomes}))
        return Try(methods, bits=bits, minimal=all(outcome.complete for outcome in outcomes))

    def _by_gradient(self, problem: Problem, history: History) -> Try:
        from progsmith.common.seeds import stream
        from progsmith.search.circuits import gradient

        rng, bits = stream(self.seed, "circuit", history.tries), []
        examples, effort = self._examples(problem, history), Effort(0, deadline=self.deadline)
        settings = self.settings.gradient
        searches = min(1 << history.tries, settings.restarts)
        for goal in problem.goals:
            rows = problem.rows_where(problem.logic.either(goal.on, goal.off), examples)
            found = gradient.fit(
                problem, goal, rows or examples[:1], searches, settings, rng, effort
            )
            bits.append(spell(found.term()))
        return Try("gradient", bits=tuple(bits))

    def _examples(self, problem: Problem, history: History) -> list[int]:
        from progsmith.common.seeds import stream
        from progsmith.search.circuits.gradient import random_rows

        count = self.settings.gradient.examples
        first = random_rows(problem.inputs, count, stream(self.seed, "circuit examples"))
        return list(dict.fromkeys([*first, *history.counterexamples]))
