"""A derivation search for each target, in the store: its state as arrays, and each round's rows."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.arrays import prefixed, under
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.search.derivation.state import DerivationState, Phase, States
from progsmith.store.record import Changes, Record
from progsmith.store.runs import StoredRun

ONLY = ""
"""The name of the target, in a run whose data can have no other."""


@dataclass(frozen=True)
class DerivationRecord(Record[States, Mapping[str, Phase]]):
    run: StoredRun
    grammars: Mapping[str, DifferentiableGrammar]
    """By target."""
    unmeasured: Collection[str] = ()
    """The targets that have no held-out example, and so no score that means anything."""
    held_out: int | None = None
    """The examples behind a score, where no confusion matrix counts them."""

    def restore(self) -> States:
        """Before the first round, there are none."""
        return self.states_in(self.run.weights())

    def states_in(self, arrays: dict[str, Any]) -> States:
        states = {}
        for target, prefix in self._prefixes.items() if arrays else ():
            found = under(prefix, arrays)
            notes = json.loads(found["notes"].tobytes())
            states[target] = DerivationState.decode(self.grammars[target], notes, found)
        return states

    def changes(
        self, round: int, before: States, after: States, work: Mapping[str, Phase]
    ) -> Changes:
        summary = {
            "phase": ", ".join(dict.fromkeys(work.values())),
            "searched": sum(after[target].fits - before[target].fits for target in work),
            "validation": self.mean_score(after),
            "validated": self.held_out or _counted_in_confusion(after),
        }
        rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for target in work:
            place = {"round": round, "behaviour": target or None}
            state, known = after[target], len(before[target].candidates)
            rows["derivations"] += [place | weight._asdict() for weight in state.weighed]
            rows["scored"] += [
                place | {"candidate": at} | found._asdict()
                for at, found in enumerate(state.candidates[known:], known)
            ]
        weights: dict[str, Any] = {}
        for target, prefix in self._prefixes.items():
            notes, arrays = after[target].encode()
            weights[f"{prefix}notes"] = np.frombuffer(json.dumps(notes).encode(), np.uint8)
            weights |= prefixed(prefix, arrays)
        return Changes(summary, rows, weights)

    def mean_score(self, states: States) -> float | None:
        """A target with no program yet counts as zero, once any target has one."""
        chosen = [state.chosen for target, state in states.items() if target not in self.unmeasured]
        if not any(chosen):
            return None
        return sum(row.score for row in chosen if row) / len(chosen)

    @property
    def _prefixes(self) -> dict[str, str]:
        """What the names of each target's arrays begin with."""
        return {name: "" if name == ONLY else f"{at}/" for at, name in enumerate(self.grammars)}


def _counted_in_confusion(states: States) -> int | None:
    counts = (matrix for state in states.values() for matrix in state.confusions.values())
    return next((int(np.sum(matrix)) for matrix in counts), None)
