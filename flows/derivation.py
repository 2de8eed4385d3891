"""The derivation loop: unfold, train and prune, and again; then select and fine-tune.

A run has one search for each of its targets. In a round, each takes its next phase.
"""

import math
from collections.abc import Mapping

from progsmith.flows.run import run_flow
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import DerivationState, Phase
from progsmith.store.record import Record
from progsmith.tasks.derivation import PHASE_TASKS
from progsmith.tasks.rounds import commit, restore
from progsmith.tasks.session import Session

_Record = Record[Mapping[str, DerivationState], Mapping[str, Phase]]


def learn_derivation(
    session: Session,
    searches: Mapping[str, Search],
    record: _Record,
    name: str = "learn derivation",
) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    return run_flow(name, session, lambda: _loop(session, searches, record))


def _loop(session: Session, searches: Mapping[str, Search], record: _Record) -> str:
    committed = restore(record) or {target: search.start() for target, search in searches.items()}
    while unfinished := _unfinished(committed):
        round, states, phases = session.begin_round(), dict(committed), {}
        for target in unfinished:
            search, state = searches[target], states[target]
            if state.phase == Phase.UNFOLD:
                state = PHASE_TASKS[Phase.UNFOLD](session, search, state)
            phases[target] = state.phase
            states[target] = PHASE_TASKS[state.phase](session, search, state)
        score = commit(session, round, record, committed, states, phases).summary["validation"]
        counts = {"candidates": sum(len(state.candidates) for state in states.values())}
        session.report(round.number, counts, score, math.inf if _unfinished(states) else 0)
        committed = states
    return "; ".join(dict.fromkeys(state.stop_reason or "done" for state in committed.values()))


def _unfinished(states: Mapping[str, DerivationState]) -> list[str]:
    return [target for target, state in states.items() if state.phase != Phase.DONE]
