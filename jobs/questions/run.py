"""Use a run that has learned question programs."""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError, suggest
from progsmith.common.files import require_data, write_text
from progsmith.common.settings import configure, setting
from progsmith.data.answers import Spelling
from progsmith.data.questions import Example, clean_question, input_name
from progsmith.jobs.questions.reliability import reliability
from progsmith.jobs.questions.stored_advice import add_advice
from progsmith.jobs.questions.stored_data import triplet_rows
from progsmith.jobs.run import PathLike, Run
from progsmith.languages.dataset import Data, read_data
from progsmith.languages.inputs import Inputs
from progsmith.languages.language import Language
from progsmith.languages.library import Step
from progsmith.languages.module import Undefined
from progsmith.languages.templates import match, template_and_kind, templates_in
from progsmith.search.questions.advice import FORGET
from progsmith.store import views
from progsmith.store.writer import open_writer

if TYPE_CHECKING:
    from progsmith.jobs.questions.model import Model
    from progsmith.search.questions.answerer import Outcome

_SURE = 0.5
_EXPORT_FORMAT = 1

_STANDING = """
    SELECT count(*) FILTER (pool = 'unmet') AS unmet,
           count(*) FILTER (pool = 'unsolved') AS unsolved,
           count(*) FILTER (pool = 'solved') AS solved,
           (SELECT arg_max(training, round) FROM rounds) AS training,
           (SELECT arg_max(validation, round) FROM rounds) AS validation
    FROM questions
"""
_PROGRAMS = """
    SELECT question, program, accuracy FROM questions WHERE pool = 'solved'
    ORDER BY round DESC, question_id LIMIT {limit:d}
"""


@dataclass(frozen=True)
class _Choices:
    min_confidence: float = setting(0.0, "Withhold an answer that is less sure.", 0, 1)
    published: bool = setting(False, "Show the published scores beside those of `evaluate`.")


