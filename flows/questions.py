"""The question loop."""

import time

from progsmith.flows.run import run_flow
from progsmith.jobs.questions.languages import question_language
from progsmith.languages.dataset import Dataset
from progsmith.languages.language import Templated
from progsmith.search.questions.attempt import Attempt
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.state import State
from progsmith.tasks import networks
from progsmith.tasks import questions as tasks
from progsmith.tasks.posing import pose_dataset
from progsmith.tasks.question_context import Context
from progsmith.tasks.session import Session


def learn_questions(session: Session, dataset: Dataset, settings: QuestionSettings) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    language = question_language(session.writer.run.spec["language"])
    if isinstance(language, Templated):
        dataset = pose_dataset(session, language, dataset, settings.validation.holdout)
    context = Context(session, dataset, settings)
    return run_flow("learn questions", session, lambda: _loop(context))


def _loop(context: Context) -> str:
    learn_from = _reinforce if context.run.spec["strategy"] == "reinforce" else _search
    committed = tasks.restore(context)
    while not (stop_reason := _stop_reason(context, committed)):
        started = time.monotonic()
        batch = tasks.sample(context, committed)
        if not batch:
            return "no work left"
        state, attempts = learn_from(context, committed, batch)
        validation = tasks.validate(context, state)
        committed = tasks.commit(context, committed, state, attempts, validation, started)
        tasks.report(context, committed, validation, time.monotonic() - started)
    return stop_reason


def _search(context: Context, committed: State, batch: list[int]) -> tuple[State, list[Attempt]]:
    state, trials = tasks.initialise_graphs(context, committed, batch)
    attempts = tasks.mutate_and_evaluate(context, state, trials)
    if context.network_modules:
        state, attempts = _retrain_winners(context, committed, state, attempts)
    state = tasks.train_predictor(context, tasks.promote(state, attempts), attempts)
    if context.library.has_weights:
        state = tasks.train_modules(context, state, trials, attempts)
    return state, attempts


def _reinforce(context: Context, committed: State, batch: list[int]) -> tuple[State, list[Attempt]]:
    state, attempts = tasks.reinforce(context, committed, batch)
    return tasks.promote(state, attempts), attempts


def _retrain_winners(
    context: Context, committed: State, state: State, attempts: list[Attempt]
) -> tuple[State, list[Attempt]]:
    winners = networks.gather_winners(context, attempts)
    while any(map(networks.is_training, winners)):
        winners = networks.train_discriminators(context, winners)
        networks.checkpoint(context, committed, winners)
    return networks.freeze(context, state, attempts, winners)


def _stop_reason(context: Context, state: State) -> str | None:
    budget = context.session.budget
    if budget.rounds is not None and state.round > budget.rounds:
        return "rounds"
    if budget.is_open_ended and state.rounds_without_gain >= context.settings.validation.patience:
        return "converged"
    budget.check()
    return None
