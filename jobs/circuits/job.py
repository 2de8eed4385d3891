"""The job of solving a folder of circuit problems."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.jobs.candidates import BEST_SCORED
from progsmith.jobs.circuits.tables import CATALOG, PROGRAMS
from progsmith.jobs.job import BuiltIn, Form, Job, Plan, Request, Sample, Train

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun
    from progsmith.store.writer import Writer

_FORM = Form("learn circuits", "a circuit for each SyGuS file")


class CircuitJob(Job):
    name = "circuits"
    languages = (BuiltIn("circuits", ".sl files", _FORM, Sample(12)),)
    main_settings = ("tries", "exact.memory")
    catalog, programs, highlights = CATALOG, PROGRAMS, BEST_SCORED

    def recognises(self, language: str, data: Path) -> bool:
        from progsmith.languages.circuits.folder import recognise

        return recognise(data)

    def strategies(self, language: str) -> Sequence[str]:
        from progsmith.search.circuits.solver import STRATEGIES

        return STRATEGIES

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None:
        from progsmith.languages.circuits.generator import generate

        generate(folder, size, seed)

    def check(self, request: Request) -> dict[str, Any]:
        from progsmith.jobs.circuits.plan import check

        return check(request)

    def plan(self, request: Request) -> Plan:
        from progsmith.jobs.circuits.plan import plan

        return plan(request)

    def reopen(self, writer: "Writer", data: Path, valid: Path | None) -> Train:
        from progsmith.jobs.circuits.plan import reopen

        return reopen(writer, data)

    def load(self, run: "StoredRun", device: str) -> "Run":
        from progsmith.jobs.circuits.run import CircuitRun

        return CircuitRun(run, device)

    def report(self, history: "History") -> "Contents":
        from progsmith.jobs.circuits.report import contents

        return contents(history)


JOB = CircuitJob()
