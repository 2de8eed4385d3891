"""A pose run in the store. Beside the searches, it keeps their bout rules and held-out evidence."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from progsmith.jobs.derivation.record import DerivationRecord
from progsmith.languages.poses.assessment import Assessor
from progsmith.search.derivation.state import Phase, States
from progsmith.store.record import Changes

_ASSESSMENT = "assessment"


@dataclass(frozen=True)
class PoseRecord(DerivationRecord):
    assessor: Assessor | None = None
    """Only a run that is learning, and has terms, has one."""
    _latest: dict[str, Any] = field(default_factory=dict)

    def restore(self) -> States:
        arrays = self.run.weights()
        self._latest.clear()
        self._latest.update(
            json.loads(arrays[_ASSESSMENT].tobytes()) if _ASSESSMENT in arrays else {}
        )
        return self.states_in(arrays)

    @property
    def assessment(self) -> Mapping[str, Any]:
        """That of the states last restored or committed. It may be empty."""
        return self._latest

    def changes(
        self, round: int, before: States, after: States, work: Mapping[str, Phase]
    ) -> Changes:
        if self.assessor and all(state.chosen for state in after.values()):
            folds = fold_programs(after)
            if folds != self._latest.get("folds"):
                self._latest.update(self.assessor.assess(folds))
        changes = super().changes(round, before, after, work)
        stored = np.frombuffer(json.dumps(self._latest).encode(), np.uint8)
        weights = {**(changes.weights or {}), _ASSESSMENT: stored}
        return replace(changes, weights=weights) if self._latest else changes

    def mean_score(self, states: States) -> float | None:
        if not (evidence := self._latest.get("evidence")):
            return super().mean_score(states)
        rows = (row for row in evidence["behaviours"] if row["behaviour"] not in self.unmeasured)
        scores = [row["f1"] or 0.0 for row in rows]
        return sum(scores) / len(scores) if scores else None


def fold_programs(states: States) -> dict[str, list[str]]:
    return {name: state.fold_programs[str(state.row().rules)] for name, state in states.items()}
