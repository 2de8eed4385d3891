"""The engine that builds programs: what it has learned, its rounds, and how it answers."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.common.parallel import Parallel
from progsmith.common.seeds import stream
from progsmith.data.answers import Answer
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library
from progsmith.languages.program import Program
from progsmith.models.encoder import Encoder, WordVectors
from progsmith.models.pairs import Lesson
from progsmith.models.reranker import Reranker
from progsmith.models.scorer import Scorer, averaged
from progsmith.models.scores import AXES, Batch, Shape
from progsmith.search.questions.answering.turns import TURNS, turn_odds
from progsmith.search.questions.answering.voting import Outcome, Query
from progsmith.search.questions.engines.builder.answering import likeliest_answers, trimmed
from progsmith.search.questions.engines.builder.attempt import Trial, Try
from progsmith.search.questions.engines.builder.beam import build
from progsmith.search.questions.engines.builder.bound_question import (
    BoundQuestion,
    Vocabulary,
    bind_all,
    first_places,
)
from progsmith.search.questions.engines.builder.contrast import Derivations, add_gradient, floor_of
from progsmith.search.questions.engines.builder.following import following, leaning, mutants
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.engines.builder.reranking import Candidate, candidates_of, reranked
from progsmith.search.questions.engines.builder.rewording import Rewording, vocabulary_of
from progsmith.search.questions.engines.builder.values import Values
from progsmith.search.questions.engines.engine import Engine, StoredGraphs, transferred
from progsmith.search.questions.loop.progress import TRUSTED, Attempt, Progress
from progsmith.search.questions.loop.setup import Setup
from progsmith.search.questions.settings import QuestionSettings

_EARLY_TRIES = 6000  # After so many, the time of a second pass is better spent on new tries.
_CHUNKS, _SMALLEST_CHUNK, _LARGEST_CHUNK = 32, 24, 128
_SMALLEST_BATCH, _BATCH, _STEPS_IN_A_SMALL_ROUND = 4, 32, 12
_DRAWS_PER_STEP_AVERAGED, _FEWEST_STEPS_AVERAGED = 20, 50
_SHORTER_IN_REVIEW = 4
_CANDIDATES, _STEPS_WHEN_TOLD = 4, 100
_FEWEST_FITS_TO_RERANK, _LESSONS_IN_A_STEP = 1000, 8

Asked = tuple[BoundQuestion, Any]
"""A question, and the input that it is about."""


@dataclass(frozen=True, kw_only=True)
class Builder(Engine):
    needs_input = answers_in_numpy = True

    scorers: Sequence[Scorer]
    reranker: Reranker = field(default_factory=Reranker)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    reworded: Mapping[int, BoundQuestion] = field(default_factory=dict)
    """Some triplets' questions in other words. They take every other try."""
    turns: Arrays = field(default_factory=dict)
    """What tells a follow-up from a new question. Only the built-in run was taught that."""

    @classmethod
    def blank(
        cls, library: Library, settings: QuestionSettings, items: Sequence[Any], seed: int
    ) -> Self:
        builder = cls(library=library, settings=settings, scorers=[])
        vectors = builder.encoder.vector_size() if builder.encoder else 1
        shape = Shape(len(library), library.slots, vectors)
        seeds = stream(seed, "builder").integers(2**31, size=settings.builder.networks).tolist()
        return replace(builder, scorers=[Scorer.blank(shape, seed) for seed in seeds])

    @classmethod
    def from_arrays(cls, library: Library, settings: QuestionSettings, arrays: Arrays) -> Self:
        scorers: list[Scorer] = []
        while stored := under(f"scorer/{len(scorers)}/", arrays):
            scorers.append(Scorer.from_arrays(stored))
        vocabulary = Vocabulary(**json.loads(arrays["vocabulary"].tobytes()))
        builder = cls(library=library, settings=settings, scorers=scorers, vocabulary=vocabulary)
        builder = replace(builder, turns=under(TURNS, arrays))
        if stored := under("reranker/", arrays):
            return replace(builder, reranker=Reranker.from_arrays(stored))
        return builder

    def to_arrays(self) -> Arrays:
        notes = json.dumps(vars(self.vocabulary)).encode()
        arrays: Arrays = {"vocabulary": np.frombuffer(notes, np.uint8)}
        arrays |= prefixed(TURNS, self.turns)
        for at, scorer in enumerate(self.scorers):
            arrays |= prefixed(f"scorer/{at}/", scorer.to_arrays())
        return arrays | prefixed("reranker/", self.reranker.to_arrays() if self._reranks else {})

    def inheriting(self, old: Self) -> Self:
        library, scorers = self.library, []
        for seed, scorer in enumerate(old.scorers):
            shape = Shape.of(scorer.weights)._replace(modules=len(library), slots=library.slots)
            blank = Scorer.blank(shape, seed).weights
            weights = transferred(blank, scorer.weights, AXES, library, old.library)
            scorers.append(Scorer(weights=weights, latest=weights, steps=scorer.steps))
        taken = replace(self, vocabulary=old.vocabulary, turns=old.turns)
        return replace(taken, scorers=scorers, reranker=old.reranker.frozen())

    def frozen(self) -> Self:
        """Return it without what only learning needs, which is most of what it would send."""
        scorers = [scorer.frozen() for scorer in self.scorers]
        return replace(self, embeddings={}, reworded={}, scorers=scorers, reranker=Reranker())

    @property
    def encoder(self) -> Encoder | None:
        name = self.settings.builder.encoder
        return Encoder(name, "builder.encoder", is_rough=True) if name else None

    def encode(
        self, asked: Sequence[tuple[str, Any]], vectors: WordVectors, workers: Parallel
    ) -> list[BoundQuestion]:
        questions = bind_all(self.library, asked, workers)
        if not self.encoder:
            return [question.likeliest() for question in questions]
        names = {text for question in questions for pair in question.texts for text in pair if text}
        names |= {word for question in questions for word in question.words_to_compare()}
        found = vectors(self.encoder, [*names, *(question.text for question in questions)])
        means = {name: found[name].mean(0, np.float32).astype(np.float16) for name in names}
        return [question.with_vectors(found[question.text], means) for question in questions]

    def with_questions(self, setup: Setup, vectors: WordVectors) -> Self:
        """The questions carry their words' vectors, so none needs to be embedded or stored."""
        compared = setup.questions if self.encoder and self.settings.neighbour.enabled else []
        gists = {at: question.gist() for at, question in enumerate(compared)}
        vocabulary = self.vocabulary.with_questions(setup.questions)
        reworded = self._reworded(setup, vectors)
        return replace(self, vocabulary=vocabulary, embeddings=gists, reworded=reworded)

    def _reworded(self, setup: Setup, vectors: WordVectors) -> dict[int, BoundQuestion]:
        most, questions = self.settings.builder.reworded, setup.questions
        if not (most and self.encoder and (words := vocabulary_of(questions))):
            return {}
        found = vectors(self.encoder, words)
        rewording, asked = Rewording(words, {word: found[word][0] for word in words}), {}
        for at in stream(setup.seed, "reworded").permutation(len(questions))[:most].tolist():
            if text := rewording.of(questions[at], stream(setup.seed, "reworded", at)):
                asked[at] = text, setup.excerpts.get(at, setup.inputs[setup.triplets[at].inputs[0]])
        return dict(zip(asked, self.encode([*asked.values()], vectors, setup.workers), strict=True))

    def trials(
        self, setup: Setup, progress: Progress, batch: Sequence[int], graphs: StoredGraphs
    ) -> tuple[Self, list[Trial]]:
        """No stored graph goes on, since the score has moved, and so has the beam."""
        trusted = {at: fits for at, fits in progress.fits.items() if fits[0][1] > TRUSTED}
        neighbours, trials = self.neighbours(batch, trusted), []
        goes_on = self._reranks and len(setup.triplets) >= _FEWEST_FITS_TO_RERANK
        teaches = goes_on or self._is_time_to_rerank(progress)
        for at in batch:
            examples = setup.interpreter(self.library, at)
            is_review = progress.pools.tries[at] >= self.settings.pools.max_tries
            steps = self.settings.graph.steps // (_SHORTER_IN_REVIEW if is_review else 1)
            seeds = [program for program, _ in progress.fits.get(at, [])], neighbours.get(at)
            turn, excerpt = progress.round % len(examples.items), setup.excerpts.get(at)
            question = self._question(setup, at, int(progress.pools.tries[at]))
            trials.append(Trial(at, question, examples, turn, steps, *seeds, excerpt, teaches))
        return self, trials

    def search(
        self, setup: Setup, trials: Sequence[Trial], round: int
    ) -> tuple[Self, list[Attempt]]:
        search, chunk = partial(self.frozen().attempt_all, setup.seed, round), _chunk(trials)
        places = first_places(trial.item for trial in trials)
        return self, setup.workers.map(search, trials, lambda t: places[id(t.item)], chunk=chunk)

    def learn(self, setup: Setup, progress: Progress, attempts: Sequence[Attempt]) -> Self:
        """Train the networks side by side, each on the contrasts in an order of its own."""
        tries = progress.pools.tries - 1  # These have been counted.
        fitted = [(a.question_id, a.contrast) for a in attempts if a.contrast]
        contrasts = [(self._question(setup, at, int(tries[at])), found) for at, found in fitted]
        light, seed = replace(self.frozen(), scorers=[]), setup.torch_seed(progress.round)
        passes = self.settings.builder.passes if progress.pools.tries.sum() < _EARLY_TRIES else 1
        jobs: list[Callable[[], Any]] = [
            partial(light.train, scorer, contrasts, stream(seed, "order", at), setup.device, passes)
            for at, scorer in enumerate(self.scorers)
        ]
        lessons = [
            [(question.text, reading) for reading in found.readings]
            for question, found in contrasts
            if found.readings[1:]
        ]
        if lessons:  # It takes longest, so it goes first.
            jobs.insert(0, self._reranker_job(lessons, stream(seed, "lessons"), setup.device))
        traits = {trait for _, derivations in contrasts for trait in derivations.new_traits}
        scorers = setup.workers.run(jobs, setup.device)
        reranker = scorers.pop(0) if lessons else self.reranker
        vocabulary = self.vocabulary.with_traits(traits)
        return replace(self, scorers=scorers, reranker=reranker, vocabulary=vocabulary)

    def choose(self, queries: Sequence[Query], workers: Parallel, device: str) -> Iterator[Outcome]:
        asked = [
            (following(q.question, q.earlier) if q.earlier else q.question, q.excerpt)
            for q in queries
            if not q.fault
        ]
        vote, chunk = partial(self.frozen().vote, self._reranks, device), _chunk(asked)
        places = first_places(item for _, item in asked)
        lists = workers.map(vote, asked, lambda pair: places[id(pair[1])], chunk=chunk)
        if self._reranks and self.encoder:
            trust = self.settings.builder.rerank
            rerank = partial(reranked, self.reranker.frozen(), self.encoder, trust, device)
            lists = workers.map(rerank, lists, lambda _: 0, chunk=_LARGEST_CHUNK)
        chosen = iter(lists)
        for query in queries:
            if query.fault or not (found := next(chosen)):
                yield Outcome(reason=query.fault or "no program gives an answer on this input")
                continue
            best, others = found[0], tuple(other.program for other in found[1:])
            program = trimmed(best.program, self.library, query.item)
            source = "follow-up" if query.earlier else "prior"
            yield Outcome(program, best.weight, source=source, others=others, signs=best.signs)

    def turn_odds(self, text: str, vectors: WordVectors) -> Mapping[str, float]:
        if not (self.turns and self.encoder):
            return {}
        return turn_odds(self.turns, vectors(self.encoder, [text])[text])

    def fitting(self, query: Query, answer: Answer, device: str) -> Program | None:
        examples = Interpreter(self.library, [query.item], [answer])
        excerpt = query.excerpt if query.is_large else None
        trial = Trial(0, query.question, examples, 0, _STEPS_WHEN_TOLD, excerpt=excerpt)
        [attempt] = self.attempt_all(0, 0, [trial], device)
        return attempt.fits[0][0] if attempt.fits else None

    @property
    def _reranks(self) -> bool:
        return bool(self.reranker.weights and self.settings.builder.rerank and self.encoder)

    def _is_time_to_rerank(self, progress: Progress) -> bool:
        """It needs many examples, and while some are Unmet the time is better spent on them."""
        is_ready = len(progress.fits) >= _FEWEST_FITS_TO_RERANK and progress.pools.tries.all()
        is_able = self.library.in_words and self.encoder and self.settings.builder.rerank
        return bool(is_ready and is_able)

    def _reranker_job(
        self, lessons: Sequence[Lesson], rng: np.random.Generator, device: str
    ) -> Callable[[], Reranker]:
        assert self.encoder
        lengths = [max(len(" ".join(pair).split()) for pair in lesson) for lesson in lessons]
        parts = _batches(lengths, _LESSONS_IN_A_STEP, rng)
        batches = [[lessons[at] for at in part] for part in parts]
        return partial(self.reranker.trained, self.encoder, batches, device)

    def _question(self, setup: Setup, at: int, tries: int) -> BoundQuestion:
        question: BoundQuestion = setup.questions[at]
        return self.reworded.get(at, question) if tries % 2 else question

    # The jobs that the workers are sent

    def attempt_all(
        self, seed: int, round: int, trials: Sequence[Trial], device: str = "cpu"
    ) -> list[Attempt]:
        asked = [(trial.question, trial.item) for trial in trials]
        return [
            Try(trial, forest, self).run(stream(seed, "search", round, trial.question_id))
            for trial, forest in zip(trials, self._forests(asked, device), strict=True)
        ]

    def vote(self, will_rerank: bool, device: str, asked: Sequence[Asked]) -> list[list[Candidate]]:
        lists, known = [], self.vocabulary.words
        for (question, _), forest in zip(asked, self._forests(asked, device), strict=True):
            beam = build(forest, self.settings.builder, is_try=bool(question.earlier))
            roots, scores = forest.allowed(beam.roots), None
            if question.earlier:
                roots, scores = mutants(forest, beam, self.settings.graph.max_size)
            answers = likeliest_answers(forest, roots, _CANDIDATES, scores)
            reranks = will_rerank and not question.earlier
            lists.append([*candidates_of(forest, answers, known, reranks)])
        return lists

    def train(
        self,
        scorer: Scorer,
        contrasts: Sequence[tuple[BoundQuestion, Derivations]],
        rng: np.random.Generator,
        device: str,
        passes: int = 1,
    ) -> Scorer:
        settings, floor = self.settings, floor_of([derivations for _, derivations in contrasts])

        def batch_of(places: list[int]) -> Batch:
            return [
                (
                    self.vocabulary.sentence(question, settings.lexicon.name_matching),
                    partial(add_gradient, question.heads(self.library), derivations, floor),
                )
                for question, derivations in map(contrasts.__getitem__, places)
            ]

        lengths = [len(question.words) for question, _ in contrasts]
        # Few questions make smaller batches, so that a round still has some steps.
        size = int(np.clip(len(lengths) // _STEPS_IN_A_SMALL_ROUND, _SMALLEST_BATCH, _BATCH))
        batches = (batch_of(part) for _ in range(passes) for part in _batches(lengths, size, rng))
        averaging = max(settings.pools.batch // _DRAWS_PER_STEP_AVERAGED, _FEWEST_STEPS_AVERAGED)
        seed = int(rng.integers(2**31))
        return scorer.trained(batches, averaging, seed, device, settings.builder.pace)

    def _forests(self, asked: Sequence[Asked], device: str) -> Iterator[Forest]:
        """Yield an empty forest for each question, with the networks' scores."""
        mean_scores, vocabulary = averaged(self.scorers, device), self.vocabulary
        values = {id(item): Values(self.library, item, vocabulary.traits) for _, item in asked}
        matches_names = self.settings.lexicon.name_matching
        for start in range(0, len(asked), _BATCH):
            part = asked[start : start + _BATCH]
            sentences = [vocabulary.sentence(question, matches_names) for question, _ in part]
            scored = zip(part, mean_scores(sentences), strict=True)
            for (question, item), scores in scored:
                rejected = self.advice.rejected(question.text)
                if question.earlier:
                    question, scores = leaning(question, scores, self.library)
                yield Forest(question, scores, values[id(item)], rejected)


def _chunk(questions: Sized) -> int:
    """Each chunk is sent the networks, so there are few. Their number depends on no worker."""
    return min(max(len(questions) // _CHUNKS + 1, _SMALLEST_CHUNK), _LARGEST_CHUNK)


def _batches(lengths: Sequence[int], size: int, rng: np.random.Generator) -> Iterator[list[int]]:
    order = np.argsort(lengths + 8 * rng.random(len(lengths))).tolist()  # To save on padding.
    for start in rng.permutation(range(0, len(order), size)).tolist():
        yield order[start : start + size]
