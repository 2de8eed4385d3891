"""Where a run of many problems stands."""

from collections.abc import Mapping
from dataclasses import dataclass

from progsmith.search.circuits.solver import OPEN, History, Try


@dataclass(frozen=True)
class State:
    rounds: int
    candidates: int
    histories: Mapping[str, History]
    latest: Mapping[str, Try]
    """Each problem's last try, if it has had one."""

    def after(self, tries: Mapping[str, Try]) -> "State":
        histories = {name: self.histories[name].after(result) for name, result in tries.items()}
        scored = sum(result.score is not None for result in tries.values())
        return State(
            self.rounds + 1,
            self.candidates + scored,
            {**self.histories, **histories},
            {**self.latest, **tries},
        )

    @property
    def pools(self) -> dict[str, int]:
        """As for questions: never tried, tried in vain, and decided one way or the other."""
        unsolved = sum(result.verdict == OPEN for result in self.latest.values())
        unmet = len(self.histories) - len(self.latest)
        return {"unmet": unmet, "unsolved": unsolved, "solved": len(self.latest) - unsolved}
