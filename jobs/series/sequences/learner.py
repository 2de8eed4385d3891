"""Read arrays of sequences, to learn one classifier from them. They need no featuriser."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from progsmith.common.errors import InputError, require_known
from progsmith.common.seeds import stream
from progsmith.common.settings import flatten
from progsmith.data.sequences.arrays import Sequences, checked_groups
from progsmith.data.sequences.folder import FILES, fingerprints, has_labels, read_folder
from progsmith.jobs.derivation.learner import Learner
from progsmith.jobs.derivation.record import ONLY
from progsmith.jobs.job import Request
from progsmith.jobs.series.sequences.design import SequenceDesign, design_for, stored_design
from progsmith.jobs.series.sequences.methods import GROUPS
from progsmith.jobs.series.sequences.settings import SequenceSettings, sequence_settings
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.whole import WholeSeries
from progsmith.search.derivation.search import Search
from progsmith.store.runs import StoredRun

_FEW_LABELS = 20


@dataclass(frozen=True)
class SequenceLearner(Learner):
    strategies = (*Learner.strategies, "lstm")

    design: SequenceDesign
    train: WholeSeries
    valid: Sequences | None

    @classmethod
    def prepare(
        cls,
        train: Sequences,
        valid: Sequences | None,
        changes: Mapping[str, Any],
        strategy: str = "derivation",
        seed: int = 0,
    ) -> Self:
        """Screening chooses the method. A search with this `seed` need not screen again."""
        require_known("strategy", strategy, cls.strategies)
        data, folds = sequence_settings(changes).data, 0
        schema = SeriesSchema.of(_with_groups(train, data.groups))
        # Each of these raises now what the search would raise later.
        if valid is None:
            train.held_counts(data.holdout)
        else:
            schema.truths(schema.aligned(valid))
        whole = WholeSeries(schema, train, schema.class_weights(data.class_weights, train))
        with threadpool_limits(1):
            settings = sequence_settings(changes, whole, strategy, seed)
        data = settings.data
        if valid is None and strategy != "lstm":
            folds = len(train.folds(data.holdout, data.folds, stream(0, "holdout")))
        design = design_for(schema, replace(settings, data=replace(data, folds=folds)), strategy)
        design.check()
        return cls(design, whole, valid)

    @classmethod
    def check(cls, request: Request) -> dict[str, Any]:
        settings = _settings(request)
        data = read_folder(request.data, need_labels=has_labels(request.data))
        found: dict[str, Any] = {
            "examples": len(data),
            "shortest": int(data.lengths.min()),
            "longest": int(data.lengths.max()),
            "features": data.frames.shape[2],
        }
        if data.labels is None:
            return found | {
                "warnings": [f"{data.sources.labels}: no labels, so only predict can use this"]
            }
        schema = SeriesSchema.of(_with_groups(data, settings.data.groups))
        return found | {
            "groups": {
                name: [schema.names[at] for at in group] for name, group in schema.groups.items()
            },
            "labelled": "each frame" if schema.per_frame else "each example",
            **(
                {"target": dict(zip(("mean", "deviation"), schema.target, strict=True))}
                if schema.target
                else {"classes": _class_counts(data)}
            ),
            "warnings": _warnings(data, schema),
        }

    @classmethod
    def read(cls, request: Request, warnings: list[str]) -> Self:
        _settings(request)  # A faulty one is named before the data is read.
        learner = cls.prepare(
            *_read(request.data, request.valid), request.changes, request.strategy
        )
        warnings += _warnings(learner.train.data, learner.design.schema)
        return learner

    @classmethod
    def reread(cls, run: StoredRun, data: Path, valid: Path | None) -> Self:
        design, (train, held) = stored_design(run.spec), _read(data, valid)
        weights = design.schema.class_weights(design.settings.data.class_weights, train)
        learner = cls(design, WholeSeries(design.schema, train, weights), held)
        for split, stored in zip(learner._splits, run.spec["fingerprints"], strict=True):
            found = fingerprints(split)
            for part, source in zip(FILES, split.sources, strict=True):
                if found[part] != stored[part]:
                    raise run.refusal(Path(source))
        return learner

    def spec(self) -> dict[str, Any]:
        return {
            "settings": flatten(self.design.settings),
            "schema": vars(self.design.schema),
            "fingerprints": [*map(fingerprints, self._splits)],
        }

    def searches(self, seed: int, device: str = "cpu") -> dict[str, Search]:
        return {ONLY: self.search(seed, device)}

    def search(self, seed: int = 0, device: str = "cpu") -> Search:
        return self.design.search(self.train, self.valid, seed, device)

    @property
    def _splits(self) -> list[Sequences]:
        return [split for split in (self.train.data, self.valid) if split]


def _settings(request: Request) -> SequenceSettings:
    if request.flags:
        raise InputError("--fps is for poses and sensor tables. Sequences count in frames.")
    return sequence_settings(request.changes)


def _with_groups(train: Sequences, data_set: str) -> Sequences:
    if not data_set:
        return train
    require_known("data.groups", data_set, GROUPS)
    source = f"{train.sources.data}, with the groups of {data_set}"
    groups = checked_groups(GROUPS[data_set], (), train.frames.shape[2], source)
    return replace(train, groups=groups)


def _read(data: Path, valid: Path | None) -> tuple[Sequences, Sequences | None]:
    train = read_folder(data, need_labels=True)
    return train, None if valid is None else read_folder(
        valid, need_labels=True, split="TEST", like=(train.is_numeric, train.step)
    )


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
        if count < _FEW_LABELS and schema.classes
    ]
