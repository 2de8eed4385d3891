"""What the runs of one derivation search share: a table of programs by size."""

from abc import abstractmethod
from typing import Any

from progsmith.common.errors import InputError
from progsmith.jobs.derivation.record import ONLY, DerivationRecord
from progsmith.jobs.run import Run
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.search.derivation.state import DerivationState, Phase
from progsmith.store import views
from progsmith.store.runs import StoredRun


class DerivationRun(Run):
    def __init__(self, stored: StoredRun, device: str, rules: int | None = None) -> None:
        super().__init__(stored, device)
        self._rules = rules

    def row(self, rules: int | None) -> Run:
        return type(self)(self._stored, self._device, rules)

    def _summary(self, limit: int) -> dict[str, Any]:
        summary = views.round_totals(self._stored)
        state = self._state()
        if state is None or (chosen := state.chosen) is None:
            return summary | {"programs": []}
        return summary | {
            "validation": chosen.score,
            "metric": self._metric(),
            "candidates": len(state.candidates),
            "diverged": state.cuts,
            "programs": [
                {
                    "rules": row.rules,
                    "score": row.score,
                    "chosen": row is chosen,
                    "outline": self._outline(state, row.rules),
                    "program": row.program,
                }
                for row in state.table
            ],
            "listing": self._listing(state),
        }

    def _state(self) -> DerivationState | None:
        return DerivationRecord(self._stored, {ONLY: self._grammar()}).restore().get(ONLY)

    def _begun(self) -> DerivationState:
        """Return the last committed state, or say how to get one."""
        state = self._state()
        if state is None or not (state.candidates or state.phase == Phase.DONE):
            command = self._stored.resume_command()
            raise InputError(f"Run '{self.name}' has no program yet. Go on with: {command}")
        return state

    @abstractmethod
    def _grammar(self) -> DifferentiableGrammar: ...

    @abstractmethod
    def _metric(self) -> str: ...

    @abstractmethod
    def _outline(self, state: DerivationState, rules: int) -> str:
        """Return one row's program, without its numbers."""

    @abstractmethod
    def _listing(self, state: DerivationState) -> list[str]:
        """Return the program in use, for reading."""
