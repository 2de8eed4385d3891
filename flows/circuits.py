"""The circuit loop: propose and verify, until every problem is decided."""

import math

from progsmith.flows.run import run_flow
from progsmith.search.circuits.solver import Solver
from progsmith.search.circuits.state import CircuitState, Tries
from progsmith.store.record import Record
from progsmith.tasks import circuits as tasks
from progsmith.tasks.rounds import commit, restore
from progsmith.tasks.session import Session


def learn_circuits(session: Session, solver: Solver, record: Record[CircuitState, Tries]) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    return run_flow("learn circuits", session, lambda: _loop(session, solver, record))


def _loop(session: Session, solver: Solver, record: Record[CircuitState, Tries]) -> str:
    most_tries = solver.settings.tries if session.budget.is_open_ended else math.inf
    state = restore(record)
    while batch := state.next_batch(solver, most_tries):
        round = session.begin_round()
        proposals = tasks.propose(session.workers, solver, batch)
        tries = tasks.verify(session.workers, solver, batch, proposals)
        committed, state = state, state.after(tries)
        commit(session, round, record, committed, state, tries)
        is_open = state.pools["unmet"] + state.pools["unsolved"]
        session.report(round.number, state.pools, seconds_left=math.inf if is_open else 0)
    return "no tries left" if state.pools["unsolved"] else "all decided"
