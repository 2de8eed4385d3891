"""The job of learning a formula in a user's differentiable language: this module is a `Job`."""

import logging
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.settings import configure, flatten
from progsmith.jobs.formulas.run import FormulaRun as load
from progsmith.jobs.formulas.run import own_language
from progsmith.jobs.formulas.settings import FormulaSettings
from progsmith.jobs.job import Plan
from progsmith.languages.formulas.schema import Schema
from progsmith.languages.formulas.table import read_known, read_training
from progsmith.search.derivation.search import STRATEGIES
from progsmith.store.writer import Writer

if TYPE_CHECKING:
    from progsmith.jobs.formulas.learner import Learner
    from progsmith.tasks.session import Session

__all__ = ["STRATEGIES", "check", "generate", "load", "plan", "reopen"]

SAMPLE_SIZE = 600
DEMO_ROUNDS = None

_log = logging.getLogger("progsmith")


def generate(language: str, folder: Path, size: int, seed: int) -> None:
    own_language(language)._generate(folder, size, seed)


def check(language: str, path: Path) -> dict[str, Any]:
    return check_with(language, path, {})


def check_with(language: str, path: Path, changes: dict[str, Any]) -> dict[str, Any]:
    from progsmith.jobs.formulas.learner import Learner

    learner = Learner.prepare(own_language(language), path, None, changes)
    return {
        "examples": len(learner.train),
        "target": learner.schema.target,
        "features": list(learner.schema.factors),
        "rules": list(learner.meanings),
        "warnings": learner.train.warnings,
    }


def plan(
    language: str, strategy: str, data: Path, valid: Path | None, changes: dict[str, Any]
) -> Plan:
    from progsmith.jobs.formulas.learner import Learner

    learner = Learner.prepare(own_language(language), data, valid, changes, strategy)
    for warning in (warning for table in learner.tables for warning in table.warnings):
        _log.warning("%s", warning)
    spec = {
        "settings": flatten(learner.settings),
        "schema": asdict(learner.schema),
        "metric": "R²",
        "fingerprints": [table.fingerprint() for table in learner.tables],
    }
    return Plan(spec, {}, partial(_train, learner))


def reopen(writer: Writer, data: Path, valid: Path | None) -> Callable[["Session"], str]:
    from progsmith.jobs.formulas.learner import Learner

    run, spec = writer.run, writer.run.spec
    schema, settings = Schema.decode(spec["schema"]), configure(FormulaSettings(), spec["settings"])
    meanings = own_language(spec["language"])._meanings_for(schema, run.name)
    train = read_training(data, replace(settings.data, target=schema.target))
    held = read_known(valid, list(schema.factors), schema.target) if valid else None
    if train.features.keys() != schema.factors.keys():
        raise run.refusal(train.path)
    learner = Learner(settings, spec["strategy"], schema, meanings, train, held)
    for table, fingerprint in zip(learner.tables, spec["fingerprints"], strict=True):
        if table.fingerprint() != fingerprint:
            raise run.refusal(table.path)
    return partial(_train, learner)


def _train(learner: "Learner", session: "Session") -> str:
    session.workers.warm_up(type(learner).__module__)
    from progsmith.flows.derivation import learn_derivation
    from progsmith.tasks.shares import in_shares

    search = learner.search(session.writer.run.spec["seed"])
    spread = in_shares(session.workers, search.problem)
    return learn_derivation(session, replace(search, spread=spread))
