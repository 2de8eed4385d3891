"""Where a run of many problems stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from progsmith.languages.circuits.problem import Source
from progsmith.search.circuits.solver import OPEN, History, Solver, Try

Tries = Mapping[Source, Try]


@dataclass(frozen=True)
class CircuitState:
    sources: Sequence[Source]
    candidates: int
    histories: Mapping[str, History]
    latest: Mapping[str, Try]
    """Each problem's last try, if it has had one."""

    def next_batch(self, solver: Solver, most_tries: float) -> list[Source]:
        """Take the open problems that have had the fewest tries."""
        waiting = [
            source
            for source in self.sources
            if self.histories[source.name].tries < most_tries
            and not (source.name in self.latest and solver.is_last(self.latest[source.name]))
        ]
        waiting.sort(key=lambda source: self.histories[source.name].tries)
        return waiting[: solver.settings.batch]

    def after(self, tries: Tries) -> "CircuitState":
        latest = {source.name: result for source, result in tries.items()}
        histories = {name: self.histories[name].after(result) for name, result in latest.items()}
        scored = sum(result.score is not None for result in tries.values())
        return CircuitState(
            self.sources,
            self.candidates + scored,
            {**self.histories, **histories},
            {**self.latest, **latest},
        )

    @property
    def pools(self) -> dict[str, int]:
        """Count the problems that are untried, tried but open, and solved or infeasible."""
        unsolved = sum(result.verdict == OPEN for result in self.latest.values())
        unmet = len(self.histories) - len(self.latest)
        return {"unmet": unmet, "unsolved": unsolved, "solved": len(self.latest) - unsolved}
