"""The derivation loop: unfold, train and prune, and again; then select and fine-tune."""

import time

from progsmith.flows.run import run_flow
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import Phase
from progsmith.tasks import derivation as tasks
from progsmith.tasks.session import Session

_TASKS = {
    Phase.TRAIN: tasks.train,
    Phase.PRUNE: tasks.prune,
    Phase.SELECT: tasks.select,
    Phase.EXPLORE: tasks.explore,
    Phase.SIMPLIFY: tasks.simplify,
    Phase.FINE_TUNE: tasks.fine_tune,
}


def learn_derivation(session: Session, search: Search) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    return run_flow("learn derivation", session, lambda: _loop(tasks.Context(session, search)))


def _loop(context: tasks.Context) -> str:
    budget = context.session.budget
    committed, round = tasks.restore(context)
    while committed.phase != Phase.DONE:
        if budget.rounds is not None and round >= budget.rounds:
            return "rounds"
        budget.check()
        started, state, round = time.monotonic(), committed, round + 1
        if state.phase == Phase.UNFOLD:
            state = tasks.unfold(context, state)
        phase = state.phase
        state = _TASKS[phase](context, state)
        tasks.commit(context, round, phase, committed, state, started)
        tasks.report(context, round, state)
        committed = state
    return committed.stop_reason or "done"
