"""Train each winning copy of a network in full, an epoch at a time, and freeze it for later."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.common.errors import InputError
from progsmith.languages.library import Library
from progsmith.languages.module import Network
from progsmith.search.questions.engines.engine import Engine
from progsmith.search.questions.engines.lexicon.trainable import Examples, TrainingSet
from progsmith.search.questions.loop.progress import Attempt
from progsmith.search.questions.loop.setup import Setup
from progsmith.tasks.questions import QuestionRecord
from progsmith.tasks.step import step


@dataclass(frozen=True)
class Winner:
    attempt: Attempt
    examples: TrainingSet
    network: Network

    @property
    def prefix(self) -> str:
        """Tells its checkpoint from that of any other program or examples."""
        attempt = self.attempt
        return f"{attempt.question_id} {len(self.examples.answers)} {attempt.best.program}/"


@step
def gather_winners(
    setup: Setup, record: QuestionRecord, library: Library, attempts: Sequence[Attempt]
) -> list[Winner]:
    """Give each a new network, or the one that an interrupted round had got to."""
    saved, winners = record.unfinished(), []
    won = [a for a in attempts if a.best.program[0] in library.copies and a.best.accuracy]
    jobs = [
        partial(Examples.of(setup, library, a.question_id).training_set, a.best.program)
        for a in won
    ]
    for attempt, examples in zip(won, setup.workers.run(jobs), strict=True):
        if examples and (network := library.modules[attempt.best.program[0]].network):
            winner = Winner(attempt, examples, network)
            if arrays := under(winner.prefix, saved):
                winner = replace(winner, network=network.with_arrays(arrays))
            winners.append(winner)
    return winners


def unfinished(setup: Setup, winners: Sequence[Winner]) -> list[Winner]:
    return [w for w in winners if w.network.epochs < setup.settings.discriminator.epochs]


@step
def train_discriminators(setup: Setup, winners: Sequence[Winner]) -> list[Winner]:
    """Train for one more epoch."""
    training, device = unfinished(setup, winners), setup.device
    jobs = [partial(w.examples.trained, w.network, setup.seed, device) for w in training]
    prefixes = (w.prefix for w in training)
    trained = dict(zip(prefixes, setup.workers.run(jobs, device), strict=True))
    return [replace(w, network=trained.get(w.prefix, w.network)) for w in winners]


@step
def checkpoint(record: QuestionRecord, committed: Engine, winners: Sequence[Winner]) -> None:
    """Commit the unfinished networks. The round's search will find the same winners again."""
    arrays: Arrays = {}
    for winner in winners:
        arrays |= prefixed(winner.prefix, winner.network.to_arrays())
    record.checkpoint(committed, arrays)


@step
def freeze(
    setup: Setup, engine: Engine, attempts: Sequence[Attempt], winners: Sequence[Winner]
) -> tuple[Engine, list[Attempt]]:
    """Make each network the next copy, and judge its triplet by the accuracy that it has now."""
    library, by_id = engine.library, {attempt.question_id: attempt for attempt in attempts}
    jobs = [partial(w.examples.accuracy, w.network, setup.device) for w in winners]
    for winner, accuracy in zip(winners, setup.workers.run(jobs, setup.device), strict=True):
        original, *arguments = winner.attempt.best.program
        copies = library.copies[original]
        if (free := next((at for at in copies if library.modules[at].copies), None)) is None:
            name = library.names[original]
            raise InputError(f"A run can hold {len(copies)} copies of '{name}', and needs more.")
        library = library.with_network(free, winner.network.frozen())
        frozen = winner.attempt.swapped((free, *arguments), accuracy, setup.settings.pools.boundary)
        by_id[frozen.question_id] = frozen
    return replace(engine, library=library), list(by_id.values())
