"""What the builder has learned, and how it answers with that."""

import json
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, Integers, prefixed, under
from progsmith.common.parallel import Parallel
from progsmith.common.seeds import stream
from progsmith.languages.library import Library
from progsmith.languages.program import Program
from progsmith.models.encoder import vector_size
from progsmith.models.scorer import Scorer, Shape, mean_scores
from progsmith.models.settings import BuilderSettings
from progsmith.search.questions.advice import Advice
from progsmith.search.questions.building.beam import build
from progsmith.search.questions.building.contrast import Derivations, add_gradient, luck_among
from progsmith.search.questions.building.forest import Forest
from progsmith.search.questions.building.reading import Reading
from progsmith.search.questions.building.values import Values
from progsmith.search.questions.building.vocabulary import Vocabulary
from progsmith.search.questions.building.voting import vote
from progsmith.search.questions.symmetry import Symmetry

_CHUNKS, _SMALLEST_CHUNK, _LARGEST_CHUNK = 8, 24, 128
_BATCH = 32

Asked = tuple[Reading, Any]
"""A question, and the input that it is about."""


@dataclass(frozen=True)
class Builder:
    library: Library
    settings: BuilderSettings
    vocabulary: Vocabulary
    scorers: Sequence[Scorer]
    advice: Advice = field(default_factory=Advice)

    @classmethod
    def blank(cls, library: Library, settings: BuilderSettings, seed: int) -> "Builder":
        vectors = vector_size(settings.encoder, "builder.encoder") if settings.encoder else 1
        shape = Shape(len(library), library.slots, vectors)
        seeds = stream(seed, "builder").integers(2**31, size=settings.networks).tolist()
        return cls(
            library, settings, Vocabulary(), [Scorer.blank(settings, shape, s) for s in seeds]
        )

    @cached_property
    def symmetry(self) -> Symmetry:
        """It needs no laws, since it sees which programs have the same value."""
        return Symmetry.found(self.library, [])

    def frozen(self) -> "Builder":
        return replace(self, scorers=[scorer.frozen() for scorer in self.scorers])

    def with_library(self, library: Library) -> "Builder":
        return replace(self, library=library)

    def is_rejected(self, question: str, program: Program) -> bool:
        return program in self.advice.rejected(question)

    def unknown_words(self, question: str) -> list[str]:
        """Questions are full of names that it has not seen, and need not have."""
        return []

    def forests(self, asked: Sequence[Asked]) -> Iterator[Forest]:
        """Yield an empty forest for each question, with the networks' scores."""
        networks = [scorer.network("cpu") for scorer in self.scorers]
        values = {id(item): Values(self.library, item, self.vocabulary.traits) for _, item in asked}
        for start in range(0, len(asked), _BATCH):
            part = asked[start : start + _BATCH]
            sentences = [self.vocabulary.sentence(own, self.settings) for own, _ in part]
            for (own, item), scores in zip(part, mean_scores(networks, sentences), strict=True):
                yield Forest(own, scores, values[id(item)])

    def allowed(self, forest: Forest, roots: Integers) -> Integers:
        """Leave out the programs that a user has rejected."""
        if not (rejected := self.advice.rejected(forest.question)):
            return roots
        return roots[[forest.program(root) not in rejected for root in roots.tolist()]]

    def choose(self, asked: Sequence[Asked], workers: Parallel) -> list[tuple[Program, float]]:
        """Return the likeliest program for each likeliest answer, and that answer's probability."""
        return workers.map(
            self.frozen()._choose, asked, lambda one: len(one[0].words), chunk=chunk_of(asked)
        )

    def trained(
        self,
        contrasts: Sequence[tuple[Reading, Derivations]],
        seed: int,
        workers: Parallel,
        device: str,
    ) -> "Builder":
        """Train the networks side by side, each on the contrasts in an order of its own."""
        light = replace(self, scorers=[])
        jobs = [
            partial(light._train, scorer, contrasts, stream(seed, "order", at), device)
            for at, scorer in enumerate(self.scorers)
        ]
        return replace(self, scorers=workers.run(jobs, device))

    def to_arrays(self) -> Arrays:
        notes = json.dumps(vars(self.vocabulary)).encode()
        arrays: Arrays = {"vocabulary": np.frombuffer(notes, np.uint8)}
        for at, scorer in enumerate(self.scorers):
            arrays |= prefixed(f"scorer/{at}/", scorer.to_arrays())
        return arrays

    def with_arrays(self, arrays: Arrays) -> "Builder":
        """With no arrays, as before the first round, return it as it is."""
        if not arrays:
            return self
        own = enumerate(self.scorers)
        scorers = [scorer.with_arrays(under(f"scorer/{at}/", arrays)) for at, scorer in own]
        vocabulary = Vocabulary(**json.loads(arrays["vocabulary"].tobytes()))
        return replace(self, vocabulary=vocabulary, scorers=scorers)

    def inheriting(self, old: "Builder") -> "Builder":
        """Take over what `old` knows of words, and of each module with the same name in both."""
        places = {name: at for at, name in enumerate(old.library.names)}
        shared = {at: places[n] for at, n in enumerate(self.library.names) if n in places}
        pairs = zip(self.scorers, old.scorers, strict=True)
        scorers = [new.inheriting(own, shared) for new, own in pairs]
        return replace(self, vocabulary=old.vocabulary, scorers=scorers)

    def _choose(self, asked: Sequence[Asked]) -> list[tuple[Program, float]]:
        chosen: list[tuple[Program, float]] = []
        for forest in self.forests(asked):
            if len(roots := self.allowed(forest, build(forest, self.settings).roots)):
                root, confidence = vote(forest, roots)
                chosen.append((forest.program(root), confidence))
            else:
                chosen.append(((), 0.0))
        return chosen

    def _train(
        self,
        scorer: Scorer,
        contrasts: Sequence[tuple[Reading, Derivations]],
        rng: np.random.Generator,
        device: str,
    ) -> Scorer:
        luck = luck_among([own for _, own in contrasts])

        def batches() -> Iterator[list[Any]]:
            for batch in _batches([len(own.words) for own, _ in contrasts], self.settings, rng):
                yield [
                    (
                        self.vocabulary.sentence(reading, self.settings),
                        partial(add_gradient, reading.heads(self.library), derivations, luck),
                    )
                    for reading, derivations in map(contrasts.__getitem__, batch)
                ]

        return scorer.trained(batches(), int(rng.integers(2**31)), device)


def chunk_of(questions: Sized) -> int:
    """Each chunk is sent the networks, so there are few. Their number depends on no worker."""
    return min(max(len(questions) // _CHUNKS + 1, _SMALLEST_CHUNK), _LARGEST_CHUNK)


def _batches(
    lengths: Sequence[int], settings: BuilderSettings, rng: np.random.Generator
) -> Iterator[list[int]]:
    """Few questions make smaller batches, so that a round still has some steps."""
    size = int(np.clip(len(lengths) // settings.steps, 4, settings.batch))
    for _ in range(settings.passes):
        order = np.argsort(lengths + 8 * rng.random(len(lengths))).tolist()  # To save on padding.
        for start in rng.permutation(range(0, len(order), size)).tolist():
            yield order[start : start + size]
