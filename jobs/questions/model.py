"""What a question run has learned, loaded from the store and ready to answer."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from progsmith.common.arrays import under
from progsmith.common.errors import InputError, suggest, warn
from progsmith.common.words import MAX_WORDS, tokens, wording
from progsmith.data.answers import normalise
from progsmith.data.databases.places import as_place, version_of
from progsmith.data.questions import clean_question, too_long
from progsmith.jobs.questions.advising import legal_program
from progsmith.jobs.questions.best_round import answering_weights
from progsmith.jobs.questions.checks import WARNINGS_SHOWN, question_warnings
from progsmith.jobs.questions.languages import engine_of, language_of
from progsmith.jobs.questions.preparing import file_reader, queries_of, word_vectors
from progsmith.jobs.questions.stored import learned_rows
from progsmith.languages.custom.watchdog import Watchdog
from progsmith.languages.dataset import Data
from progsmith.languages.inputs import Inputs
from progsmith.languages.program import Program
from progsmith.languages.template_examples import as_templates
from progsmith.languages.templates import templates_in
from progsmith.models.encoder import Encoder, Vectors
from progsmith.models.weights import NUMPY
from progsmith.search.questions.answering.answerer import Answerer, Learned
from progsmith.search.questions.answering.calibration import CALIBRATIONS
from progsmith.search.questions.answering.turns import Earlier
from progsmith.search.questions.answering.voting import Outcome, Query
from progsmith.store.runs import StoredRun
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers

# Below these, starting the workers would take longer than the work.
_MANY_EXAMPLES, _MANY_TO_ENCODE, _MANY_TO_READ = 2000, 300, 20
_MOST_IF_DOUBTED = 0.4
_MOST_TEXTS_KEPT = 20_000


class Model:
    def __init__(self, run: StoredRun, device: str) -> None:
        self._run, self._device = run, device
        self.language, arrays = language_of(run), answering_weights(run.weights())
        engine = engine_of(run, arrays, Workers(0, Budget()))
        self._calibrations = under(CALIBRATIONS, arrays)
        # New inputs may lack what some module needs, which only matters if its program is chosen.
        self.library = engine.library.replacing(m.forgiving() for m in engine.library.modules)
        self.engine = replace(engine, library=self.library)
        self._last_read: tuple[object, Inputs] = None, Inputs({}, Path())
        self._vectors: dict[str, Vectors] = {}

    @cached_property
    def answerer(self) -> Answerer:
        learned = [Learned(**row) for row in learned_rows(self._run, self.engine.has_templates)]
        return Answerer(self.engine, learned, self._calibrations)

    def inputs_in(self, input: Any) -> Inputs:
        """The last input is kept until it changes, as many questions are often about one."""
        where = as_place(input)
        version = version_of(where)
        if version is None or version != self._last_read[0]:
            self._last_read = version, self.language.read_inputs(where)
        return self._last_read[1]

    def answer(
        self, data: Data, taught: Program = (), earlier: Earlier | None = None
    ) -> list[tuple[Query, Outcome]]:
        """Return each example as a query, and what came of it."""
        with self._asking(data) as (queries, workers, device):
            queries = [query._replace(taught=taught, earlier=earlier) for query in queries]
            answered = zip(queries, self.answerer.answer(queries, workers, device), strict=True)
            return [(query, self._doubted(query, outcome)) for query, outcome in answered]

    def following(self, data: Data, program: Program) -> tuple[Data, Earlier]:
        """Put the sentence of the program before in front of the one example's question."""
        [example] = data.examples
        reading = self.library.reading(program, data.inputs[example.input])
        if (words := len(tokens(reading))) + len(tokens(example.question)) > MAX_WORDS:
            raise InputError(f"With the question before, this has over {MAX_WORDS} words.")
        # After a full stop, "2024-12. April" would be taken for a date.
        whole = replace(example, question=f"{reading.removesuffix('.')}; {example.question}")
        earlier = Earlier(program, words, self.turn_odds(example.question))
        return replace(data, examples=[whole]), earlier

    def turn_odds(self, question: str) -> Mapping[str, float]:
        vectors = partial(self._word_vectors, Workers(0, Budget()), NUMPY)
        return self.engine.turn_odds(question, vectors)

    def legal(self, written: Any) -> Program:
        return legal_program(written, self.library, self.engine.settings.graph.max_size)

    def fitting(self, data: Data, answer: Any) -> Program | None:
        """Search for a program that gives this answer to the one example."""
        with self._asking(data) as ([query], _, device):
            return self.engine.fitting(query, normalise(answer), device)

    @contextlib.contextmanager
    def _asking(self, data: Data) -> Iterator[tuple[list[Query], Workers, str]]:
        language, engine, schema = self.language, self.engine, self._run.spec["schema"]
        is_slow = engine.encoder or engine.needs_input
        is_large = len(data.examples) > (_MANY_TO_ENCODE if is_slow else _MANY_EXAMPLES)
        is_large |= engine.has_templates and len(data.inputs) > _MANY_TO_READ
        warn(question_warnings(language, data)[:WARNINGS_SHOWN])
        with Workers(None if is_large else 0, Budget()) as workers:
            device = self._device_for(workers)
            workers.guard = watchdog = Watchdog(engine.settings.modules.timeout)
            if engine.has_templates:
                known = templates_in(triplet.question for triplet in self.answerer.learned)
                read_files = file_reader(workers, self._run.store)
                data = as_templates(language, data, schema, known, read_files)
            vectors = partial(self._word_vectors, workers, device)
            queries = queries_of(data, language, schema, engine, vectors, workers)
            queries = [
                q if q.fault else q._replace(item=language.original(q.item)) for q in queries
            ]
            with watchdog.naming(data.inputs):
                yield queries, workers, device

    def _device_for(self, workers: Workers) -> str:
        if self.engine.answers_in_numpy and not workers.count and self._device in ("auto", "cpu"):
            return NUMPY
        # Templates are answered without the predictor, so they may need no device.
        needs_device = not self.engine.has_templates or self.library.has_networks
        return workers.choose_device(self._device) if needs_device else "cpu"

    def _word_vectors(
        self, workers: Workers, device: str, encoder: Encoder, texts: Iterable[str]
    ) -> Mapping[str, Vectors]:
        """The next question is likely to have many of the same names and words."""
        if workers.count:
            return word_vectors(workers, None, device, encoder, texts)
        if len(self._vectors) > _MOST_TEXTS_KEPT:
            self._vectors = {}
        new = {*texts} - self._vectors.keys()
        self._vectors |= word_vectors(workers, None, device, encoder, new)
        return self._vectors

    def explained(self, program: Program, item: Any) -> Mapping[str, Any]:
        """The program has to be run again, so only a language that has the hook is asked."""
        explain = self.language._own_hook("explain")
        return explain(self.library.plain_trace(program, item), item) if explain else {}

    def _doubted(self, query: Query, outcome: Outcome) -> Outcome:
        doubt = next(too_long([query.example]), "").removeprefix(f"{query.example.place}: ")
        if outcome.reason is None and self.language._own_hook("doubt"):
            steps = self.library.plain_trace(outcome.program, query.item)
            doubt = doubt or self.language.doubt(steps, query.item) or ""
        confidence = min(outcome.confidence, _MOST_IF_DOUBTED)
        return replace(outcome, doubt=doubt, confidence=confidence) if doubt else outcome

    def triplet_text(self, question: str) -> str:
        """Return the text under which the run keeps a pin or a rejection for this question."""
        if not self.engine.has_templates:
            return self.language._split(clean_question(question))[0]
        known = {wording(triplet.question): triplet.question for triplet in self.answerer.learned}
        if (key := wording(question)) not in known:
            hint = suggest(question, known.values())
            raise InputError(f"Name the question as `show` does, with its kind of input. {hint}")
        return known[key]

    def known_program(self, question: str) -> str | None:
        """Return its pin, or else the one program that its tries ended with and that is allowed."""
        advice, key = self.engine.advice, wording(question)
        if pin := advice.pinned(question):
            return self.library.format(pin)
        found = {t.program for t in self.answerer.learned if wording(t.question) == key}
        found -= {None, *map(self.library.format, advice.rejected(question))}
        return found.pop() if len(found) == 1 else None
