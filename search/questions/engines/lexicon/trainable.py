"""Programs that end in a network: one that all questions share, or one that each copies.

A new copy is trained briefly, and scored on examples that are held back. One that an earlier
question has frozen is scored as it is.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, Floats, Integers
from progsmith.data.answers import Answer
from progsmith.languages.custom.values import content_of
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library
from progsmith.languages.module import Network
from progsmith.languages.program import Packed, Program, unpack
from progsmith.search.questions.engines.lexicon.enumeration import distinct_parts, sample_of
from progsmith.search.questions.loop.setup import Setup
from progsmith.search.questions.settings import QuestionSettings

_HELD_BACK = 5  # One input in so many.
_TRIAL_EPOCHS, _TRIAL_EXAMPLES = 4, 1000
_COMBINED, _SEEDS = 3, 2
_LONGEST_PART = 3


@dataclass(frozen=True)
class TrainingSet:
    """The examples on which a program gives its network something to answer from."""

    data: Arrays
    answers: Sequence[Answer]
    training: Integers
    held_back: Integers
    scored: int
    """The examples that were held back, those on which the program fails included."""
    same_answer: Callable[[Any, Answer], bool]

    def trained(self, network: Network, seed: int, device: str, epochs: int = 1) -> Network:
        return network.trained(self.data, self.answers, self.training, seed, device, epochs)

    def accuracy(self, network: Network, device: str) -> float:
        given = network.answers(self.data, self.held_back, device)
        pairs = zip(given, self.held_back, strict=True)
        return sum(self.same_answer(value, self.answers[row]) for value, row in pairs) / self.scored


@dataclass(frozen=True)
class Examples:
    interpreter: Interpreter
    sources: Sequence[Hashable]
    """The input that each example is about. Several may be about one."""

    @classmethod
    def of(cls, setup: Setup, library: Library, question_id: int) -> "Examples":
        names, files = setup.triplets[question_id].inputs, setup.inputs.files
        return cls(setup.interpreter(library, question_id), [files.get(n, n) for n in names])

    def training_set(
        self, program: Program, memo: dict[Any, Any] | None = None
    ) -> TrainingSet | None:
        """Return None if there is nothing to train on, or nothing to score."""
        features = self.interpreter.features(program)
        ran = [at for at, given in enumerate(features) if given is not None]
        # Whole inputs are held back, so that a network gains nothing by learning them by heart.
        numbers: dict[Hashable, int] = {}
        order = np.array([numbers.setdefault(self.sources[at], len(numbers)) for at in ran])
        network = self.interpreter.library.modules[program[0]].network
        if len(numbers) < 2 or network is None:
            return None
        held = order % _HELD_BACK == 1
        answers = [self.interpreter.answers[at] for at in ran]
        scored = max(int(held.sum()), round(held.mean() * len(features)))
        data = network.encode([features[at] for at in ran], memo)
        rows = np.flatnonzero(~held), np.flatnonzero(held)
        return TrainingSet(data, answers, *rows, scored, self.interpreter.library.same_answer)


@dataclass
class CopyGrader:
    """Programs that give a network the same features share one training."""

    examples: Examples
    settings: QuestionSettings
    winners: Sequence[Program]
    """The best program of each triplet so far."""
    seed: int
    device: str
    _trained: dict[Any, tuple[Network, float]] = field(default_factory=dict)
    _memo: dict[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        discriminator, examples = self.settings.discriminator, self.examples
        self._epochs = min(_TRIAL_EPOCHS, discriminator.epochs)
        if discriminator.network != "densenet":  # The published method trains on all of them.
            kept = range(min(_TRIAL_EXAMPLES, len(examples.sources)))
            self.examples = Examples(examples.interpreter.part(kept), examples.sources[: len(kept)])

    def __call__(self, programs: Packed) -> Floats:
        return np.array([self.accuracy(unpack(row), self._epochs) for row in programs])

    @property
    def library(self) -> Library:
        return self.examples.interpreter.library

    def accuracy(self, program: Program, epochs: int) -> float:
        """A new copy first trains up to `epochs`. A frozen one must reach the boundary.

        Otherwise one that nearly suits would beat a new one, whose training has hardly begun.
        """
        root, original = self.library.modules[program[0]], self.library.original_of(program[0])
        if original is None or root.network is None:
            return self.examples.interpreter.accuracy(program)
        is_new, as_new = program[0] == original, (original, *program[1:])
        if root.copies and not is_new:
            return np.nan  # No question has trained this copy yet.
        key = program[0], content_of(self.examples.interpreter.features(as_new))
        network, score = self._trained.get(key, (root.network, np.nan))
        if key not in self._trained or (is_new and network.epochs < epochs):
            if data := self.examples.training_set(as_new, self._memo):
                if is_new:
                    network = data.trained(network, self.seed, self.device, epochs - network.epochs)
                score = data.accuracy(network, self.device)
            self._trained[key] = network, score
        return score if is_new or score >= self.settings.pools.boundary else np.nan

    def reusable(self) -> list[Program]:
        """Return the best of the earlier winners, if it is good enough here as it is."""
        scores = self._scores(self.winners, 0)
        return sorted(filter(scores.__getitem__, scores), key=lambda program: -scores[program])[:1]

    def best_programs(self) -> list[Program]:
        return [program for root in self.library.copies for program in self._best_under(root)]

    def _best_under(self, root: int) -> list[Program]:
        """Try a new copy on the arguments of earlier winners, and look further if none is enough.

        Then each small argument is tried, and last the arguments of the best few together.
        """
        library = self.library
        known = [(root, *p[1:]) for p in self.winners if library.original_of(p[0]) == root]
        scores = self._scores(known, self._epochs)
        inherited = sorted(scores, key=lambda program: -scores[program])[:1]
        highest = max(scores.values(), default=0)
        if any(self.accuracy(frozen, 0) >= highest for frozen in self.reusable()):
            return []  # That one is as good already, and needs no training.
        if inherited and highest >= self.settings.pools.boundary:
            return inherited
        sample = sample_of(self.examples.interpreter)
        parts = distinct_parts(sample, min(self.settings.enumeration.part, _LONGEST_PART))
        first = self._halving([*_with_one_new_part(library, root, parts)], _COMBINED)
        best = dict.fromkeys(part for program in first for part in library.arguments(program))
        groups = itertools.combinations(best, library.arity[root])
        combined = (sum(group, (root,)) for group in groups)
        legal = [program for program in combined if not library.mismatches(program)]
        return [*inherited, *self._halving([*first, *legal], _SEEDS)]

    def _halving(self, programs: Sequence[Program], kept: int) -> list[Program]:
        """Drop the worse half after each epoch, but never below `kept`."""
        for epochs in range(1, self._epochs + 1):
            scores = self._scores(programs, epochs)
            programs = sorted(scores, key=lambda program: (-scores[program], len(program)))
            programs = programs[: max(kept, (len(programs) + 1) // 2)]
        return list(programs[:kept])

    def _scores(self, programs: Sequence[Program], epochs: int) -> dict[Program, float]:
        return {program: np.nan_to_num(self.accuracy(program, epochs)) for program in programs}


def retrained(
    library: Library, endings: Sequence[tuple[Program, Interpreter]], seed: int
) -> Library:
    """Train each shared network on the examples of the programs that end in it."""
    pairs = defaultdict[int, list[tuple[Any, Answer]]](list)
    for program, examples in endings:
        found = zip(examples.features(program), examples.answers, strict=True)
        pairs[program[0]] += [pair for pair in found if pair[0] is not None]
    for at, rows in sorted(pairs.items()):
        if rows and (network := library.modules[at].network):
            features, answers = zip(*rows, strict=True)
            data = network.encode(features)
            trained = network.trained(data, answers, np.arange(len(rows)), seed, "cpu")
            library = library.with_network(at, trained.frozen())
    return library


def _with_one_new_part(library: Library, root: int, parts: Sequence[Program]) -> Iterator[Program]:
    """Yield each part beside the plainest ones, and beside its twins that end in other leaves."""
    takes = library.modules[root].takes
    slots = [[p for p in parts if library.accepts[root, at, p[0]]] for at in range(len(takes))]
    if not all(slots):
        return
    plainest = [min(reversed(slot), key=len) for slot in slots]
    for at in sorted(map(takes.index, set(takes))):  # One argument of each type.
        for part in slots[at]:
            yield sum([*plainest[:at], part, *plainest[at + 1 :]], (root,))
    twins: dict[Program, list[Program]] = {}
    for part in parts:
        twins.setdefault(part[:-1], []).append(part)
    groups = (g for alike in twins.values() for g in itertools.combinations(alike, len(takes)))
    for group in sorted(groups, key=lambda group: [*map(parts.index, group)]):
        if not library.mismatches(program := sum(group, (root,))):
            yield program
