"""The job of solving a folder of circuit problems: this module is a `Job`."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError
from progsmith.common.settings import configure, flatten
from progsmith.jobs.circuits import record as circuit_log
from progsmith.jobs.circuits.run import CircuitRun as load
from progsmith.jobs.job import Plan
from progsmith.languages.circuits import generator
from progsmith.languages.circuits.folder import read_folder
from progsmith.languages.circuits.problem import Source
from progsmith.search.circuits.settings import CircuitSettings
from progsmith.search.circuits.solver import STRATEGIES
from progsmith.store.writer import Writer

if TYPE_CHECKING:
    from progsmith.tasks.session import Session

__all__ = ["STRATEGIES", "check", "generate", "load", "plan", "reopen"]

SAMPLE_SIZE = 12
DEMO_ROUNDS = None


def generate(language: str, folder: Path, size: int, seed: int) -> None:
    generator.generate(folder, size, seed)


def check(language: str, path: Path) -> dict[str, Any]:
    sources = read_folder(path)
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


def plan(
    language: str, strategy: str, data: Path, valid: Path | None, changes: dict[str, Any]
) -> Plan:
    if valid is not None:
        raise InputError("Circuits are proved right, so they take no --valid.")
    settings = configure(CircuitSettings(), changes)
    rows = circuit_log.source_rows(read_folder(data))
    return Plan({"settings": flatten(settings)}, rows, partial(_train, settings))


def reopen(writer: Writer, data: Path, valid: Path | None) -> Callable[["Session"], str]:
    """New files join the run. Any other change is refused."""
    run = writer.run
    now: dict[str, Source] = {source.name: source for source in read_folder(data)}
    for before in circuit_log.read_sources(run):
        if (source := now.pop(before.name, None)) is None or source.text != before.text:
            file = data / before.name if data.is_dir() else data
            raise run.refusal(file, "changed" if source else "removed")
    if now:
        writer.commit(circuit_log.source_rows(now.values()))
    return partial(_train, configure(CircuitSettings(), run.spec["settings"]))


def _train(settings: CircuitSettings, session: "Session") -> str:
    from progsmith.flows.circuits import learn_circuits

    return learn_circuits(session, settings)
