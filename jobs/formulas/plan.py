"""Check a table for a user's differentiable language, and begin or reopen a run on it."""

import logging
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.common.settings import configure, flatten
from progsmith.jobs.derivation.record import ONLY, DerivationRecord
from progsmith.jobs.formulas.learner import Learner
from progsmith.jobs.formulas.run import own_language
from progsmith.jobs.formulas.settings import FormulaSettings
from progsmith.jobs.job import Plan, Request, Train
from progsmith.languages.formulas.schema import Schema
from progsmith.languages.formulas.table import read_known, read_training
from progsmith.store.writer import Writer
from progsmith.tasks.session import Session
from progsmith.tasks.shares import in_shares

_log = logging.getLogger("progsmith")


def check(request: Request) -> dict[str, Any]:
    learner = _learner(request)
    return {
        "examples": len(learner.train),
        "target": learner.schema.target,
        "features": list(learner.schema.factors),
        "rules": list(learner.meanings),
        "warnings": learner.train.warnings,
    }


def plan(request: Request) -> Plan:
    learner = _learner(request)
    for warning in (warning for table in learner.tables for warning in table.warnings):
        _log.warning("%s", warning)
    spec = {
        "settings": flatten(learner.settings),
        "schema": asdict(learner.schema),
        "metric": "R²",
        "fingerprints": [table.fingerprint() for table in learner.tables],
    }
    return Plan(spec, partial(_train, learner))


def reopen(writer: Writer, data: Path, valid: Path | None) -> Train:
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


def _learner(request: Request) -> Learner:
    language = own_language(request.language)
    return Learner.prepare(language, request.data, request.valid, request.changes, request.strategy)


def _train(learner: Learner, session: Session) -> str:
    session.workers.warm_up(type(learner).__module__)
    from progsmith.flows.derivation import learn_derivation

    search = learner.search(session.run.spec["seed"])
    search = replace(search, spread=in_shares(session.workers, search.problem))
    record = DerivationRecord(session.run, {ONLY: search.problem.grammar})
    return learn_derivation(session, {ONLY: search}, record)
