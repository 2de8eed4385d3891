"""Where a run of many problems stands."""

from collections.abc import Mapping
from dataclasses import dataclass

from progsmith.languages.circuits.source import Source
from progsmith.search.circuits.solver import OPEN, History, Solver, Try

BATCH = 32
"""Problems in a round."""

Histories = Mapping[Source, History]
Tries = Mapping[Source, Try]


@dataclass(frozen=True)
class CircuitState:
    histories: Histories
    candidates: int

    def next_batch(self, solver: Solver, most_tries: float) -> Histories:
        """Take the open problems that have had the fewest tries."""
        waiting = (
            (source, history)
            for source, history in self.histories.items()
            if history.tries < most_tries and not solver.is_last(history.last)
        )
        return dict(sorted(waiting, key=lambda pair: pair[1].tries)[:BATCH])

    def after(self, tries: Tries) -> "CircuitState":
        tried = {source: self.histories[source].after(result) for source, result in tries.items()}
        scored = sum(result.score is not None for result in tries.values())
        return CircuitState({**self.histories, **tried}, self.candidates + scored)

    @property
    def pools(self) -> dict[str, int]:
        """Count the problems that are untried, tried but open, and solved or infeasible."""
        verdicts = [history.last.verdict for history in self.histories.values() if history.tries]
        unmet, unsolved = len(self.histories) - len(verdicts), verdicts.count(OPEN)
        return {"unmet": unmet, "unsolved": unsolved, "solved": len(verdicts) - unsolved}
