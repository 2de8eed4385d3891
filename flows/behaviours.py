"""The derivation loop for several behaviours. In a round, each search takes its next phase."""

import time
from collections.abc import Mapping

from progsmith.flows.derivation import advance
from progsmith.flows.run import run_flow
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import Phase
from progsmith.tasks import behaviours as tasks
from progsmith.tasks.derivation import Context
from progsmith.tasks.session import Session


def learn_behaviours(session: Session, searches: Mapping[str, Search]) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    return run_flow("learn behaviours", session, lambda: _loop(session, searches))


def _loop(session: Session, searches: Mapping[str, Search]) -> str:
    budget = session.budget
    committed, round = tasks.restore(session, searches)
    while unfinished := [name for name, state in committed.items() if state.phase != Phase.DONE]:
        budget.check_another_round(round)
        started, states, phases, round = time.monotonic(), dict(committed), {}, round + 1
        for name in unfinished:
            phases[name], states[name] = advance(Context(session, searches[name]), states[name])
        tasks.commit(session, round, phases, committed, states, started)
        tasks.report(session, round, states)
        committed = states
    return "; ".join(dict.fromkeys(state.stop_reason or "done" for state in committed.values()))
