"""The job of learning a formula in a user's differentiable language."""

from pathlib import Path
from typing import TYPE_CHECKING

from progsmith.jobs.derivation.job import DerivationJob
from progsmith.jobs.job import Sample
from progsmith.languages.plugins import declared

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.derivation.learner import Learner
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun


class FormulaJob(DerivationJob):
    name = "formulas"
    sample = Sample(600)
    main_settings = ("data.target", "data.features", "program.max_rules", "program.cost_weight")

    def learner(self, language: str) -> type["Learner"]:
        from progsmith.jobs.formulas.learner import FormulaLearner

        return FormulaLearner

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None:
        declared(language)._generate(folder, size, seed)

    def contract(self, language: str, data: Path) -> list[str]:
        from progsmith.jobs.formulas.run import users_language

        return users_language(language)._contract(data)

    def load(self, run: "StoredRun", device: str) -> "Run":
        from progsmith.jobs.formulas.run import FormulaRun

        return FormulaRun(run, device)

    def report(self, history: "History") -> "Contents":
        from progsmith.jobs.derivation.report import contents

        return contents(history, "Validation R²")


JOB = FormulaJob()
