"""The steps of a round of the question loop."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from progsmith.common.seeds import stream
from progsmith.jobs.questions import record as question_log
from progsmith.jobs.questions.stored_advice import read_advice
from progsmith.jobs.questions.stored_models import (
    frozen_networks,
    prior_from_arrays,
    state_to_arrays,
)
from progsmith.languages.program import Program
from progsmith.models.embeddings import embed
from progsmith.search.questions import neighbours
from progsmith.search.questions.attempt import Attempt, Trial, attempt_all
from progsmith.search.questions.beginning import blank_prior, sample_inputs
from progsmith.search.questions.candidates import Candidates
from progsmith.search.questions.lexicon import Lesson, Lexicon
from progsmith.search.questions.module_training import retrained, trainable_ending
from progsmith.search.questions.pools import Pool
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.reinforce import Episode, reinforce_all
from progsmith.search.questions.state import State
from progsmith.tasks.answers import answer_examples
from progsmith.tasks.outcome import count_right
from progsmith.tasks.proposals import propose
from progsmith.tasks.question_context import Context
from progsmith.tasks.step import step
from progsmith.tasks.templates import Answerer, Learned

_PINS_TAUGHT_PER_ROUND = 256
_STEPS_PER_CHUNK = 2000
_FEWEST_STEPS = 30  # What a try costs besides its steps.


@step
def restore(context: Context) -> State:
    """Read the last commit."""
    library, settings = context.library, context.settings
    if arrays := context.run.weights():
        prior = prior_from_arrays(arrays, library, settings)
    else:
        begin = partial(blank_prior, library, settings, sample_inputs(context.inputs))
        [prior] = context.session.workers.run([begin])
    state = question_log.read_state(context.run, prior)
    advice = read_advice(context.run, library)
    pinned = context.encoded([question for question, _ in advice.pins.values()])
    pins = {key: (q, pin) for (key, (_, pin)), q in zip(advice.pins.items(), pinned, strict=True)}
    predictor = prior.predictor.knowing([*state.questions, *pinned], context.torch_seed(0))
    return replace(
        state,
        questions=context.encoded(state.questions),
        prior=replace(prior, predictor=predictor, advice=replace(advice, pins=pins)),
        networks=frozen_networks(arrays, settings.discriminator),
    )


@step
def sample(context: Context, state: State) -> list[int]:
    """Draw this round's triplets from the pools, after those that users have spoken of."""
    rng = stream(context.seed, "sample", state.round)
    drawn = state.pools.sample(context.settings.pools, state.round, rng)
    return list(dict.fromkeys([*state.advised, *drawn]))


@step
def initialise_graphs(
    context: Context, state: State, batch: Sequence[int]
) -> tuple[State, list[Trial]]:
    """Find each graph's seeds. An Unsolved triplet also gets back the graph of its last try."""
    workers, device, settings = context.session.workers, context.session.device, context.settings
    asked, pools = context.asked(state, batch), state.pools
    proposals = propose(asked, state.prior, workers, device)
    elsewhere = context.graders_elsewhere(state)
    trials = [
        Trial(at, question, grade, proposal, elsewhere=elsewhere(at))
        for at, (question, grade), proposal in zip(batch, asked, proposals, strict=True)
    ]

    needy, new = neighbours.embedding_plan(context.session.budget.paced(trials), state, settings)
    encode = partial(embed, settings.neighbour.model, device=device)
    vectors = workers.map(encode, [state.questions[at] for at in new], len, device, chunk=32)
    state = replace(state, embeddings=state.embeddings | dict(zip(new, vectors, strict=True)))
    nearest = neighbours.nearest_programs(needy, state)

    going_on = (pools.pool == Pool.UNSOLVED) & (pools.tries < settings.pools.max_tries)
    going_on &= not context.library.has_weights  # Training has outdated the stored accuracies.
    graphs = question_log.read_graphs(context.run, state, [at for at in batch if going_on[at]])
    for trial in trials:
        trial.neighbour = nearest.get(trial.question_id)
        trial.graph = graphs.get(trial.question_id, trial.graph)
    return state, [_equipped(context, state, trial) for trial in trials]


def _equipped(context: Context, state: State, trial: Trial) -> Trial:
    """Add the seeds of enumeration and, where programs end in networks, what trains those."""
    settings, at = context.settings, trial.question_id
    if not context.network_modules:
        if not settings.enumeration.size:
            return trial
        if not state.pools.tries[at] or at in state.advised:
            return replace(trial, examples=context.examples(at, state.prior.library))
        listed = [program for program, _ in state.fits.get(at, [])]  # Listing again finds no more.
        return replace(trial, more_seeds=[(listed.copy, "enumeration")])
    grade = Candidates(
        context.examples(at),
        state.networks,
        settings.discriminator,
        settings.pools.boundary,
        context.seed,
        context.session.device,
    )
    earlier = [state.best[other] for other in sorted(state.best)]
    seeds = [(partial(grade.reusable, earlier), "frozen")]
    if settings.enumeration.size:
        seeds.append((partial(grade.best_programs, settings.enumeration, earlier), "enumeration"))
    # Frozen networks come as seeds. As mutations too, they would multiply every graph.
    modules = [n for n, module in enumerate(context.library.modules) if n and not module.network]
    return replace(trial, grade=grade, modules=modules, more_seeds=seeds)


