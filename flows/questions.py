"""The question loop."""

import math
from collections.abc import Callable
from dataclasses import replace

from progsmith.flows.run import run_flow
from progsmith.search.questions.attempt import Attempt
from progsmith.search.questions.setup import Setup
from progsmith.search.questions.standing import Standing
from progsmith.search.questions.state import QuestionState
from progsmith.tasks import networks
from progsmith.tasks import questions as tasks
from progsmith.tasks.budget import Budget
from progsmith.tasks.questions import QuestionRecord, Results
from progsmith.tasks.rounds import commit, restore
from progsmith.tasks.session import Session

_Tried = tuple[QuestionState, list[Attempt]]


def learn_questions(session: Session, read: Callable[[], tuple[Setup, QuestionRecord]]) -> str:
    """Run the loop as a Prefect flow, and return why it stopped."""
    return run_flow("learn questions", session, lambda: _loop(session, *tasks.read_inputs(read)))


def _loop(session: Session, setup: Setup, record: QuestionRecord) -> str:
    learn_from = _reinforce if session.run.spec["strategy"] == "reinforce" else _search
    committed = restore(record)
    while _rounds_left(session.budget, setup, committed.standing) > 0:
        round = session.begin_round()
        if not (batch := tasks.sample(setup, committed)):
            return "no work left"
        state, attempts = learn_from(setup, record, committed, batch)
        training = tasks.training_accuracy(setup, attempts)
        state, validation, validated = tasks.validate(setup, state)
        results = Results(attempts, training, validation, validated)
        commit(session, round, record, committed, state, results)
        committed = replace(state, standing=state.standing.scored(validation))
        left = round.seconds * _rounds_left(session.budget, setup, committed.standing)
        session.report(round.number, committed.standing.pools.sizes(), validation, left, training)
    return "converged" if session.budget.is_open_ended else "rounds"


def _search(
    setup: Setup, record: QuestionRecord, committed: QuestionState, batch: list[int]
) -> _Tried:
    state, trials = tasks.initialise_graphs(setup, record, committed, batch)
    attempts = tasks.mutate_and_evaluate(setup, state, trials)
    if state.library.copies:
        winners = networks.gather_winners(setup, record, state, attempts)
        while networks.unfinished(setup, winners):
            winners = networks.train_discriminators(setup, winners)
            networks.checkpoint(record, committed, winners)
        state, attempts = networks.freeze(setup, state, attempts, winners)
    state = tasks.train_predictor(setup, tasks.promote(state, attempts), attempts)
    if state.library.shared_networks:
        state = tasks.train_modules(setup, state, trials, attempts)
    return state, attempts


def _reinforce(
    setup: Setup, record: QuestionRecord, committed: QuestionState, batch: list[int]
) -> _Tried:
    state, attempts = tasks.reinforce(setup, committed, batch)
    return tasks.promote(state, attempts), attempts


def _rounds_left(budget: Budget, setup: Setup, standing: Standing) -> float:
    """With no budget, learning goes on until validation stops improving."""
    if budget.is_open_ended:
        return setup.settings.validation.patience - standing.rounds_without_gain
    return math.inf if budget.rounds is None else budget.rounds - len(standing.scores)
