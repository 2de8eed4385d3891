"""A derivation search in the store: its state as arrays, and each round's rows."""

import json
from typing import Any

import numpy as np

from progsmith.languages.differentiable.grammar import Grammar
from progsmith.search.derivation.state import State
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Tables


def state_to_arrays(state: State) -> dict[str, Any]:
    record, arrays = state.encode()
    return {"notes": np.frombuffer(json.dumps(record).encode(), np.uint8), **arrays}


def state_from_arrays(arrays: dict[str, Any], grammar: Grammar) -> State:
    return State.decode(grammar, json.loads(arrays["notes"].tobytes()), arrays)


def read_state(run: StoredRun, grammar: Grammar) -> State | None:
    """Return the state of the last commit, or None before the first round."""
    arrays = run.weights()
    return state_from_arrays(arrays, grammar) if arrays else None


def round_rows(round: int, before: State, after: State) -> Tables:
    known = len(before.candidates)
    return {
        "derivations": [{"round": round, **weight._asdict()} for weight in after.weighed],
        "scored": [
            {"candidate": at, "round": round, "rules": found.rules, **found._asdict()}
            for at, found in enumerate(after.candidates[known:], known)
        ],
    }
