"""A run of the derivation search: for each of its targets, a table of programs by size."""

import copy
from abc import abstractmethod
from typing import Any

from progsmith.common.errors import InputError
from progsmith.jobs.derivation.record import ONLY, DerivationRecord
from progsmith.jobs.run import Run
from progsmith.search.derivation.state import Candidate, DerivationState, Phase, States
from progsmith.store import views


class DerivationRun(Run):
    _rules: int | None = None

    def row(self, rules: int | None) -> Run:
        sized = copy.copy(self)
        sized._rules = rules
        return sized

    def _summary(self, limit: int) -> dict[str, Any]:
        summary, record = views.round_totals(self._stored), self._record()
        states = record.restore()
        if not states or not all(state.chosen for state in states.values()):
            return summary | {"programs": []}
        return summary | {
            "validation": record.mean_score(states),
            **self._validation(states),
            "metric": self._metric(),
            "candidates": sum(len(state.candidates) for state in states.values()),
            "diverged": sum(state.cuts for state in states.values()),
            **self._tables(states),
            "listing": self._listing(states),
        }

    def _validation(self, states: States) -> dict[str, Any]:
        """Return what is known of the validation score, besides its value."""
        return {}

    def _tables(self, states: States) -> dict[str, list[dict[str, Any]]]:
        programs = [
            ({} if target == ONLY else {"behaviour": target})
            | {
                "rules": row.rules,
                "score": row.score,
                "chosen": row is state.chosen,
                "outline": self._outline(target, state, row),
                "program": row.program,
            }
            for target, state in states.items()
            for row in state.table
        ]
        return {"programs": programs}

    def _states(self) -> States:
        """Return the last committed states, or say how to get them."""
        states = self._record().restore()
        if not states or not all(s.candidates or s.phase == Phase.DONE for s in states.values()):
            command = self._stored.resume_command()
            raise InputError(f"Run '{self.name}' has no program yet. Go on with: {command}")
        return states

    @abstractmethod
    def _record(self) -> DerivationRecord: ...

    @abstractmethod
    def _metric(self) -> str: ...

    @abstractmethod
    def _outline(self, target: str, state: DerivationState, row: Candidate) -> str:
        """Return one row's program, without its numbers."""

    @abstractmethod
    def _listing(self, states: States) -> list[str]:
        """Return the programs in use, for reading."""
