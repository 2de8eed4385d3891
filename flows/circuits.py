"""The circuit loop: propose and verify, until every problem is decided."""

import time

from progsmith.flows.run import run_flow
from progsmith.search.circuits.settings import CircuitSettings
from progsmith.search.circuits.solver import Solver
from progsmith.tasks import circuits as tasks
from progsmith.tasks.session import Session


def learn_circuits(session: Session, settings: CircuitSettings) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    spec = session.writer.run.spec
    context = tasks.Context(session, Solver(spec["strategy"], settings, spec["seed"]))
    return run_flow("learn circuits", session, lambda: _loop(context))


def _loop(context: tasks.Context) -> str:
    budget = context.session.budget
    sources, state = tasks.restore(context)
    while batch := tasks.sample(context, sources, state):
        budget.check_another_round(state.rounds)
        started = time.monotonic()
        proposals = tasks.propose(context, state, batch)
        tries = tasks.verify(context, state, proposals)
        state = tasks.commit(context, state, tries, started)
        tasks.report(context, state)
    return "no tries left" if state.pools["unsolved"] else "all decided"
