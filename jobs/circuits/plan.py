"""Check a folder of circuit problems, and begin or reopen a run on it."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.settings import configure, flatten
from progsmith.jobs.circuits.record import CircuitRecord, read_sources, source_rows
from progsmith.jobs.job import Plan, Request, Train
from progsmith.languages.circuits.folder import read_folder
from progsmith.search.circuits.settings import CircuitSettings
from progsmith.search.circuits.solver import Solver
from progsmith.store.writer import Writer
from progsmith.tasks.session import Session


def check(request: Request) -> dict[str, Any]:
    configure(CircuitSettings(), request.changes)
    sources = read_folder(request.data)
    problems = [source.facts for source in sources]
    return {
        "problems": len(problems),
        "distinct": len({source.text for source in sources}),
        "fewest_inputs": min(problem.inputs for problem in problems),
        "most_inputs": max(problem.inputs for problem in problems),
        "grammars": dict(Counter("recursive" if each.recursive else "finite" for each in problems)),
        "warnings": [
            f"{source.name}: has no constraint, so any circuit will do"
            for source in sources
            if not source.facts.constrained
        ],
    }


def plan(request: Request) -> Plan:
    if request.valid is not None:
        raise InputError("Circuits are proved right, so they take no --valid.")
    settings = configure(CircuitSettings(), request.changes)
    rows = source_rows(read_folder(request.data))
    return Plan({"settings": flatten(settings)}, partial(_train, settings), rows)


def reopen(writer: Writer, data: Path) -> Train:
    """New files join the run. Any other change is refused."""
    run, now = writer.run, {source.name: source for source in read_folder(data)}
    for before in read_sources(run):
        if (source := now.pop(before.name, None)) is None or source.text != before.text:
            file = data / before.name if data.is_dir() else data
            raise run.refusal(file, "changed" if source else "removed")
    if now:
        writer.commit(source_rows(now.values()))
    return partial(_train, configure(CircuitSettings(), run.spec["settings"]))


def _train(settings: CircuitSettings, session: Session) -> str:
    from progsmith.flows.circuits import learn_circuits

    solver = Solver(session.run.spec["strategy"], settings, session.run.spec["seed"])
    return learn_circuits(session, solver, CircuitRecord(session.run))
