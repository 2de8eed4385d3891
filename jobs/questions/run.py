"""Use a run that has learned question programs."""

import contextlib
import copy
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError, suggest
from progsmith.common.files import require_data, write_text
from progsmith.common.settings import configure, setting
from progsmith.common.words import word_spans
from progsmith.data.answers import Spelling, plain
from progsmith.data.databases.places import as_place
from progsmith.data.lessons import saved_place
from progsmith.data.questions import Example, clean_question, input_name
from progsmith.jobs.questions.stored import add_advice, triplet_rows
from progsmith.jobs.reply import Reply
from progsmith.jobs.run import PathLike, Run
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.dataset import Data, read_data
from progsmith.languages.inputs import Inputs
from progsmith.languages.library import Library, Step
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program
from progsmith.languages.templates import match, template_and_kind, templates_in
from progsmith.search.questions.answering.calibration import reliability
from progsmith.search.questions.answering.voting import Outcome, Query
from progsmith.search.questions.loop.advice import FORGET
from progsmith.store import views
from progsmith.store.writer import open_writer

if TYPE_CHECKING:
    from progsmith.jobs.questions.answering import Answered
    from progsmith.jobs.questions.model import Model

_SURE = 0.5
_SURE_AMONG_READINGS = 0.8  # A user who is shown the readings loses little by a doubt.
_EXPORT_FORMAT = 1

