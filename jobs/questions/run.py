"""Use a run that has learned question programs."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError, suggest
from progsmith.common.files import require_data
from progsmith.common.settings import configure, setting
from progsmith.data.answers import Spelling
from progsmith.data.questions import Example, clean_question, input_name
from progsmith.jobs.questions.advising import legal_program, split_question
from progsmith.jobs.questions.languages import language_of, question_language
from progsmith.jobs.run import PathLike, Run
from progsmith.languages.dataset import read_labelled
from progsmith.languages.language import Data, Language
from progsmith.languages.library import Library, Step
from progsmith.languages.module import Undefined
from progsmith.search.questions.advice import FORGET
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store import views
from progsmith.store.writer import open_writer
from progsmith.tasks.budget import Budget
from progsmith.tasks.outcome import Outcome, count_right

if TYPE_CHECKING:
    from progsmith.search.questions.prior import Prior

_EXAMPLES_WORTH_WORKERS = 2000
_EXAMPLES_WORTH_ENCODERS = 300
_SURE = 0.5

_STANDING = """
    SELECT (SELECT count(*) FROM rounds) AS rounds,
           (SELECT coalesce(sum(seconds), 0) FROM rounds) AS seconds,
           count(*) FILTER (pool = 'unmet') AS unmet,
           count(*) FILTER (pool = 'unsolved') AS unsolved,
           count(*) FILTER (pool = 'solved') AS solved,
           (SELECT arg_max(validation, round) FROM rounds) AS validation
    FROM questions
"""
_PROGRAMS = """
    SELECT question, program, accuracy FROM questions WHERE pool = 'solved'
    ORDER BY round DESC, question_id LIMIT {limit:d}
