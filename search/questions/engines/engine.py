"""What the loop and the answerer ask of a way of searching, and what all such ways share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from progsmith.common.arrays import Arrays, Floats
from progsmith.common.parallel import Parallel
from progsmith.data.answers import Answer
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import Library
from progsmith.languages.program import Program
from progsmith.models.embeddings import Vectors, nearest
from progsmith.models.encoder import Encoder, WordVectors
from progsmith.models.layers import softmax
from progsmith.search.questions.answering.voting import Outcome, Query, ballot
from progsmith.search.questions.graph.graph import Graph
from progsmith.search.questions.loop.advice import Advice
from progsmith.search.questions.loop.progress import Attempt, Fits, Progress
from progsmith.search.questions.loop.setup import Setup
from progsmith.search.questions.settings import QuestionSettings

_HALF_TRUSTED = 0.02  # Fits that have only this share of the probability are trusted by half.

StoredGraphs = Callable[[Sequence[int]], Mapping[int, Graph]]
"""Gives the graph of the last try at each of these triplets."""


@dataclass(frozen=True, kw_only=True)
class Engine(ABC):
    """An engine never changes: each step returns a new one, so a task is safe to retry.

    The forms of an encoded question, a trial and a contrast are each engine's own affair.
    """

    needs_input: ClassVar[bool] = False
    """It finds a program by running its parts, so the program depends on the input."""
    answers_in_numpy: ClassVar[bool] = False
    """It takes `NUMPY` for a device."""
    has_templates: ClassVar[bool] = False
    """Its triplets are templates, which their stored programs alone answer."""
    recalls: ClassVar[bool] = True
    """A question that was Solved with trust may be answered by its stored program."""

    library: Library
    settings: QuestionSettings
    advice: Advice = field(default_factory=Advice)
    embeddings: Mapping[int, Vectors] = field(default_factory=dict)
    """Of the triplets that may be neighbours. The store keeps those that a round adds."""

    # Making and storing

    @classmethod
    @abstractmethod
    def blank(
        cls, library: Library, settings: QuestionSettings, items: Sequence[Any], seed: int
    ) -> Self:
        """Return one that has learned nothing. It may try the modules on these sample inputs."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, library: Library, settings: QuestionSettings, arrays: Arrays) -> Self:
        """Invert `to_arrays`."""

    @abstractmethod
    def to_arrays(self) -> Arrays: ...

    @abstractmethod
    def inheriting(self, old: Self) -> Self:
        """Take over what `old` knows of words, and of each module with the same name in both."""

    # Encoding questions

    @property
    @abstractmethod
    def encoder(self) -> Encoder | None: ...

    @abstractmethod
    def encode(
        self, asked: Sequence[tuple[str, Any]], vectors: WordVectors, workers: Parallel
    ) -> Sequence[Any]:
        """Encode each question, given the input that it is about."""

    @abstractmethod
    def with_questions(self, setup: Setup, vectors: WordVectors) -> Self:
        """Return it ready to learn from these triplets, with a row for each of their words."""

    # A round

    @abstractmethod
    def trials(
        self, setup: Setup, progress: Progress, batch: Sequence[int], graphs: StoredGraphs
    ) -> tuple[Self, list[Any]]:
        """Return all that a try at each triplet needs, so that it can be sent to any worker."""

    @abstractmethod
    def search(self, setup: Setup, trials: Sequence[Any], round: int) -> tuple[Self, list[Attempt]]:
        """Seed each trial's graph, search it, and weigh the programs that fit."""

    @abstractmethod
    def learn(self, setup: Setup, progress: Progress, attempts: Sequence[Attempt]) -> Self: ...

    def neighbours(self, asking: Sequence[int], fits: Mapping[int, Fits]) -> dict[int, Program]:
        """Give each triplet the best fit of the nearest other one."""
        solved = sorted(fits.keys() & self.embeddings.keys())
        if not solved or not asking:
            return {}
        known, queries = (np.stack([self.embeddings[at] for at in ids]) for ids in (solved, asking))
        found = {}
        for at, rows in zip(asking, nearest(known, queries, 2), strict=True):
            if others := [solved[row] for row in rows if solved[row] != at]:
                found[at] = fits[others[0]][0][0]
        return found

    def weigh(self, programs: Iterable[Program], merits: Floats, chance: float) -> Fits:
        """Share the trust among fits. With little `chance` under the prior, they may be spurious.

        A template has hundreds of examples, so a program that fits it is believed.
        """
        is_believed = self.has_templates or not self.settings.additions
        trust = 1.0 if is_believed else chance / (chance + _HALF_TRUSTED)
        weights: dict[Program, float] = {}
        for program, share in zip(programs, softmax(merits).tolist(), strict=True):
            weights[program] = weights.get(program, 0.0) + trust * share
        return [*weights.items()]

    # Answering

    @abstractmethod
    def choose(self, queries: Sequence[Query], workers: Parallel, device: str) -> Iterator[Outcome]:
        """Yield a program for each likeliest answer, and the raw confidence in that answer."""

    def fitting(self, query: Query, answer: Answer, device: str) -> Program | None:
        """Return the likeliest program that gives this answer, if it can search for one alone."""
        return None

    def turn_odds(self, text: str, vectors: WordVectors) -> Mapping[str, float]:
        """Return what it has learned to tell of a follow-up by its words, if anything."""
        return {}

    def answers_to(self, query: Query) -> Callable[[Program], Hashable]:
        """With no input to run them on, only equivalent programs are known to agree."""
        if query.fault:
            return self.canonical
        return lambda program: ballot(unwrapped(self.library.run(program, query.item)))

    def canonical(self, program: Program) -> Program:
        """Return one form for all the programs that it knows to be equivalent."""
        return program

    def is_rejected(self, question: str, program: Program) -> bool:
        rejected = self.advice.rejected(question)
        return bool(rejected) and self.canonical(program) in map(self.canonical, rejected)

    def unknown_words(self, question: str) -> list[str]:
        """Return the words that make it less sure."""
        return []

    def laws_and_bans(self) -> tuple[Iterable[str], Iterable[str]]:
        return [], []


def transferred(
    new: Arrays, old: Arrays, axes: Mapping[str, str], library: Library, earlier: Library
) -> Arrays:
    """Return `new` with the entries of `old`, which was learned for the `earlier` modules.

    `axes` has a letter for each axis that runs over modules (m), argument slots (s), those slots
    and one more (t), or every slot of every module (p). Any other axis is copied whole.
    """
    positions = {name: at for at, name in enumerate(earlier.names)}
    shared = [(at, positions[name]) for at, name in enumerate(library.names) if name in positions]
    modules, widths = np.array(shared).T, np.array([[library.slots], [earlier.slots]])
    slots = np.arange(widths.min())
    places = ((widths * modules)[..., None] + slots).reshape(2, -1)
    pairs = {"m": modules, "s": [slots] * 2, "t": [[*slots, -1]] * 2, "p": places}
    copied = {name: array.copy() for name, array in new.items()}
    for name, array in old.items():
        lettered = zip(axes.get(name, "").ljust(array.ndim), array.shape, strict=True)
        sides: Any = [pairs.get(letter, [range(length)] * 2) for letter, length in lettered]
        to, source = (np.ix_(*side) for side in zip(*sides, strict=True))
        copied[name][to] = array[source]
    return copied
