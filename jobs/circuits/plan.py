"""Check a folder of circuit problems, and begin or reopen a run on it."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.settings import configure, flatten
from progsmith.jobs.circuits.record import CircuitRecord, read_sources, source_rows
from progsmith.jobs.job import Plan, Request, Train
from progsmith.languages.circuits.source import read_folder
from progsmith.search.circuits.settings import CircuitSettings
from progsmith.search.circuits.solver import Solver
from progsmith.store.writer import Writer
from progsmith.tasks.session import Session


def check(request: Request) -> dict[str, Any]:
    configure(CircuitSettings(), request.changes)
    texts, inputs, grammars, warnings = set(), [], Counter[str](), []
    for source in read_folder(request.data):
        texts.add(source.text)
        inputs.append(source.problem.inputs)
        is_finite = all(goal.grammar.height is not None for goal in source.problem.goals)
        grammars["finite" if is_finite else "recursive"] += 1
        if not source.problem.commands.constraints:
            warnings.append(f"{source.name}: has no constraint, so any circuit will do")
    return {
        "problems": len(inputs),
        "distinct": len(texts),
        "fewest_inputs": min(inputs),
        "most_inputs": max(inputs),
        "grammars": dict(grammars),
        "warnings": warnings,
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
