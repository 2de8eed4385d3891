"""Use a run that has learned question programs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith._run import PathLike, Run
from progsmith.common.errors import InputError, suggest
from progsmith.common.settings import configure
from progsmith.languages.answers import Spelling
from progsmith.languages.dataset import read_labelled
from progsmith.languages.language import Data, Language
from progsmith.languages.library import Library, Step
from progsmith.languages.module import Undefined
from progsmith.languages.questions import Example, clean_question, input_name
from progsmith.languages.registry import language_of, question_language, require_data
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store import views
from progsmith.tasks.budget import Budget
from progsmith.tasks.outcome import Outcome, count_right

if TYPE_CHECKING:
    from progsmith.search.questions.prior import Prior

_EXAMPLES_WORTH_WORKERS = 2000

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


class QuestionRun(Run):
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
        question = clean_question(question)
        inputs = {} if input is None else self._language.read_inputs(Path(input))
        chosen = self._choose(inputs, input, name)
        only = {chosen: inputs[chosen]} if inputs else {}
        [outcome] = self._answer(Data([Example(question, chosen, None, "")], only, Path(), Path()))
        if not inputs:
            return {"question": question, "program": outcome.program}
        row = self._prediction(outcome)
        steps = self._library.trace(self._library.parse(outcome.program), inputs[chosen])
        return {
            "question": question,
            "input": chosen,
            "answer": row.pop("prediction"),
            **row,
            "steps": self._described(steps, inputs[chosen]),
        }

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
        with views.connect([self._stored]) as connection:
            [standing] = views.select(connection, _STANDING)
            return standing | {"programs": views.select(connection, _PROGRAMS.format(limit=limit))}

    def _answer(self, data: Data) -> list[Outcome]:
        from progsmith.models.devices import choose_device
        from progsmith.tasks.answers import answer_examples
        from progsmith.tasks.workers import Workers

        graders = self._language.graders(self._stored.spec["schema"], data.inputs)
        count = None if len(data.examples) > _EXAMPLES_WORTH_WORKERS else 0
        with Workers(count, Budget()) as workers:
            return answer_examples(data, graders, self._prior, workers, choose_device(self._device))

    def _prediction(self, outcome: Outcome) -> dict[str, Any]:
        if outcome.reason is not None:
            return {"prediction": None, "program": outcome.program, "reason": outcome.reason}
        spelling = Spelling(**self._stored.spec["spelling"])
        return {"prediction": spelling.spell(outcome.value), "program": outcome.program}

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
        from progsmith.store.question_models import library_of

        return library_of(self._stored)

    @cached_property
    def _prior(self) -> "Prior":
        from progsmith.store.question_models import prior_from_arrays

        settings = configure(QuestionSettings(), self._stored.spec["settings"])
        return prior_from_arrays(self._stored.weights(), self._library, settings)
