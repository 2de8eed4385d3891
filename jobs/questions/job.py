"""The job of learning a program for each question."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.jobs.job import BuiltIn, Form, Job, Plan, Request, Sample, Train
from progsmith.jobs.questions.tables import CATALOG, LATEST_SOLVED, PROGRAMS

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun
    from progsmith.store.writer import Writer

_FORM = Form("learn questions", "programs that answer questions", "questions file")


class QuestionJob(Job):
    name = "questions"
    sample = Sample(4000, demo_rounds=7)
    # Pictures are slow to read, and so is an encoder: hence the smaller demos.
    languages = (
        BuiltIn("scenes", "scenes.json and questions.jsonl", _FORM, Sample(4000, demo_rounds=4)),
        BuiltIn("charts", "png/ and questions.jsonl", _FORM, Sample(4000, 2000, 7)),
        BuiltIn("tables", "questions.jsonl and tables", _FORM, Sample(1200, 240, 6)),
        BuiltIn("arithmetic", "questions.jsonl without inputs", _FORM, Sample(4000, 400, 7), True),
    )
    flags = ("--programs", "--from")
    main_settings = (
        *("validation.holdout", "validation.patience", "pools.boundary", "graph.max_size"),
        *("neighbour.enabled", "neighbour.model", "predictor.encoder"),
    )
    catalog, programs, highlights = CATALOG, PROGRAMS, LATEST_SOLVED

    def recognises(self, language: str, data: Path) -> bool:
        return bool(import_module(f"progsmith.languages.{language}.folder").recognise(data))

    def strategies(self, language: str) -> Sequence[str]:
        from progsmith.jobs.questions.settings import STRATEGIES

        return [*STRATEGIES]

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None:
        from progsmith.jobs.questions.languages import question_language

        question_language(language)._generate(folder, size, seed)

    def check(self, request: Request) -> dict[str, Any]:
        from progsmith.jobs.questions.checks import check

        return check(request)

    def contract(self, language: str, data: Path) -> list[str]:
        from progsmith.jobs.questions.checks import contract

        return contract(language, data)

    def plan(self, request: Request) -> Plan:
        from progsmith.jobs.questions.plan import plan

        return plan(request)

    def reopen(self, writer: "Writer", data: Path, valid: Path | None) -> Train:
        from progsmith.jobs.questions.plan import reopen

        return reopen(writer, data, valid)

    def load(self, run: "StoredRun", device: str) -> "Run":
        from progsmith.jobs.questions.run import QuestionRun

        return QuestionRun(run, device)

    def report(self, history: "History") -> "Contents":
        from progsmith.jobs.questions.report.contents import contents

        return contents(history)


JOB = QuestionJob()
