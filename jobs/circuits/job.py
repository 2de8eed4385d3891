"""The job of solving a folder of circuit problems."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.jobs.candidates import BEST_SCORED, CANDIDATES
from progsmith.jobs.job import BuiltIn, Form, Job, Plan, Request, Sample, Train
from progsmith.store.catalog import Catalog, columns

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun
    from progsmith.store.writer import Writer

_FORM = Form("learn circuits", "a circuit for each SyGuS file")

# docs/sql.md explains each column.
_TABLES = {
    "sources": columns("problem VARCHAR, inputs BIGINT, text VARCHAR"),
    "tries": columns(
        "round BIGINT, problem VARCHAR, try BIGINT, method VARCHAR, verdict VARCHAR,"
        "program VARCHAR, rules BIGINT, minimal BOOLEAN, ran_out VARCHAR"
    ),
    "counterexamples": columns(
        "round BIGINT, problem VARCHAR, candidate BIGINT, inputs VARCHAR, bits VARCHAR"
    ),
}

_VIEWS = {
    "problems": """
        WITH latest AS (
            FROM tries QUALIFY row_number() OVER (PARTITION BY run, problem ORDER BY try DESC) = 1
        )
        SELECT run, problem, inputs, coalesce(verdict, 'open') AS verdict, method,
               CASE verdict WHEN 'solved' THEN program END AS program,
               CASE verdict WHEN 'solved' THEN rules END AS rules,
               minimal, ran_out, coalesce(try, 0) AS tries, round
        FROM sources LEFT JOIN latest USING (run, problem) ORDER BY run, problem
    """,
}

_PROGRAMS = """
    SELECT problem AS subject, coalesce(program, verdict) AS program, rules
    FROM problems WHERE verdict <> 'open'
"""


class CircuitJob(Job):
    name = "circuits"
    languages = (BuiltIn("circuits", ".sl files", _FORM, Sample(12)),)
    main_settings = ("tries", "exact.memory")
    catalog, programs, highlights = CANDIDATES | Catalog(_TABLES, _VIEWS), _PROGRAMS, BEST_SCORED

    def recognises(self, language: str, data: Path) -> bool:
        from progsmith.languages.circuits.source import sygus_files

        return bool(sygus_files(data))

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
