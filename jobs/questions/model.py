"""What a question run has learned, loaded from the store and ready to answer."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, suggest, warn
from progsmith.common.words import wording
from progsmith.data.questions import Example, clean_question
from progsmith.jobs.questions.binding import prepared
from progsmith.jobs.questions.checks import WARNINGS_SHOWN, question_warnings
from progsmith.jobs.questions.languages import language_of, library_of
from progsmith.jobs.questions.reading import reading_on
from progsmith.jobs.questions.settings import stored_settings
from progsmith.jobs.questions.stored_advice import read_advice
from progsmith.jobs.questions.stored_data import fit_rows, triplet_rows
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.custom.watchdog import Watchdog
from progsmith.languages.dataset import Data
from progsmith.languages.inputs import Inputs
from progsmith.languages.library import Library, Step
from progsmith.languages.program import Program
from progsmith.languages.template_examples import pose
from progsmith.languages.templates import template_and_kind, templates_in
from progsmith.models.devices import choose_device
from progsmith.search.questions.answerer import Answerer, Learned, Outcome
from progsmith.search.questions.beginning import stored_prior
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.idle import spell_bans
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.recall import Solved
from progsmith.search.questions.saving import calibrations_from_arrays
from progsmith.store.runs import StoredRun
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers

# Below these, starting the workers would take longer than the work.
_MANY_EXAMPLES, _MANY_TO_ENCODE, _MANY_TO_READ = 2000, 300, 20


class Model:
    def __init__(self, run: StoredRun, device: str) -> None:
        self._run, self._device = run, device
        self.language = language_of(run)
        self.has_templates = self.language._has_templates
        self.settings = stored_settings(self.language, run.spec)
        self.watchdog = Watchdog(self.settings.modules.timeout)
        self._last_read: tuple[object, Inputs] = None, Inputs({}, Path())

    @property
    def library(self) -> Library:
        return self.answerer.prior.library

    @cached_property
    def triplets(self) -> list[dict[str, Any]]:
        return triplet_rows(self._run)

    @cached_property
    def answerer(self) -> Answerer:
        arrays = self._run.weights()
        prior = stored_prior(library_of(self._run), self.settings, arrays)
        # New inputs may lack what some module needs, which only matters if its program is chosen.
        library = prior.library.replacing(module.forgiving() for module in prior.library.modules)
        prior = replace(prior.with_library(library), advice=read_advice(self._run, library))
        if self.has_templates:
            return Answerer(prior, self._learned(prior))
        solved = self._solved(library) if self.settings.fits.recall else Solved()
        return Answerer(prior, None, solved, calibrations_from_arrays(arrays))

    def inputs_in(self, file: Path) -> Inputs:
        """The last file is kept until it changes, as many questions are often about one."""
        status = file.stat() if file.is_file() else None
        version = status and (file.absolute(), status.st_mtime_ns, status.st_size)
        if version is None or version != self._last_read[0]:
            self._last_read = version, self.language.read_inputs(file)
        return self._last_read[1]

    def answer(self, data: Data) -> tuple[Data, list[Outcome]]:
        """Return the examples as they were posed, and what came of each."""
        schema, settings = self._run.spec["schema"], self.settings
        encodes = settings.predictor.encoder or settings.builder.enabled
        is_large = len(data.examples) > (_MANY_TO_ENCODE if encodes else _MANY_EXAMPLES)
        is_large |= self.has_templates and len(data.inputs) > _MANY_TO_READ
        # Templates are answered without the predictor, so they may need no device.
        needs_device = not self.has_templates or self.library.has_networks
        device = choose_device(self._device) if needs_device else "cpu"
        warn(question_warnings(self.language, data)[:WARNINGS_SHOWN])
        with Workers(None if is_large else 0, Budget()) as workers:
            workers.guard = self.watchdog
            if self.has_templates:
                known = templates_in(row["question"] for row in self.triplets)
                data = pose(
                    self.language, data, schema, known, reading_on(workers, self._run.store)
                )
            else:
                data = data.with_excerpts(self.language) if settings.builder.enabled else data
                data = prepared(data, self.library, settings, None, workers, device)
            fast = self.language.fast_grader(schema, data.inputs)
            with self.watchdog.naming(data.inputs):
                return data, self.answerer.answer(data, fast, workers, device)

    def steps(self, program: Program, item: Any) -> list[Step]:
        return [replace(s, value=unwrapped(s.value)) for s in self.library.trace(program, item)]

    def template_and_kind(self, posed: Example) -> tuple[str, str]:
        return template_and_kind(posed.question) if self.has_templates else (posed.question, "")

    def triplet_text(self, question: str) -> str:
        """Return the text under which the run keeps a pin or a rejection for this question."""
        if not self.has_templates:
            return self.language._split(clean_question(question))[0]
        known = {wording(row["question"]): str(row["question"]) for row in self.triplets}
        if (key := wording(question)) not in known:
            hint = suggest(question, known.values())
            raise InputError(f"Name the question as `show` does, with its kind of input. {hint}")
        return known[key]

    def known_program(self, question: str) -> str | None:
        """Return its pin, or else the one program that it was Solved by and that is allowed."""
        advice, key = self.answerer.prior.advice, wording(question)
        if pin := advice.pinned(question):
            return self.library.format(pin)
        asked = (
            row for row in self.triplets if row["accuracy"] and wording(row["question"]) == key
        )
        found = {row["program"] for row in asked}
        found -= {*map(self.library.format, advice.rejected(question))}
        return found.pop() if len(found) == 1 else None

    def unknown_words(self, question: str) -> list[str]:
        return [] if self.has_templates else self.answerer.prior.unknown_words(question)

    def laws_and_bans(self) -> dict[str, Any]:
        if isinstance(prior := self.answerer.prior, Builder):
            return {"laws": [], "bans": []}
        return {
            "laws": [{"law": law} for law in prior.symmetry.spell_laws(prior.library.names)],
            "bans": [{"ban": ban} for ban in spell_bans(prior.library, prior.lexicon.allowed)],
        }

    def _solved(self, library: Library) -> Solved:
        solved = (
            (
                row["question"],
                row["input"] if library.bound else None,
                [*zip(row["programs"], row["weights"], strict=True)],
            )
            for row in fit_rows(self._run)
        )
        return Solved.of(solved, library.parse_trusted)

    def _learned(self, prior: Prior | Builder) -> dict[str, Learned]:
        learned = {}
        for row in self.triplets:
            question, examples = row["question"], row["examples"]
            program = prior.library.parse(row["program"]) if row["accuracy"] else None
            if pin := prior.advice.pinned(question):
                learned[question] = Learned(pin, examples)
            elif program and program not in prior.advice.rejected(question):
                learned[question] = Learned(program, examples, row["accuracy"])
        return learned
