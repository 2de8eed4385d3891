"""A pose run in the store. Beside the searches, it keeps their bout rules and held-out evidence."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from progsmith.jobs.derivation.record import DerivationRecord
from progsmith.search.derivation.state import Phase, States
from progsmith.store.record import Changes

_ASSESSMENT = "assessment"


@dataclass(frozen=True)
class PoseRecord(DerivationRecord):
    assess: Callable[[dict[str, list[str]]], dict[str, Any]] | None = None
    """Only a run that is learning has this."""
    assessment: dict[str, Any] = field(default_factory=dict)
    """That of the states last restored or committed. It may be empty."""

    def restore(self) -> States:
        arrays = self.run.weights()
        self.assessment.clear()
        if _ASSESSMENT in arrays:
            self.assessment.update(json.loads(arrays[_ASSESSMENT].tobytes()))
        return self.states_in(arrays)

    def changes(
        self, round: int, before: States, after: States, work: Mapping[str, Phase]
    ) -> Changes:
        if self.assess and (folds := fold_programs(after)) != self.assessment.get("folds"):
            self.assessment.clear()
            self.assessment.update(self.assess(folds) if all(folds.values()) else {})
        changes = super().changes(round, before, after, work)
        stored = np.frombuffer(json.dumps(self.assessment).encode(), np.uint8)
        return replace(changes, weights={**(changes.weights or {}), _ASSESSMENT: stored})

    def mean_score(self, states: States) -> float | None:
        if not (evidence := self.assessment.get("evidence")):
            return super().mean_score(states)
        rows = (row for row in evidence["behaviours"] if row["behaviour"] not in self.unmeasured)
        scores = [row["f1"] or 0.0 for row in rows]
        return sum(scores) / len(scores) if scores else None


def fold_programs(states: States) -> dict[str, list[str]]:
    """Return each chosen program as its folds fitted it. A behaviour may have none yet."""
    return {
        name: state.fold_programs[str(state.chosen.rules)] if state.chosen else []
        for name, state in states.items()
    }