class QuestionRun(Run):
    _choices = _Choices()

    def ask(
        self,
        question: str,
        input: PathLike | None = None,
        *,
        name: str | int | None = None,
        picture: PathLike | None = None,
    ) -> dict[str, Any]:
        question, model = clean_question(question), self._model
        reply: dict[str, Any] = {"question": question}
        text, own = model.language._split(question)
        inputs = Inputs(own, Path()) if input is None else model.inputs_in(Path(input))
        chosen = next(iter(inputs), "") if name is None else input_name(name)
        if name is not None and chosen not in inputs:
            raise InputError(f"{input or '--input'}: no input '{name}'. {suggest(chosen, inputs)}")
        if input is None and picture is not None:
            raise InputError("There is nothing to mark without --input.")
        if not inputs and model.settings.builder.enabled:
            raise InputError("This run builds each program by running its parts. Give --input.")
        if not inputs and model.has_templates:
            return reply | self._programs_of_template(question)

        data, [outcome] = model.answer(
            Data([Example(text, chosen, None, "the question")], Path(), inputs)
        )
        [example], row = data.examples, self._prediction(outcome)
        if not inputs:
            return reply | {"program": row["program"]} | self._sureness(outcome, text)
        reply |= {} if input is None else {"input": chosen}
        if model.has_templates:
            if outcome.reason is not None:
                raise InputError(data.fault(example) or f"{input}: {outcome.reason}")
            reply["kind"] = template_and_kind(example.question)[1]
        reply |= {"answer": row.pop("prediction"), **row, **self._sureness(outcome, text)}
        item = data.inputs[example.input]
        steps = model.library.trace(outcome.program, item) if outcome.program else []
        if picture is not None:
            model.language.draw(Path(input or ""), item, steps, Path(picture))
            reply["wrote"] = str(picture)
        reply["steps"] = self._described(steps, item)
        return _with_more(reply, self._explained(outcome, item))

    def using(self, settings: Mapping[str, Any]) -> Run:
        super().using({k: v for k, v in settings.items() if k not in vars(self._choices)})
        run = copy.copy(self)
        run._choices = configure(self._choices, settings)
        return run

    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        posed, outcomes = self._model.answer(self._read(data, need_answers=False))
        pairs = zip(outcomes, posed.examples, strict=True)
        more = [self._explained(outcome, posed.inputs.get(e.input)) for outcome, e in pairs]
        nulls = dict.fromkeys(name for fields in more for name in fields)
        rows = zip(map(self._prediction, outcomes), more, strict=True)
        return [_with_more(row, {**nulls, **fields}) for row, fields in rows]

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        labelled, model = self._read(data, need_answers=True), self._model
        if not model.has_templates:
            labelled.require_inputs()
        posed, outcomes = model.answer(labelled)
        confidences = [0.0 if own.reason else own.confidence for own in outcomes]
        right = [
            own.answers(e, model.library) for e, own in zip(posed.examples, outcomes, strict=True)
        ]
        sureness = reliability(confidences, right)
        outcomes = list(map(self._withheld, outcomes))
        pairs = zip(posed.examples, outcomes, strict=True)
        scored = [
            (*model.template_and_kind(e), outcome.answers(e, model.library)) for e, outcome in pairs
        ]
        correct = sum(is_right for *_, is_right in scored)
        return {
            "run": self.name,
            "accuracy": correct / len(scored),
            "examples": len(scored),
            "correct": correct,
            "unanswered": sum(outcome.reason is not None for outcome in outcomes),
            **sureness,
            **model.language.breakdown(scored, self._choices.published),
        }

    def export(self, out: PathLike) -> Path:
        """Write each triplet's program as JSON."""
        if (path := Path(out)).suffix.lower() != ".json":
            raise InputError(f"{path}: this run's programs are exported as JSON, so name it .json")
        rows = [row | {"format": _EXPORT_FORMAT} for row in triplet_rows(self._stored)]
        return write_text(path, json.dumps([r for r in rows if r["program"]], indent=2) + "\n")

    def _summary(self, limit: int) -> dict[str, Any]:
        with views.connect(self._stored.store, [self._stored]) as connection:
            [standing] = views.select(connection, f"FROM ({views.TOTALS}), ({_STANDING})")
            return standing | {"programs": views.select(connection, _PROGRAMS.format(limit=limit))}

    def _prepare_to_ask(self, input: PathLike | None, name: str | None) -> None:
        """Its first answer loads the networks and the kernels."""
        if not self._model.has_templates:
            [first] = views.query(self._stored, "SELECT question FROM examples LIMIT 1")
            self.ask(first["question"], input, name=name)
        elif input is not None:
            self._model.inputs_in(Path(input))  # A stored question may be for another kind.

    def _laws_and_bans(self) -> dict[str, Any]:
        return self._model.laws_and_bans()

    def _advise(self, verdict: str, question: str, program: str | None) -> dict[str, Any]:
        from progsmith.jobs.questions.advising import legal_program

        model, text = self._model, self._model.triplet_text(question)
        if verdict != FORGET:
            written = self._program_of(question) if program is None else program
            if written is None and model.settings.builder.enabled:
                raise InputError("Give the program, since this question's depends on its input.")
            legal = legal_program(written, model.library, model.settings.graph.max_size)
            program = model.library.format(legal)
        with open_writer(self._stored) as writer:
            add_advice(writer, verdict, text, program)
        del self._model
        reply = {"run": self.name, "question": text, verdict: program or "its pin and rejections"}
        return reply | {"program": self._program_of(question)}

    def _program_of(self, question: str) -> str | None:
        model = self._model
        if model.settings.builder.enabled:
            return model.known_program(model.triplet_text(question))
        if (templates := model.answerer.templates) is None:
            return str(self.ask(question)["program"])
        learned = templates.get(model.triplet_text(question))
        return model.library.format(learned.program) if learned else None

    def _programs_of_template(self, question: str) -> dict[str, Any]:
        """With no input to tell its kind, a template has a program for each."""
        rows = self._model.triplets
        template, _ = match(question, templates_in(row["question"] for row in rows)) or ("", ())
        rows = [r for r in rows if r["program"] and template_and_kind(r["question"])[0] == template]
        if not rows:
            raise InputError(self._model.answerer.unknown(question))
        return {"program": rows[0]["program"], **self._sure(rows[0]["accuracy"]), "programs": rows}

    def _read(self, data: PathLike, *, need_answers: bool) -> Data:
        path, model = require_data(Path(data)), self._model
        return read_data(
            model.language,
            path,
            need_answers=need_answers,
            split="val",
        )

    def _withheld(self, outcome: "Outcome") -> "Outcome":
        least = self._choices.min_confidence
        if outcome.reason is None and outcome.confidence < least:
            return replace(outcome, reason=f"not known: the confidence is below {least:g}")
        return outcome

    def _prediction(self, outcome: "Outcome") -> dict[str, Any]:
        program = self._model.library.format(outcome.program) if outcome.program else ""
        confidence = 0.0 if outcome.value is None else round(outcome.confidence, 6)
        row = {"prediction": None, "program": program, "confidence": confidence}
        if (reason := self._withheld(outcome).reason) is not None:
            return row | {"reason": reason}
        return row | {"prediction": Spelling(**self._stored.spec["spelling"]).spell(outcome.value)}

    def _explained(self, outcome: "Outcome", item: Any) -> Mapping[str, Any]:
        """The program has to be run again, so only a language that has the hook is asked."""
        language = self._model.language
        if type(language).explain is Language.explain or self._withheld(outcome).reason is not None:
            return {}
        return language.explain(self._model.steps(outcome.program, item), item)

    def _sureness(self, outcome: "Outcome", question: str) -> dict[str, Any]:
        unknown = self._model.unknown_words(question)
        return self._sure(outcome.confidence) | ({"unknown_words": unknown} if unknown else {})

    def _sure(self, confidence: float) -> dict[str, Any]:
        least = self._choices.min_confidence or _SURE
        return {"confidence": round(confidence, 6), "sure": confidence >= least}

    def _described(self, steps: Sequence[Step], item: Any) -> list[Mapping[str, Any]]:
        return [
            {
                "step": number,
                "module": step.module.name,
                "arguments": [argument + 1 for argument in step.arguments],
                "value": f"fails: {step.value}"
                if isinstance(step.value, Undefined)
                else self._model.language.describe(step.value, step.module.gives, item),
            }
            for number, step in enumerate(steps, 1)
        ]

    @cached_property
    def _model(self) -> "Model":
        """It needs the language's code and torch, which `show` can do without."""
        from progsmith.jobs.questions.model import Model

        return Model(self._stored, self._device)


def _with_more(row: dict[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    return row | {name: value for name, value in fields.items() if name not in row}
