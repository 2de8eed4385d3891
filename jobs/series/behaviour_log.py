"""A derivation search for each of several behaviours, in the store."""

from collections.abc import Mapping
from typing import Any

from progsmith.jobs.derivation import record as derivation_log
from progsmith.languages.differentiable.grammar import Grammar
from progsmith.search.derivation.state import State
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Tables


def states_to_arrays(states: Mapping[str, State]) -> dict[str, Any]:
    return {
        f"{at}/{name}": array
        for at, state in enumerate(states.values())
        for name, array in derivation_log.state_to_arrays(state).items()
    }


def read_states(run: StoredRun, grammars: Mapping[str, Grammar]) -> dict[str, State]:
    """Return the states of the last commit, or none before the first round."""
    arrays: dict[str, dict[str, Any]] = {}
    for path, array in run.weights().items():
        at, _, name = path.partition("/")
        arrays.setdefault(at, {})[name] = array
    return {
        behaviour: derivation_log.state_from_arrays(arrays[str(at)], grammar)
        for at, (behaviour, grammar) in enumerate(grammars.items() if arrays else ())
    }


def round_rows(round: int, changes: Mapping[str, tuple[State, State]]) -> Tables:
    """Take each behaviour's state before the round and after it."""
    tables: dict[str, list[dict[str, Any]]] = {}
    for behaviour, states in changes.items():
        for table, rows in derivation_log.round_rows(round, *states).items():
            tables.setdefault(table, []).extend({**row, "behaviour": behaviour} for row in rows)
    return tables


def mean_score(run: StoredRun, states: Mapping[str, State]) -> float | None:
    """Average the F1 of the behaviours that have held-out bouts."""
    behaviours = run.spec["design"]["behaviours"]
    measured = [states[own["name"]] for own in behaviours if own["counts"]["held_out"]["positive"]]
    scores = [state.chosen.score if state.chosen else 0.0 for state in measured]
    return sum(scores) / len(scores) if scores else None
