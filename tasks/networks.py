"""Train each winning network in full, an epoch at a time, and freeze it for later questions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from progsmith.common.errors import InputError
from progsmith.jobs.questions.stored_models import (
    networks_from_arrays,
    networks_to_arrays,
    state_to_arrays,
)
from progsmith.languages.module import UNTRAINED
from progsmith.models.discriminator import Discriminator
from progsmith.search.questions.attempt import Attempt
from progsmith.search.questions.candidates import Lessons, network_modules, prepare
from progsmith.search.questions.state import State
from progsmith.tasks.question_context import Context
from progsmith.tasks.step import step

_UNFINISHED = "training/"


@dataclass(frozen=True)
class Winner:
    question_id: int
    key: str
    """Tells its checkpoint from that of any other program or examples."""
    lessons: Lessons
    network: Discriminator


@step
def gather_winners(context: Context, attempts: Sequence[Attempt]) -> list[Winner]:
    """Give each a new network, or the one that an interrupted round had got to."""
    settings, modules = context.settings.discriminator, context.library.modules
    won = [
        a for a in attempts if modules[a.best.program[0]].network == UNTRAINED and a.best.accuracy
    ]
    examples = [context.examples(attempt.question_id) for attempt in won]
    jobs = [
        partial(prepare, own, a.best.program, settings)
        for own, a in zip(examples, won, strict=True)
    ]
    saved = networks_from_arrays(context.run.weights(), settings, _UNFINISHED)
    winners = []
    for attempt, lessons in zip(won, context.session.workers.run(jobs), strict=True):
        if lessons:
            key = f"{attempt.question_id} {len(lessons.labels)} {attempt.best.program}"
            network = saved.get(key, Discriminator(settings))
            winners.append(Winner(attempt.question_id, key, lessons, network))
    return winners


def is_training(winner: Winner) -> bool:
    return winner.network.epochs < winner.network.settings.epochs


@step
def train_discriminators(context: Context, winners: Sequence[Winner]) -> list[Winner]:
    """Train for one more epoch."""
    device, pupils = context.session.device, list(filter(is_training, winners))
    jobs = [
        partial(
            w.network.trained,
            w.lessons.data,
            w.lessons.labels,
            w.lessons.training,
            context.seed,
            device,
        )
        for w in pupils
    ]
    trained = dict(
        zip((w.key for w in pupils), context.session.workers.run(jobs, device), strict=True)
    )
    return [replace(winner, network=trained.get(winner.key, winner.network)) for winner in winners]


@step
def checkpoint(context: Context, committed: State, winners: Sequence[Winner]) -> None:
    """Commit the unfinished networks. The round's search will find the same winners again."""
    unfinished = networks_to_arrays({w.key: w.network for w in winners}, _UNFINISHED)
    context.session.writer.commit({}, state_to_arrays(committed) | unfinished)


@step
def freeze(
    context: Context, state: State, attempts: Sequence[Attempt], winners: Sequence[Winner]
) -> tuple[State, list[Attempt]]:
    """Number each network, and judge its triplet by the accuracy that it has now."""
    device, modules = context.session.device, network_modules(context.library)
    jobs = [partial(winner.lessons.accuracy, winner.network, device) for winner in winners]
    networks, by_id = dict(state.networks), {attempt.question_id: attempt for attempt in attempts}
    for winner, accuracy in zip(winners, context.session.workers.run(jobs, device), strict=True):
        if (number := len(networks) + 1) not in modules:
            raise InputError(f"A run can hold {len(networks)} discriminators, and needs more.")
        networks[number] = winner.network.frozen()
        attempt = by_id[winner.question_id]
        program = (modules[number], *attempt.best.program[1:])
        by_id[winner.question_id] = attempt.swapped(
            program, accuracy, context.settings.pools.boundary
        )
    return replace(state, networks=networks), list(by_id.values())
