"""The job of learning behaviours from poses: this module is a `Job`."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError
from progsmith.common.settings import flatten
from progsmith.data.recordings.folder import find_files
from progsmith.jobs.job import Plan
from progsmith.jobs.series.pose_check import check_with
from progsmith.jobs.series.pose_learner import Learner
from progsmith.jobs.series.pose_run import PoseRun as load
from progsmith.jobs.series.pose_run import record_of
from progsmith.jobs.series.pose_settings import pose_settings
from progsmith.languages.poses.generate import write_sample
from progsmith.search.derivation.search import STRATEGIES
from progsmith.store.writer import Writer

if TYPE_CHECKING:
    from progsmith.tasks.session import Session

__all__ = ["STRATEGIES", "check_with", "generate", "load", "plan", "reopen"]

SAMPLE_SIZE = 14_400
DEMO_ROUNDS = None

_log = logging.getLogger("progsmith")


def generate(language: str, folder: Path, size: int, seed: int) -> None:
    write_sample(folder, size, seed)


def plan(
    language: str, strategy: str, data: Path, valid: Path | None, changes: dict[str, Any]
) -> Plan:
    notes: list[str] = []
    learner = Learner.prepare(data, valid, pose_settings(changes), strategy, notes)
    for note in dict.fromkeys(notes):
        _log.warning("%s", note)
    spec = {
        "settings": flatten(learner.settings),
        "design": learner.design(),
        "fingerprints": [find_files(folder).fingerprints() for folder in (data, valid) if folder],
    }
    return Plan(spec, partial(_train, learner))


def reopen(writer: Writer, data: Path, valid: Path | None) -> Callable[["Session"], str]:
    run, spec = writer.run, writer.run.spec
    for folder, stored in zip(filter(None, (data, valid)), spec["fingerprints"], strict=True):
        found = find_files(folder).fingerprints()
        for file in sorted(stored.keys() | found.keys()):
            if stored.get(file) != found.get(file):
                change = "changed" if file in stored and file in found else "added"
                raise InputError(
                    f"{folder}: {file} was {change if file in found else 'removed'} since run "
                    f"'{run.name}' began. Undo that, or start a new run."
                )
    settings = pose_settings(spec["settings"])
    return partial(_train, Learner.prepare(data, valid, settings, spec["strategy"], []))


def _train(learner: Learner, session: "Session") -> str:
    from progsmith.flows.derivation import learn_derivation

    searches = learner.searches(session.run.spec["seed"])
    return learn_derivation(session, searches, record_of(session.run), "learn behaviours")
