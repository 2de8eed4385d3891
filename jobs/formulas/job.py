"""The job of learning a formula in a user's differentiable language."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.jobs.candidates import BEST_SCORED
from progsmith.jobs.derivation.tables import CATALOG, PROGRAMS
from progsmith.jobs.job import Job, Plan, Request, Sample, Train
from progsmith.languages.plugins import declared

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun
    from progsmith.store.writer import Writer


class FormulaJob(Job):
    name = "formulas"
    sample = Sample(600)
    main_settings = ("data.target", "data.features", "program.max_rules", "program.cost_weight")
    catalog, programs, highlights = CATALOG, PROGRAMS, BEST_SCORED

    def strategies(self, language: str) -> Sequence[str]:
        from progsmith.search.derivation.search import STRATEGIES

        return STRATEGIES

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None:
        declared(language)._generate(folder, size, seed)

    def check(self, request: Request) -> dict[str, Any]:
        from progsmith.jobs.formulas.plan import check

        return check(request)

    def contract(self, language: str, data: Path) -> list[str]:
        from progsmith.jobs.formulas.run import own_language

        return own_language(language)._contract(data)

    def plan(self, request: Request) -> Plan:
        from progsmith.jobs.formulas.plan import plan

        return plan(request)

    def reopen(self, writer: "Writer", data: Path, valid: Path | None) -> Train:
        from progsmith.jobs.formulas.plan import reopen

        return reopen(writer, data, valid)

    def load(self, run: "StoredRun", device: str) -> "Run":
        from progsmith.jobs.formulas.run import FormulaRun

        return FormulaRun(run, device)

    def report(self, history: "History") -> "Contents":
        from progsmith.jobs.derivation.report import contents

        return contents(history, "Validation R²")


JOB = FormulaJob()
