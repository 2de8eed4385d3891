"""The question loop."""

import time

from progsmith.flows.run import run_flow
from progsmith.languages.dataset import Dataset
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.state import State
from progsmith.tasks import questions as tasks
from progsmith.tasks.session import Session


def learn_questions(session: Session, dataset: Dataset, settings: QuestionSettings) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    context = tasks.Context(session, dataset, settings)
    return run_flow("learn questions", session, lambda: _loop(context))


def _loop(context: tasks.Context) -> str:
    committed = tasks.restore(context)
    while not (stop_reason := _stop_reason(context, committed)):
        started = time.monotonic()
        batch = tasks.sample(context, committed)
        if not batch:
            return "no work left"
        state, trials = tasks.initialise_graphs(context, committed, batch)
        attempts = tasks.mutate_and_evaluate(context, state, trials)
        state = tasks.promote(state, attempts)
        state = tasks.train_predictor(context, state, attempts)
        validation = tasks.validate(context, state)
        committed = tasks.commit(context, committed, state, attempts, validation, started)
        tasks.report(context, committed, validation, time.monotonic() - started)
    return stop_reason


def _stop_reason(context: tasks.Context, state: State) -> str | None:
    budget = context.session.budget
    if budget.rounds is not None and state.round > budget.rounds:
        return "rounds"
    if budget.is_open_ended and state.rounds_without_gain >= context.settings.validation.patience:
        return "converged"
    budget.check()
    return None
