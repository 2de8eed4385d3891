"""The tasks of a round of the question loop."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from progsmith.common.arrays import Arrays
from progsmith.common.seeds import stream
from progsmith.search.questions.answerer import Answerer, Learned, count_right, fit_calibrations
from progsmith.search.questions.attempt import Attempt, Trial, attempt_all
from progsmith.search.questions.building.builder import Builder, chunk_of
from progsmith.search.questions.building.trying import build_all
from progsmith.search.questions.graph import Graph
from progsmith.search.questions.pools import Pool
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.recall import Solved
from progsmith.search.questions.reinforce import Episode, reinforce_all
from progsmith.search.questions.setup import Setup
from progsmith.search.questions.shared_networks import retrained, trainable_ending
from progsmith.search.questions.state import QuestionState
from progsmith.store.record import Record
from progsmith.tasks.step import step

_STEPS_PER_CHUNK = 2000
_FEWEST_STEPS = 30  # What a try costs besides its steps.


class Results(NamedTuple):
    attempts: Sequence[Attempt]
    training: float | None
    validation: float | None
    validated: int


class QuestionRecord(Record[QuestionState, Results]):
    @abstractmethod
    def graphs(self, state: QuestionState, question_ids: Sequence[int]) -> dict[int, Graph]:
        """Return the graph of each triplet's last try."""

    @abstractmethod
    def checkpoint(self, committed: QuestionState, unfinished: Arrays) -> None:
        """Keep these arrays until the round under way is committed."""

    @abstractmethod
    def unfinished(self) -> Arrays:
        """Return the arrays of the last checkpoint, if the round was cut short after one."""


@step
def read_inputs(read: Callable[[], tuple[Setup, QuestionRecord]]) -> tuple[Setup, QuestionRecord]:
    """Read what is slow to read, such as pictures. What the store has kept is not read again."""
    return read()


@step
def sample(setup: Setup, state: QuestionState) -> list[int]:
    """Draw this round's triplets from the pools, after those that users have pinned or rejected."""
    standing = state.standing
    rng = stream(setup.seed, "sample", standing.round)
    drawn = standing.pools.sample(setup.settings.pools, standing.round, rng)
    return list(dict.fromkeys([*standing.advised, *drawn]))


@step
def initialise_graphs(
    setup: Setup, record: QuestionRecord, state: QuestionState, batch: Sequence[int]
) -> tuple[QuestionState, list[Trial]]:
    """Ask each proposer for seeds. An Unsolved triplet also gets back the graph of its last try."""
    trials = setup.trials(state.library, state.standing.questions, batch)
    proposers = [proposer.propose(trials, state.situation(setup)) for proposer in state.proposers]

    pools = state.standing.pools
    going_on = (pools.pool == Pool.UNSOLVED) & (pools.tries < setup.settings.pools.max_tries)
    going_on &= not isinstance(state.prior, Builder)  # Its score has moved, and so has its beam.
    going_on &= not state.library.shared_networks  # Training has outdated the stored accuracies.
    graphs = record.graphs(state, [at for at in batch if going_on[at]])
    for trial in trials:
        trial.graph = graphs.get(trial.question_id, trial.graph)
    return replace(state, proposers=proposers), trials


@step
def mutate_and_evaluate(
    setup: Setup, state: QuestionState, trials: Sequence[Trial]
) -> list[Attempt]:
    """Search every graph, on all the workers."""
    settings, prior, round = setup.settings, state.prior.frozen(), state.standing.round
    if isinstance(prior, Builder):
        build = partial(build_all, builder=prior, settings=settings, seed=setup.seed, round=round)
        return setup.workers.map(build, trials, lambda t: len(t.question), chunk=chunk_of(trials))
    search = partial(attempt_all, prior=prior, settings=settings, seed=setup.seed, round=round)
    chunk = 1 + _STEPS_PER_CHUNK // (1 + max(settings.graph.steps, _FEWEST_STEPS))
    if setup.has_templates:
        chunk = 1  # Each triplet is large.
    device = setup.device if prior.library.copies else "cpu"
    return setup.workers.map(search, trials, lambda trial: len(trial.question), device, chunk)


@step
def reinforce(
    setup: Setup, state: QuestionState, batch: Sequence[int]
) -> tuple[QuestionState, list[Attempt]]:
    """Sample programs from the network, run them, and move it towards those that answer."""
    standing, device = state.standing, setup.device
    assert isinstance(state.prior, Prior)
    episodes = [
        Episode(at, standing.questions[at], setup.grader(state.library, at)) for at in batch
    ]
    given = episodes, state.prior, setup.settings, setup.seed, standing.round, device
    [(predictor, attempts)] = setup.workers.run([partial(reinforce_all, *given)], device)
    return state.with_prior(replace(state.prior, predictor=predictor)), attempts


@step
def promote(state: QuestionState, attempts: Sequence[Attempt]) -> QuestionState:
    """Move each triplet to Solved or Unsolved."""
    return replace(state, standing=state.standing.promoted(attempts))


@step
def train_predictor(
    setup: Setup, state: QuestionState, attempts: Sequence[Attempt]
) -> QuestionState:
    """Let each proposer learn from the round."""
    now = state.situation(setup)
    return replace(state, proposers=[proposer.learn(attempts, now) for proposer in state.proposers])


@step
def train_modules(
    setup: Setup, state: QuestionState, trials: Sequence[Trial], attempts: Sequence[Attempt]
) -> QuestionState:
    """Train each network that all questions share, on those that seem to end in it."""
    library, endings = state.library, []
    for trial, attempt in zip(trials, attempts, strict=True):
        examples = setup.interpreter(library, trial.question_id)
        if program := trainable_ending(library, trial, attempt, examples.answers[0]):
            endings.append((program, examples))
    train = partial(retrained, library, endings, setup.torch_seed(state.standing.round))
    return state.with_library(*setup.workers.run([train]))


@step
def validate(setup: Setup, state: QuestionState) -> tuple[QuestionState, float | None, int]:
    """Calibrate the confidence on any validation questions. Return the accuracy, and how many."""
    (valid, fast), best = setup.validation(), state.standing.best
    if not setup.has_templates:  # A pinned question has been told its program.
        unseen = [e for e in valid.examples if not state.prior.advice.pinned(e.question)]
        valid = replace(valid, examples=unseen)
    triplets = {at: setup.triplets[at] for at in sorted(best) if setup.has_templates}
    learned = {own.question: Learned(best[at], len(own.inputs)) for at, own in triplets.items()}
    fits, settings = state.standing.fits, setup.settings
    recalls = settings.fits.recall and not (setup.has_templates or state.library.bound)
    again = setup.asked_again if recalls else []
    solved = Solved.of((setup.triplets[at].question, None, fits.get(at, ())) for at in again)
    answerer = Answerer(state.prior, learned if setup.has_templates else None, solved)
    outcomes = answerer.answer(valid, fast, setup.workers, setup.device)
    if settings.validation.calibrate:
        calibrations = fit_calibrations(outcomes, valid.examples, state.library)
        state = replace(state, calibrations=calibrations)
    right = count_right(outcomes, valid.examples, state.library)
    return state, right / len(outcomes) if outcomes else None, len(outcomes)


def training_accuracy(setup: Setup, attempts: Sequence[Attempt]) -> float | None:
    """Return the mean `prior_accuracy`. Templates have none, as their prior does not answer."""
    scores = [own.prior_accuracy for own in attempts if own.prior_accuracy is not None]
    return sum(scores) / len(scores) if scores and not setup.has_templates else None
