"""The question loop."""

import math
from collections.abc import Callable

from progsmith.flows.run import run_flow
from progsmith.search.questions.loop.progress import Progress
from progsmith.search.questions.loop.setup import Setup
from progsmith.tasks import networks
from progsmith.tasks import questions as tasks
from progsmith.tasks.budget import Budget
from progsmith.tasks.questions import QuestionRecord, State
from progsmith.tasks.rounds import commit, restore
from progsmith.tasks.session import Session


def learn_questions(session: Session, read: Callable[[], tuple[Setup, QuestionRecord]]) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    return run_flow("learn questions", session, lambda: _loop(session, *tasks.read_inputs(read)))


def _loop(session: Session, setup: Setup, record: QuestionRecord) -> str:
    committed = restore(record)
    while _rounds_left(session.budget, setup, committed.progress) > 0:
        round = session.begin_round()
        if not (batch := tasks.sample(setup, committed.progress)):
            return "no work left"
        engine, trials = tasks.initialise_graphs(setup, record, committed, batch)
        engine, attempts = tasks.mutate_and_evaluate(setup, engine, trials, round.number)
        if engine.library.copies:
            winners = networks.gather_winners(setup, record, engine.library, attempts)
            while networks.unfinished(setup, winners):
                winners = networks.train_discriminators(setup, winners)
                networks.checkpoint(record, committed.engine, winners)
            engine, attempts = networks.freeze(setup, engine, attempts, winners)
        progress = tasks.promote(committed.progress, attempts)
        engine = tasks.train_predictor(setup, engine, progress, attempts)
        results = tasks.validate(setup, engine, progress, attempts)
        commit(session, round, record, committed, State(progress, engine), results)
        committed = State(progress.scored(results.validation), engine)
        seconds_left = _rounds_left(session.budget, setup, committed.progress) * round.seconds
        sizes = progress.pools.sizes()
        session.report(round.number, sizes, results.validation, seconds_left, results.training)
    return "converged" if session.budget.is_open_ended else "rounds"


def _rounds_left(budget: Budget, setup: Setup, progress: Progress) -> float:
    """With no budget, learning goes on until validation stops improving."""
    if budget.is_open_ended:
        return setup.settings.validation.patience - progress.rounds_without_gain
    return math.inf if budget.rounds is None else budget.rounds - len(progress.scores)