_POOLS = f"""
    SELECT count(*) FILTER (pool = 'unmet') AS unmet,
           count(*) FILTER (pool = 'unsolved') AS unsolved,
           count(*) FILTER (pool = 'solved') AS solved,
           (SELECT arg_max(training, round) FROM rounds) AS training,
           (SELECT {views.VALIDATION} FROM rounds) AS validation,
           (SELECT max(best_round) FROM rounds) AS best_round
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
        input: Any = None,
        *,
        name: str | int | None = None,
        picture: PathLike | None = None,
        after: Mapping[str, Any] | None = None,
        program: str | None = None,
    ) -> Reply:
        question = clean_question(question)
        data = self._asked(question, input, name)
        if input is None and picture is not None:
            raise InputError("There is nothing to mark without --input.")
        if not data.inputs and self._model.engine.has_templates:
            return Reply(question=question, **self._programs_of_template(question))

        from progsmith.jobs.questions.answering import answered

        asked = answered(self._model, data, as_place(input), after, program)
        reply = Reply(question=asked.query.text if asked.follow_up else question)
        if asked.follow_up and after:
            before = {name: after[name] for name in ("program", "confidence") if name in after}
            reply |= {"follow_up": asked.follow_up, "after": before}
        reply |= {} if input is None else {"input": asked.query.example.input}
        return Reply(reply | self._fields(asked, data, input, picture))

    def _fields(
        self, asked: "Answered", data: Data, input: Any, picture: PathLike | None
    ) -> dict[str, Any]:
        model, (query, outcome, follow_up), inputs = self._model, asked, data.inputs
        row, text = self._prediction(outcome), follow_up or query.text
        places = outcome.unplaced if outcome.confidence < _SURE_AMONG_READINGS else ()
        unplaced = [*dict.fromkeys(text[slice(*word_spans(text)[at])] for at in places)]
        sureness = self._sureness(outcome.confidence, unplaced or model.engine.unknown_words(text))
        sureness["sure"] &= outcome.doubt is None
        if not inputs:
            return {"program": row["program"]} | sureness
        fields: dict[str, Any] = {}
        if model.engine.has_templates:
            if outcome.reason is not None:
                raise InputError(query.fault or f"{input}: {outcome.reason}")
            fields["kind"] = template_and_kind(query.text)[1]
        fields |= {"answer": row.pop("prediction"), **row, **sureness}
        steps = model.library.trace(outcome.program, query.item) if outcome.program else []
        if picture is not None:
            file = inputs.files.get(query.example.input, inputs.path)
            model.language.draw(file, query.item, steps, Path(picture))
            fields["wrote"] = str(picture)
        fields["steps"] = self._described(steps, query.item)
        return _with_more(fields, self._explained(outcome, query))

    def teach(
        self, question: str, input: Any, answer: Any = None, *, program: str | None = None
    ) -> dict[str, Any]:
        from progsmith.jobs.questions.teaching import teach

        if not self._can_be_taught:
            raise InputError(f"Run '{self.name}' gives no readings to teach. Use pin or reject.")
        where, asked = saved_place(input), self._asked(clean_question(question), input, None)
        return teach(self._model, asked, where, answer, program)

    def _asked(self, question: str, input: Any, name: str | int | None) -> Data:
        model = self._model
        text, held = model.language._split(question)
        inputs = Inputs(held, Path()) if input is None else model.inputs_in(input)
        chosen = next(iter(inputs), "") if name is None else input_name(name)
        if name is not None and chosen not in inputs:
            where = input if isinstance(as_place(input), Path) else "--input"
            raise InputError(f"{where}: no input '{name}'. {suggest(chosen, inputs)}")
        if not inputs and model.engine.needs_input:
            raise InputError("This run builds each program by running its parts. Give --input.")
        return Data([Example(text, chosen, None, "the question")], Path(), inputs)

    def using(self, settings: Mapping[str, Any]) -> Run:
        super().using({k: v for k, v in settings.items() if k not in vars(self._choices)})
        run = copy.copy(self)
        run._choices = configure(self._choices, settings)
        return run

    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        answered = self._model.answer(self._read(data, need_answers=False))
        more = [self._explained(outcome, query) for query, outcome in answered]
        nulls = dict.fromkeys(name for fields in more for name in fields)
        rows = zip((self._prediction(outcome) for _, outcome in answered), more, strict=True)
        return [_with_more(row, {**nulls, **fields}) for row, fields in rows]

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        labelled, model = self._read(data, need_answers=True), self._model
        if not (has_templates := model.engine.has_templates):
            labelled.require_inputs()
        answered, scored = model.answer(labelled), list[tuple[str, str, bool]]()
        for query, outcome in answered:
            template, kind = template_and_kind(query.text) if has_templates else (query.text, "")
            scored.append((template, kind, outcome.is_right and self._reason(outcome) is None))
        outcomes = [outcome for _, outcome in answered]
        confidences = [0.0 if outcome.reason else outcome.confidence for outcome in outcomes]
        correct = sum(is_right for *_, is_right in scored)
        return {
            "run": self.name,
            "accuracy": correct / len(scored),
            "examples": len(scored),
            "correct": correct,
            "unanswered": sum(self._reason(outcome) is not None for outcome in outcomes),
            **reliability(confidences, [outcome.is_right for outcome in outcomes]),
            **model.language.breakdown(scored, self._choices.published),
        }

    def export(self, out: PathLike) -> Path:
        """Write each triplet's program as JSON."""
        if (path := Path(out)).suffix.lower() != ".json":
            raise InputError(f"{path}: this run's programs are exported as JSON, so name it .json")
        rows = [row | {"format": _EXPORT_FORMAT} for row in triplet_rows(self._stored)]
        return write_text(path, json.dumps(rows, indent=2) + "\n")

    def _summary(self, limit: int) -> dict[str, Any]:
        with views.connect(self._stored.store, [self._stored]) as connection:
            [totals] = views.select(connection, f"FROM ({views.TOTALS}), ({_POOLS})")
            return totals | {"programs": views.select(connection, _PROGRAMS.format(limit=limit))}

    @property
    def _can_be_taught(self) -> bool:
        return self._model.library.in_words is not None

    def _read_input(self, input: Any) -> tuple[Any, Library]:
        [item] = self._model.inputs_in(input).values()
        return self._model.language.original(item), self._model.library

    def _prepare_to_ask(self, input: Any, name: str | None) -> None:
        """Its first answer loads the networks and the kernels."""
        if not self._model.engine.has_templates:
            query = "SELECT question FROM examples LIMIT 1"
            rows = views.query(self._stored, query) if self._stored.has_rows("examples") else []
            self.ask(rows[0]["question"] if rows else "How many rows are there?", input, name=name)
        elif input is not None:
            self._model.inputs_in(input)  # A stored question may be for another kind.

    def _laws_and_bans(self) -> dict[str, Any]:
        laws, bans = self._model.engine.laws_and_bans()
        return {"laws": [{"law": law} for law in laws], "bans": [{"ban": ban} for ban in bans]}

    def _advise(self, verdict: str, question: str, program: str | None) -> dict[str, Any]:
        model, text = self._model, self._model.triplet_text(question)
        if verdict != FORGET:
            written = self._program_of(question) if program is None else program
            if written is None and model.engine.needs_input:
                raise InputError("Give the program, since this question's depends on its input.")
            program = model.library.format(model.legal(written))
        with open_writer(self._stored) as writer:
            add_advice(writer, verdict, text, program)
        del self._model
        reply = {"run": self.name, "question": text, verdict: program or "its pin and rejections"}
        return reply | {"program": self._program_of(question)}

    def _program_of(self, question: str) -> str | None:
        model = self._model
        if model.engine.needs_input or model.engine.has_templates:
            return model.known_program(model.triplet_text(question))
        return str(self.ask(question)["program"])

    def _programs_of_template(self, question: str) -> dict[str, Any]:
        """With no input to tell its kind, a template has a program for each."""
        answerer, rows = self._model.answerer, triplet_rows(self._stored)
        known = templates_in(triplet.question for triplet in answerer.learned)
        template, _ = match(question, known) or ("", ())
        if not (rows := [r for r in rows if template_and_kind(r["question"])[0] == template]):
            raise InputError(answerer.unknown(question))
        sureness = self._sureness(rows[0]["accuracy"])
        return {"program": rows[0]["program"], **sureness, "programs": rows}

    def _read(self, data: PathLike, *, need_answers: bool) -> Data:
        path = require_data(Path(data))
        return read_data(self._model.language, path, need_answers=need_answers, split="val")

    def _reason(self, outcome: Outcome) -> str | None:
        """Say why no answer is given: there is none, or it is withheld."""
        if outcome.reason is None and outcome.confidence < (least := self._choices.min_confidence):
            return f"not known: the confidence is below {least:g}"
        return outcome.reason

    def _prediction(self, outcome: Outcome) -> dict[str, Any]:
        program = self._model.library.format(outcome.program) if outcome.program else ""
        confidence = 0.0 if outcome.value is None else round(outcome.confidence, 6)
        row = {"prediction": None, "program": program, "confidence": confidence}
        if (reason := self._reason(outcome)) is not None:
            return row | {"reason": reason}
        row |= {"doubt": outcome.doubt} if outcome.doubt else {}
        return row | {"prediction": self._spelt(outcome.value)}

    def _spelt(self, value: Any) -> Any:
        return Spelling(**self._stored.spec["spelling"]).spell(value)

    def _explained(self, outcome: Outcome, query: Query) -> Mapping[str, Any]:
        if self._reason(outcome) is not None:
            return {}
        library, fields = self._model.library, self._model.explained(outcome.program, query.item)
        if not library.in_words:
            return fields
        reading = library.reading(outcome.program, query.item)
        return {"reading": reading, **fields, "others": [*self._others(outcome.others, query)]}

    def _others(self, programs: Sequence[Program], query: Query) -> Iterator[dict[str, Any]]:
        """They are not run on a large input, where each would take as long as the answer did."""
        library, item = self._model.library, query.excerpt
        for program in programs:
            with contextlib.suppress(Undefined):
                value = unwrapped(library.run(program, item))
                fields = self._model.explained(program, query.item if query.is_large else item)
                yield {
                    "answer": None if query.is_large else self._spelt(plain(value)),
                    "reading": library.reading(program, item),
                    "program": library.format(program),
                } | {name: fields[name] for name in fields.keys() & {"sql"}}

    def _sureness(self, confidence: float, unknown: Sequence[str] = ()) -> dict[str, Any]:
        usual = _SURE_AMONG_READINGS if self._model.library.in_words else _SURE
        least = self._choices.min_confidence or usual
        fields = {"confidence": round(confidence, 6), "sure": confidence >= least}
        return {**fields, "unknown_words": unknown} if unknown else fields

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
