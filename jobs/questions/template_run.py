"""Use a run whose questions are templates: each triplet's own program answers for it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from progsmith.common.errors import InputError, suggest
from progsmith.common.files import require_data, write_text
from progsmith.data.questions import Example, clean_question
from progsmith.jobs.questions.run import QuestionRun
from progsmith.jobs.run import PathLike
from progsmith.languages.language import Data, Templated
from progsmith.languages.library import Step
from progsmith.languages.templates import Posed, match, template_of
from progsmith.search.questions.advice import wording
from progsmith.store import views
from progsmith.tasks.budget import Budget
from progsmith.tasks.outcome import Outcome, count_right
from progsmith.tasks.templates import Answerer, Learned

_INPUTS_WORTH_WORKERS = 20
_EXPORT_FORMAT = 1


class TemplateRun(QuestionRun):
    def ask(
        self,
        question: str,
        input: PathLike | None = None,
        *,
        name: str | int | None = None,
        picture: PathLike | None = None,
    ) -> dict[str, Any]:
        question = clean_question(question)
        if input is None:
            return self._programs_for(question, picture)
        inputs = self._language.read_inputs(Path(input))
        chosen = self._choose(inputs, input, name)
        [posed] = self._pose(Data([Example(question, chosen, None, "")], inputs, Path(), Path()))
        [outcome] = self._outcomes([posed])
        if outcome.reason is not None:
            raise InputError(outcome.reason if posed.refusal else f"{input}: {outcome.reason}")
        *steps, last = self._library.trace(self._library.parse(outcome.program), posed.item)
        steps.append(replace(last, value=outcome.value))  # A network's step gives only its sight.
        reply = {
            "question": question,
            "input": chosen,
            "kind": posed.kind,
            "answer": self._prediction(self._withheld(outcome))["prediction"],
            "program": outcome.program,
            **self._sureness(outcome),
        }
        return (
            reply
            | self._marked(inputs[chosen], posed, steps, picture)
            | {"steps": self._described(steps, posed.item)}
        )

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        require_data(Path(data))
        labelled = self._language.read(Path(data), need_answers=True, split="val")
        posed = self._pose(labelled)
        outcomes = [*map(self._withheld, self._outcomes(posed))]
        rights = map(Outcome.answers, outcomes, labelled.examples)
        tables = self._templated.tables([*zip(posed, rights, strict=True)])
        return self._score(outcomes, count_right(outcomes, labelled.examples)) | tables

    def export(self, out: PathLike) -> Path:
        """Write each triplet's program as JSON."""
        path, rows = (
            Path(out),
            [row | {"format": _EXPORT_FORMAT} for row in self._triplets if row["program"]],
        )
        if path.suffix.lower() != ".json":
            raise InputError(f"{path}: this run's programs are exported as JSON, so name it .json")
        return write_text(path, json.dumps(rows, indent=2) + "\n")

    def _programs_for(self, question: str, picture: PathLike | None) -> dict[str, Any]:
        if picture is not None:
            raise InputError("There is nothing to mark without --input.")
        template, _ = match(question, self._templates) or ("", ())
        rows = [
            r for r in self._triplets if r["program"] and template_of(r["question"]) == template
        ]
        if not rows:
            raise InputError(self._answerer.unknown(question))
        sureness = self._sureness(Outcome("", confidence=rows[0]["accuracy"]))
        return {"question": question, "program": rows[0]["program"], **sureness, "programs": rows}

    def _marked(
        self, input: Any, posed: Posed, steps: Sequence[Step], out: PathLike | None
    ) -> dict[str, str]:
        if out is None:
            return {}
        self._templated.mark(input, posed.item, steps, Path(out))
        return {"wrote": str(out)}

    def _advised_question(self, question: str) -> str:
        known = {wording(row["question"]): row["question"] for row in self._triplets}
        if wording(question) not in known:
            hint = suggest(question, known.values())
            raise InputError(f"Name the question as `show` does, with its kind of chart. {hint}")
        return str(known[wording(question)])

    def _program_of(self, question: str) -> str | None:
        learned = self._answerer.learned.get(self._advised_question(question))
        return self._library.format(learned.program) if learned else None

    def _outcomes_of(self, data: Data) -> list[Outcome]:
        return self._outcomes(self._pose(data))

    def _pose(self, data: Data) -> list[Posed]:
        from progsmith.tasks.posing import deciphering
        from progsmith.tasks.workers import Workers

        count = None if len(data.inputs) > _INPUTS_WORTH_WORKERS else 0
        with Workers(count, Budget()) as workers:
            decipher = deciphering(self._stored.store, workers)
            return self._templated.pose(
                data, self._stored.spec["schema"], self._templates, decipher
            )

    def _outcomes(self, posed: Sequence[Posed]) -> list[Outcome]:
        if not self._answerer.networks:
            return self._answerer.answer(posed, "cpu")
        from progsmith.models.devices import choose_device

        return self._answerer.answer(posed, choose_device(self._device))

    @property
    def _templated(self) -> Templated:
        return cast(Templated, self._language)

    @property
    def _templates(self) -> list[str]:
        return [*dict.fromkeys(template_of(row["question"]) for row in self._triplets)]

    @cached_property
    def _triplets(self) -> list[dict[str, Any]]:
        with views.connect(self._stored.store, [self._stored]) as connection:
            return views.select(
                connection, "SELECT question, program, accuracy, examples FROM questions"
            )

    @cached_property
    def _answerer(self) -> Answerer:
        from progsmith.jobs.questions.stored_advice import read_advice
        from progsmith.jobs.questions.stored_models import frozen_networks

        advice, learned = read_advice(self._stored, self._library), {}
        for row in self._triplets:
            question, examples = row["question"], row["examples"]
            program = self._library.parse(row["program"]) if row["accuracy"] else None
            if pin := advice.pinned(question):
                learned[question] = Learned(pin, examples)
            elif program and program not in advice.rejected(question):
                learned[question] = Learned(program, examples, row["accuracy"])
        networks = frozen_networks(self._stored.weights(), self._settings.discriminator)
        return Answerer(self._library, learned, networks)