@step
def mutate_and_evaluate(context: Context, state: State, trials: Sequence[Trial]) -> list[Attempt]:
    """Search every graph, on all the workers."""
    settings, prior = context.settings, state.prior.frozen()
    search = partial(
        attempt_all, prior=prior, settings=settings, seed=context.seed, round=state.round
    )
    chunk = 1 + _STEPS_PER_CHUNK // (1 + max(settings.graph.steps, _FEWEST_STEPS))
    if context.dataset.posed_inputs:
        chunk = 1  # Each triplet is large.
    device = context.session.device if context.network_modules else "cpu"
    return context.session.workers.map(search, trials, lambda t: len(t.question), device, chunk)


@step
def reinforce(context: Context, state: State, batch: Sequence[int]) -> tuple[State, list[Attempt]]:
    """Sample programs from the network, run them, and move it towards those that answer."""
    asked, device = context.asked(state, batch), context.session.device
    episodes = [Episode(at, *one) for at, one in zip(batch, asked, strict=True)]
    given = episodes, state.prior, context.settings, context.seed, state.round, device
    [(predictor, attempts)] = context.session.workers.run([partial(reinforce_all, *given)], device)
    return replace(state, prior=replace(state.prior, predictor=predictor)), attempts


@step
def promote(state: State, attempts: Sequence[Attempt]) -> State:
    """Move each triplet to Solved or Unsolved."""
    return state.promoted(attempts)


@step
def train_predictor(context: Context, state: State, attempts: Sequence[Attempt]) -> State:
    """Train the network on the Solved pool, and the lexicon on this round's tries."""
    prior, device = state.prior, context.session.device
    rng = stream(context.seed, "train", state.round)
    batches = list(state.training_batches(rng))
    lessons = [lesson for at in rng.permutation(len(attempts)) if (lesson := attempts[at].lesson)]
    pins = list(prior.advice.pins.values()) if prior.lexicon.settings.enabled else []
    pins = [pins[at] for at in rng.permutation(len(pins))[:_PINS_TAUGHT_PER_ROUND]]
    jobs: list[partial[Any]] = [
        partial(prior.predictor.train, batches, context.torch_seed(state.round), device),
        partial(_teach_lexicon, replace(prior, predictor=prior.predictor.frozen()), lessons, pins),
    ]
    predictor, lexicon = context.session.workers.run(jobs, device)
    return replace(state, prior=replace(prior, lexicon=lexicon, predictor=predictor))


def _teach_lexicon(prior: Prior, lessons: list[Lesson], pins: list[tuple[str, Program]]) -> Lexicon:
    return prior.lexicon.learn([*lessons, *prior.pinned_lessons(pins)])


@step
def train_modules(
    context: Context, state: State, trials: Sequence[Trial], attempts: Sequence[Attempt]
) -> State:
    """Train each module that has weights, on the questions that seem to end in it."""
    prior, seed = state.prior, context.torch_seed(state.round)
    answers = (context.dataset.triplets[trial.question_id].answers[0] for trial in trials)
    ends = map(partial(trainable_ending, prior.library), trials, attempts, answers)
    lessons = [
        (program, context.examples(trial.question_id, prior.library))
        for trial, program in zip(trials, ends, strict=True)
        if program
    ]
    [library] = context.session.workers.run([partial(retrained, prior.library, lessons, seed)])
    return replace(state, prior=replace(prior, lexicon=replace(prior.lexicon, library=library)))


@step
def validate(context: Context, state: State) -> float | None:
    """Return the share of validation questions that are answered rightly, if there are any."""
    session, valid = context.session, context.valid
    if context.dataset.posed_inputs:
        triplets = {at: context.dataset.triplets[at] for at in sorted(state.best)}
        learned = {t.question: Learned(state.best[at], len(t.inputs)) for at, t in triplets.items()}
        answerer = Answerer(context.library, learned, state.networks)
        answer = partial(answerer.answer, context.posed_valid, session.device)
        [outcomes] = session.workers.run([answer], session.device)
    else:
        outcomes = answer_examples(
            valid, context.valid_graders, state.prior, session.workers, session.device
        )
    return count_right(outcomes, valid.examples) / len(outcomes) if outcomes else None


@step
def commit(
    context: Context,
    before: State,
    after: State,
    attempts: Sequence[Attempt],
    validation: float | None,
    started: float,
) -> State:
    """Publish the round, and return the state that the next one starts from."""
    summary = {
        "round": before.round,
        **after.pools.sizes(),
        "searched": len(attempts),
        "evaluations": sum(attempt.evaluations for attempt in attempts),
        "validation": validation,
        "seconds": time.monotonic() - started,
    }
    tables = question_log.round_rows(before, after, attempts) | {"rounds": [summary]}
    context.session.writer.commit(tables, state_to_arrays(after))
    return replace(after, scores=(*after.scores, question_log.round_score(summary)))


def report(context: Context, state: State, validation: float | None, seconds: float) -> None:
    budget, done = context.session.budget, len(state.scores)
    left = budget.seconds_left()
    if budget.is_open_ended:
        left = seconds * (context.settings.validation.patience - state.rounds_without_gain)
    elif budget.rounds is not None:
        left = min(left, seconds * (budget.rounds - done))
    context.session.report(done, state.pools.sizes(), validation, left)
