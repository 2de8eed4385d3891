"""The tasks of a round of the question loop."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from progsmith.common.arrays import Arrays
from progsmith.common.seeds import stream
from progsmith.search.questions.answering.answerer import Answerer, learned_so_far
from progsmith.search.questions.answering.calibration import fit_calibrations
from progsmith.search.questions.engines.engine import Engine
from progsmith.search.questions.graph.graph import Graph
from progsmith.search.questions.loop.progress import Attempt, Progress
from progsmith.search.questions.loop.setup import Setup
from progsmith.store.record import Record
from progsmith.tasks.step import step

_MOST_ADVISED = 512  # More would crowd out the others, so the rest wait to be drawn.


class State(NamedTuple):
    """All that the loop carries from one round to the next."""

    progress: Progress
    engine: Engine


class Results(NamedTuple):
    attempts: Sequence[Attempt]
    training: float | None
    """The mean `prior_accuracy` of the tries."""
    validation: float | None
    validated: int
    calibrations: Arrays


class QuestionRecord(Record[State, Results]):
    @abstractmethod
    def graphs(self, state: State, question_ids: Sequence[int]) -> dict[int, Graph]:
        """Return the graph of each triplet's last try."""

    @abstractmethod
    def checkpoint(self, committed: Engine, unfinished: Arrays) -> None:
        """Keep these arrays until the round under way is committed."""

    @abstractmethod
    def unfinished(self) -> Arrays:
        """Return the arrays of the last checkpoint, if the round was cut short after one."""


@step
def read_inputs(read: Callable[[], tuple[Setup, QuestionRecord]]) -> tuple[Setup, QuestionRecord]:
    """Read what is slow to read, such as pictures. What the store has kept is not read again."""
    return read()


@step
def sample(setup: Setup, progress: Progress) -> list[int]:
    """Draw this round's triplets from the pools, after those that users have pinned or rejected."""
    rng = stream(setup.seed, "sample", progress.round)
    drawn = progress.pools.sample(setup.settings.pools, progress.round, rng)
    return list(dict.fromkeys([*progress.advised[:_MOST_ADVISED], *drawn]))


@step
def initialise_graphs(
    setup: Setup, record: QuestionRecord, state: State, batch: Sequence[int]
) -> tuple[Engine, list[Any]]:
    """Find the seeds of each triplet's graph."""
    return state.engine.trials(setup, state.progress, batch, partial(record.graphs, state))


@step
def mutate_and_evaluate(
    setup: Setup, engine: Engine, trials: Sequence[Any], round: int
) -> tuple[Engine, list[Attempt]]:
    """Search every graph, on all the workers."""
    return engine.search(setup, trials, round)


@step
def promote(progress: Progress, attempts: Sequence[Attempt]) -> Progress:
    """Move each triplet to Solved or Unsolved."""
    return progress.promoted(attempts)


@step
def train_predictor(
    setup: Setup, engine: Engine, progress: Progress, attempts: Sequence[Attempt]
) -> Engine:
    """Let the engine learn from the round."""
    return engine.learn(setup, progress, attempts)


@step
def validate(
    setup: Setup, engine: Engine, progress: Progress, attempts: Sequence[Attempt]
) -> Results:
    """Answer any validation questions, and calibrate the confidence on them."""
    queries = setup.validation
    if not engine.has_templates:  # A pinned question has been told its program.
        queries = [query for query in queries if not engine.advice.pinned(query.text)]
    answerer = Answerer(engine, learned_so_far(setup, engine, progress))
    outcomes = answerer.answer(queries, setup.workers, setup.device)
    training = _mean([a.prior_accuracy for a in attempts if a.prior_accuracy is not None])
    validation = _mean([outcome.is_right for outcome in outcomes])
    return Results(attempts, training, validation, len(outcomes), fit_calibrations(outcomes))


def _mean(scores: Sequence[float]) -> float | None:
    return sum(scores) / len(scores) if scores else None
