"""Grade programs that end in a network: train it briefly, and score it on examples held back."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library
from progsmith.languages.module import UNTRAINED
from progsmith.languages.program import Packed, Program, unpack
from progsmith.models.discriminator import Discriminator, encode
from progsmith.models.settings import DiscriminatorSettings
from progsmith.models.training import Arrays
from progsmith.search.questions.enumeration import EnumerationSettings, distinct_parts, sample_of

_HELD_BACK = 5  # One input in so many.
_PAIRED, _SEEDS = 3, 2
_LONGEST_PART = 3


def network_modules(library: Library) -> dict[int, int]:
    """Return the module of each network, by the network's number."""
    return {m.network: at for at, m in enumerate(library.modules) if m.network is not None}


@dataclass(frozen=True)
class Lessons:
    """The examples on which a program gives its network something to see."""

    data: Arrays
    labels: Flags
    training: Integers
    held_back: Integers
    scored: int
    """The examples that were held back, those on which the program fails included."""

    def accuracy(self, network: Discriminator, device: str) -> float:
        answers = network.answers(self.data, self.held_back, device)
        return float((answers == self.labels[self.held_back]).sum() / self.scored)


def prepare(
    examples: Interpreter,
    program: Program,
    settings: DiscriminatorSettings,
    memo: dict[Any, Any] | None = None,
) -> Lessons | None:
    """Return None if there is nothing to train on, or to score."""
    column = examples.column(program)
    ran = [at for at, sight in enumerate(column) if sight is not None]
    if not ran:
        return None
    sights = [column[at] for at in ran]
    # By picture, so that a network gains nothing by learning pictures by heart.
    pictures: dict[int, int] = {}
    order = np.array([pictures.setdefault(id(sight.picture), len(pictures)) for sight in sights])
    if len(pictures) < 2:
        return None
    held = order % _HELD_BACK == 1
    labels = np.array([examples.answers[at] == "yes" for at in ran])
    scored = max(int(held.sum()), round(held.mean() * len(column)))
    data = encode(settings, sights, memo)
    return Lessons(data, labels, np.flatnonzero(~held), np.flatnonzero(held), scored)


@dataclass
class Candidates:
    """A grader. Programs that make the same masks share one training."""

    examples: Interpreter
    frozen: Mapping[int, Discriminator]
    settings: DiscriminatorSettings
    boundary: float
    seed: int
    device: str
    _trials: dict[Any, tuple[Discriminator, float]] = field(default_factory=dict)
    _memo: dict[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        most = self.settings.trial_examples * _HELD_BACK // (_HELD_BACK - 1)
        self.examples = self.examples.part(range(min(most, len(self.examples.items))))

    def __call__(self, programs: Packed) -> Floats:
        epochs = self.settings.trial_epochs
        return np.array([self.accuracy(unpack(row), epochs) for row in programs])

    def accuracy(self, program: Program, epochs: int) -> float:
        """An untrained network first trains up to `epochs`. A frozen one must reach the boundary.

        Otherwise one that nearly suits would beat a new one, whose training has hardly begun.
        """
        library = self.examples.library
        number = library.modules[program[0]].network or UNTRAINED
        if number != UNTRAINED and number not in self.frozen:
            return np.nan
        column = self.examples.column((network_modules(library)[UNTRAINED], *program[1:]))
        key = number, tuple(sight and sight.masks for sight in column)
        network, score = self._trials.get(key, (None, np.nan))
        if network is None or network.epochs < epochs:
            network = network or self.frozen.get(number) or Discriminator(self.settings)
            if lessons := prepare(self.examples, program, self.settings, self._memo):
                if number == UNTRAINED:
                    given = lessons.data, lessons.labels, lessons.training
                    network = network.trained(
                        *given, self.seed, self.device, epochs - network.epochs
                    )
                score = lessons.accuracy(network, self.device)
            self._trials[key] = network, score
        return score if number == UNTRAINED or score >= self.boundary else np.nan

    def reusable(self, programs: Sequence[Program]) -> list[Program]:
        """Return the best of these earlier winners, if it is good enough here as it is."""
        scores = {program: np.nan_to_num(self.accuracy(program, 0)) for program in programs}
        return sorted(filter(scores.__getitem__, scores), key=lambda program: -scores[program])[:1]

    def best_programs(
        self, settings: EnumerationSettings, earlier: Sequence[Program]
    ) -> list[Program]:
        """Try a new network on the masks of earlier winners, and look further if none is enough.

        Then each small argument is tried beside the plainest one, and beside its twin that starts
        from another leaf. Last, the arguments of the best few are tried in pairs.
        """
        library, epochs = self.examples.library, self.settings.trial_epochs
        root = network_modules(library)[UNTRAINED]
        known = dict.fromkeys((root, *program[1:]) for program in earlier)
        scores = {program: np.nan_to_num(self.accuracy(program, epochs)) for program in known}
        inherited = sorted(scores, key=lambda program: -scores[program])[:1]
        if any(
            self.accuracy(frozen, 0) >= max(scores.values()) for frozen in self.reusable(earlier)
        ):
            return []  # That one is as good already, and needs no training.
        if inherited and scores[inherited[0]] >= self.boundary:
            return inherited
        size = min(settings.part, _LONGEST_PART)
        parts = distinct_parts(sample_of(self.examples, settings), size)
        parts = [part for part in parts if library.accepts[root, :, part[0]].all()]
        plain = next(part for part in reversed(parts) if len(part) == len(parts[0]))
        twins = [(a, b) for a, b in itertools.combinations(parts, 2) if a[:-1] == b[:-1]]
        pairs = [*((part, plain) for part in parts), *twins]
        first = self._halving([(root, *one, *other) for one, other in pairs], _PAIRED)
        best = dict.fromkeys(part for program in first for part in library.arguments(program))
        paired = [(root, *one, *other) for one, other in itertools.combinations(best, 2)]
        return [*inherited, *self._halving([*first, *paired], _SEEDS)]

    def _halving(self, programs: Sequence[Program], kept: int) -> list[Program]:
        """Drop the worse half after each epoch, but never below `kept`."""
        for epochs in range(1, self.settings.trial_epochs + 1):
            scores = {p: np.nan_to_num(self.accuracy(p, epochs)) for p in programs}
            programs = sorted(scores, key=lambda program: (-scores[program], len(program)))
            programs = programs[: max(kept, (len(programs) + 1) // 2)]
        return list(programs[:kept])