"""


@dataclass(frozen=True)
class _Answering:
    min_confidence: float = setting(0.0, "Withhold an answer that is less sure.", 0, 1)


class QuestionRun(Run):
    _answering = _Answering()

    def ask(
        self,
        question: str,
        input: PathLike | None = None,
        *,
        name: str | int | None = None,
        picture: PathLike | None = None,
    ) -> dict[str, Any]:
        if picture is not None:
            raise InputError(
                f"The inputs of run '{self.name}' are not pictures, so none can be marked."
            )
        text, inputs = split_question(self._language, question)
        reply: dict[str, Any] = {"question": clean_question(question)}
        if input is not None:
            inputs = self._language.read_inputs(Path(input))
            reply["input"] = self._choose(inputs, input, name)
        chosen = reply.get("input") or self._choose(inputs, input, name)
        only = {chosen: inputs[chosen]} if inputs else {}
        [outcome] = self._answer(Data([Example(text, chosen, None, "")], only, Path(), Path()))
        if not inputs:
            return reply | {"program": outcome.program} | self._sureness(outcome, text)
        row, library = self._prediction(outcome), self._prior.library
        steps = library.trace(library.parse(outcome.program), inputs[chosen])
        reply |= {"answer": row.pop("prediction"), **row, **self._sureness(outcome, text)}
        return reply | {"steps": self._described(steps, inputs[chosen])}

    def using(self, settings: Mapping[str, Any]) -> Run:
        super().using({k: v for k, v in settings.items() if k != "min_confidence"})
        run = copy.copy(self)
        run._answering = configure(self._answering, settings)
        return run

    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        require_data(Path(data))
        examples = self._language.read(Path(data), need_answers=False, split="val")
        return [self._prediction(outcome) for outcome in self._answer(examples)]

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        require_data(Path(data))
        labelled = read_labelled(self._language, Path(data), split="val")
        outcomes = self._answer(labelled)
        return self._score(outcomes, count_right(outcomes, labelled.examples))

    def _choose(
        self, inputs: Mapping[str, Any], file: PathLike | None, name: str | int | None
    ) -> str:
        chosen = next(iter(inputs), "") if name is None else input_name(name)
        if name is not None and chosen not in inputs:
            raise InputError(f"{file or '--input'}: no input '{name}'. {suggest(chosen, inputs)}")
        return chosen

    def _score(self, outcomes: Sequence[Outcome], right: int) -> dict[str, Any]:
        return {
            "run": self.name,
            "accuracy": right / len(outcomes),
            "examples": len(outcomes),
            "correct": right,
            "unanswered": sum(outcome.reason is not None for outcome in outcomes),
        }

    def _summary(self, limit: int) -> dict[str, Any]:
        with views.connect(self._stored.store, [self._stored]) as connection:
            [standing] = views.select(connection, _STANDING)
            return standing | {"programs": views.select(connection, _PROGRAMS.format(limit=limit))}

    def _advise(self, verdict: str, question: str, program: str | None) -> dict[str, Any]:
        from progsmith.jobs.questions.stored_advice import add_advice

        text = self._advised_question(question)
        if verdict != FORGET:
            written = self._program_of(question) if program is None else program
            legal = legal_program(written, self._library, self._settings.graph.max_size)
            program = self._library.format(legal)
        with open_writer(self._stored) as writer:
            add_advice(writer, verdict, text, program)
        for stale in "_prior", "_answerer":
            vars(self).pop(stale, None)
        said = {"run": self.name, "question": text, verdict: program or "its pin and rejections"}
        return said | {"program": self._program_of(question)}

    def _advised_question(self, question: str) -> str:
        return split_question(self._language, question)[0]

    def _program_of(self, question: str) -> str | None:
        return str(self.ask(question)["program"])

    def _answer(self, data: Data) -> list[Outcome]:
        return list(map(self._withheld, self._outcomes_of(data)))

    def _outcomes_of(self, data: Data) -> list[Outcome]:
        from progsmith.models.devices import choose_device
        from progsmith.tasks.answers import answer_examples
        from progsmith.tasks.encoding import with_vectors
        from progsmith.tasks.workers import Workers

        graders = self._language.graders(self._stored.spec["schema"], data.inputs)
        encoder, device = self._settings.predictor.encoder, choose_device(self._device)
        worth_workers = _EXAMPLES_WORTH_ENCODERS if encoder else _EXAMPLES_WORTH_WORKERS
        with Workers(None if len(data.examples) > worth_workers else 0, Budget()) as workers:
            data = with_vectors(data, encoder, None, workers, device)
            return answer_examples(data, graders, self._prior, workers, device)

    def _withheld(self, outcome: Outcome) -> Outcome:
        least = self._answering.min_confidence
        if outcome.reason is None and outcome.confidence < least:
            return replace(outcome, reason=f"not known: the confidence is below {least:g}")
        return outcome

    def _prediction(self, outcome: Outcome) -> dict[str, Any]:
        row = {"prediction": None, "program": outcome.program, "confidence": 0.0}
        if outcome.value is not None:
            row["confidence"] = round(outcome.confidence, 6)
        if outcome.reason is not None:
            return row | {"reason": outcome.reason}
        return row | {"prediction": Spelling(**self._stored.spec["spelling"]).spell(outcome.value)}

    def _sureness(self, outcome: Outcome, question: str | None = None) -> dict[str, Any]:
        least = self._answering.min_confidence or _SURE
        found = {"confidence": round(outcome.confidence, 6), "sure": outcome.confidence >= least}
        unknown = self._prior.predictor.unknown_words(question) if question else []
        return found | ({"unknown_words": unknown} if unknown else {})

    def _described(self, steps: Sequence[Step], item: Any) -> list[Mapping[str, Any]]:
        return [
            {
                "step": number,
                "module": step.module.name,
                "arguments": [argument + 1 for argument in step.arguments],
                "value": f"fails: {step.value}"
                if isinstance(step.value, Undefined)
                else self._language.describe(step.value, step.module.gives, item),
            }
            for number, step in enumerate(steps, 1)
        ]

    @cached_property
    def _language(self) -> Language:
        return question_language(language_of(self.name, self._stored.spec))

    @cached_property
    def _library(self) -> Library:
        from progsmith.jobs.questions.stored_models import library_of

        return library_of(self._stored)

    @cached_property
    def _prior(self) -> "Prior":
        from progsmith.jobs.questions.stored_advice import read_advice
        from progsmith.jobs.questions.stored_models import prior_from_arrays

        prior = prior_from_arrays(self._stored.weights(), self._library, self._settings)
        return replace(prior, advice=read_advice(self._stored, self._library))

    @cached_property
    def _settings(self) -> QuestionSettings:
        return configure(QuestionSettings(), self._stored.spec["settings"])
