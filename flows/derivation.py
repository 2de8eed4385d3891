"""The derivation loop: unfold, train and prune, and again; then select and fine-tune."""

import time

from progsmith.flows.run import run_flow
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import Phase, State
from progsmith.tasks import derivation as tasks
from progsmith.tasks.session import Session

_TASKS = {
    Phase.TRAIN: tasks.train,
    Phase.PRUNE: tasks.prune,
    Phase.SELECT: tasks.select,
    Phase.EXPLORE: tasks.explore,
    Phase.REFINE: tasks.refine,
    Phase.SIMPLIFY: tasks.simplify,
    Phase.FINE_TUNE: tasks.fine_tune,
}


def learn_derivation(session: Session, search: Search) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    return run_flow("learn derivation", session, lambda: _loop(tasks.Context(session, search)))


def advance(context: tasks.Context, state: State) -> tuple[Phase, State]:
    """Do one round's work, and say which phase it was."""
    if state.phase == Phase.UNFOLD:
        state = tasks.unfold(context, state)
    return state.phase, _TASKS[state.phase](context, state)


def _loop(context: tasks.Context) -> str:
    budget = context.session.budget
    committed, round = tasks.restore(context)
    while committed.phase != Phase.DONE:
        budget.check_another_round(round)
        started, round = time.monotonic(), round + 1
        phase, state = advance(context, committed)
        tasks.commit(context, round, phase, committed, state, started)
        tasks.report(context, round, state)
        committed = state
    return committed.stop_reason or "done"
