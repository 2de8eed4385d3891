"""The job of learning sequence classifiers: this module is a `Job`."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from progsmith.common.settings import flatten
from progsmith.jobs.derivation.record import ONLY, DerivationRecord
from progsmith.jobs.job import Plan
from progsmith.jobs.series.sequence_learner import STRATEGIES, Design
from progsmith.jobs.series.sequence_run import SequenceRun as load
from progsmith.jobs.series.sequence_settings import sequence_settings
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.folder import fingerprints, read_folder, write_folder
from progsmith.languages.sequences.generate import mice
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.store.writer import Writer

if TYPE_CHECKING:
    from progsmith.tasks.session import Session

__all__ = ["STRATEGIES", "check_with", "generate", "load", "plan", "reopen"]

SAMPLE_SIZE = 2000
DEMO_ROUNDS = None

_FEW_LABELS = 20
_log = logging.getLogger("progsmith")


def generate(language: str, folder: Path, size: int, seed: int) -> None:
    write_folder(folder, mice(size, seed))


def check_with(language: str, path: Path, changes: dict[str, Any]) -> dict[str, Any]:
    sequence_settings(changes)
    data = read_folder(path, need_labels=(path / "labels.npy").exists())
    found: dict[str, Any] = {
        "examples": len(data),
        "shortest": int(data.lengths.min()),
        "longest": int(data.lengths.max()),
        "features": data.frames.shape[2],
    }
    if data.labels is None:
        return found | {
            "warnings": [f"{data.sources.labels}: absent, so only predict can use this"]
        }
    schema = SeriesSchema.of(data)
    return found | {
        "groups": {
            name: [schema.names[at] for at in group] for name, group in schema.groups.items()
        },
        "labelled": "each frame" if schema.per_frame else "each example",
        "classes": _class_counts(data),
        "warnings": _warnings(data, schema),
    }


def plan(
    language: str, strategy: str, data: Path, valid: Path | None, changes: dict[str, Any]
) -> Plan:
    settings = sequence_settings(changes)
    train, held = _read(data, valid)
    schema = Design.checked(train, held, settings, strategy).schema
    for warning in _warnings(train, schema):
        _log.warning("%s", warning)
    spec = {
        "settings": flatten(settings),
        "schema": vars(schema),
        "fingerprints": [fingerprints(split) for split in (train, held) if split],
    }
    return Plan(spec, partial(_train, train, held))


def reopen(writer: Writer, data: Path, valid: Path | None) -> Callable[["Session"], str]:
    run, splits = writer.run, _read(data, valid)
    for folder, split, stored in zip((data, valid), splits, run.spec["fingerprints"], strict=False):
        assert folder is not None and split is not None
        for file, fingerprint in fingerprints(split).items():
            if stored[file] != fingerprint:
                raise run.refusal(folder / file)
    return partial(_train, *splits)


def _read(data: Path, valid: Path | None) -> tuple[Sequences, Sequences | None]:
    train = read_folder(data, need_labels=True)
    return train, None if valid is None else read_folder(valid, need_labels=True)


def _class_counts(data: Sequences) -> dict[str, int]:
    classes, counts = np.unique(data.real_labels, return_counts=True)
    return dict(zip(map(str, classes.tolist()), counts.tolist(), strict=True))


def _warnings(data: Sequences, schema: SeriesSchema) -> list[str]:
    constant = [
        f"{data.sources.data}: feature '{name}' never varies, so no program will use it"
        for name, low, high in zip(schema.names, schema.low, schema.high, strict=True)
        if low == high
    ]
    return constant + [
        f"{data.sources.labels}: class {label} has only {count} labels, so its score is unreliable"
        for label, count in _class_counts(data).items()
        if count < _FEW_LABELS
    ]


def _train(train: Sequences, valid: Sequences | None, session: "Session") -> str:
    from progsmith.flows.derivation import learn_derivation

    spec = session.writer.run.spec
    # The compiled kernel is for the CPU, and a GPU loops over frames, so it must be asked for.
    device = session.named_device
    design = Design(
        SeriesSchema(**spec["schema"]), sequence_settings(spec["settings"]), spec["strategy"]
    )
    search = design.learner(train, valid, spec["seed"], device).search
    record = DerivationRecord(session.run, {ONLY: search.problem.grammar})
    return learn_derivation(session, {ONLY: search}, record)
