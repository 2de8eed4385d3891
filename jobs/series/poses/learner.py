"""Read pose tracks or sensor tables, and featurise them, to learn a program for each behaviour."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from progsmith.common.errors import InputError
from progsmith.common.settings import flatten, gather
from progsmith.data.recordings.folder import find_files
from progsmith.data.recordings.truth import Truth
from progsmith.jobs.derivation.learner import Learner
from progsmith.jobs.job import Request
from progsmith.jobs.series.poses.check import describe
from progsmith.jobs.series.poses.problems import Prepared, with_groups, with_terms
from progsmith.jobs.series.poses.reading import (
    checked_truths,
    read_with_coverage,
    study_of,
    with_windows_suited,
)
from progsmith.jobs.series.poses.record import PoseRecord
from progsmith.jobs.series.poses.settings import PoseSettings, pose_settings, stored_pose_settings
from progsmith.jobs.series.poses.summary import actor_notes
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.poses.assessment import Assessor
from progsmith.languages.poses.classifier import stored_design
from progsmith.languages.poses.recipe import recipe_for
from progsmith.languages.poses.signals import runs
from progsmith.languages.poses.study import Study, Target, caution, is_learnable, is_measured
from progsmith.languages.poses.tracking_faults import fault_notes
from progsmith.search.derivation.search import Search, check_search
from progsmith.store.runs import StoredRun


@dataclass(frozen=True)
class PoseLearner(Learner):
    flow = "learn behaviours"
    can_use_device = False

    folders: list[Path]
    settings: PoseSettings
    strategy: str
    study: Study
    behaviours: list[Prepared]

    @classmethod
    def prepare(
        cls,
        data: Path,
        valid: Path | None,
        settings: PoseSettings,
        strategy: str,
        notes: list[str],
        design: Mapping[str, Any] | None = None,
    ) -> Self:
        """A run that is resumed keeps the choices in its `design`."""

        def truths(path: Path) -> list[Truth]:
            return checked_truths(path, read_with_coverage(path, settings, notes), settings, notes)

        train, held = truths(data), truths(valid) if valid else []
        if design:
            study = study_of(design["recipe"], train, held, settings, notes)
            targets = _as_stored(study, design, data)
        else:
            settings = with_windows_suited(train, settings)
            recipe = recipe_for([truth.recording.tracks for truth in train], settings, notes)
            notes += (
                note for own in (*train, *held) for note in fault_notes(own.recording, recipe)
            )
            study = study_of(recipe, train, held, settings, notes)
            targets = _learnable(study, data)
        if settings.terms.most:
            behaviours = with_terms(study, targets, settings, choose_actors=not design)
        else:
            behaviours = with_groups(study, targets, settings)
        check_search(behaviours[0].problem(0).grammar, settings, strategy)
        learner = cls([data, valid] if valid else [data], settings, strategy, study, behaviours)
        notes += actor_notes(learner.design)
        return learner

    @classmethod
    def check(cls, request: Request) -> dict[str, Any]:
        return describe(request.data, _settings(request))

    @classmethod
    def read(cls, request: Request, warnings: list[str]) -> Self:
        return cls.prepare(
            request.data, request.valid, _settings(request), request.strategy, warnings
        )

    @classmethod
    def reread(cls, run: StoredRun, data: Path, valid: Path | None) -> Self:
        spec, settings = run.spec, stored_pose_settings(run.spec)
        for folder, stored in zip(filter(None, (data, valid)), spec["fingerprints"], strict=True):
            found = _fingerprints(folder, settings)
            for file in sorted(stored.keys() | found.keys()):
                if stored.get(file) != found.get(file):
                    change = "changed" if file in stored else "added"
                    raise InputError(
                        f"{folder}: {file} was {change if file in found else 'removed'} since run "
                        f"'{run.name}' began. Undo that, or start a new run."
                    )
        return cls.prepare(
            data, valid, settings, spec["strategy"], [], stored_design(spec["design"])
        )

    def spec(self) -> dict[str, Any]:
        return {
            "settings": flatten(self.settings),
            "design": self.design,
            "fingerprints": [_fingerprints(folder, self.settings) for folder in self.folders],
        }

    def searches(self, seed: int, device: str = "cpu") -> dict[str, Search]:
        return {
            own.target.name: Search(
                own.problem(seed),
                _with_penalties_for_few_bouts(self.settings, own.target),
                self.strategy,
                seed,
            )
            for own in self.behaviours
        }

    def record(self, run: StoredRun, grammars: Mapping[str, DifferentiableGrammar]) -> PoseRecord:
        assessor = self.assessor if self.settings.terms.most else None
        return PoseRecord(run, grammars, self.unmeasured, self.held_out, assessor)

    @property
    def held_out(self) -> int:
        return max(int(own.target.counts["held_out"]["frames"]) for own in self.behaviours)

    @property
    def assessor(self) -> Assessor:
        targets = [own.target for own in self.behaviours]
        return Assessor(self.study, targets, self.design, self.settings.bouts.given)

    @property
    def unmeasured(self) -> Collection[str]:
        return [own.target.name for own in self.behaviours if not is_measured(own.target.counts)]

    @cached_property
    def design(self) -> dict[str, Any]:
        """All that a run needs besides its programs, as JSON data."""
        study = self.study
        return {
            "recipe": study.recipe,
            "fps": float(np.quantile([t.recording.fps for t in study.truths], 0.5, method="lower")),
            "animals": list(study.truths[0].recording.tracks.animals),
            "otherwise": study.otherwise,
            "behaviours": [
                {
                    **target.about,
                    "schema": vars(schema),
                    "counts": target.counts,
                    "split": target.splits[0].method,
                    "held_out": {
                        truth.recording.name: truth.recording.times[np.c_[runs(frames)]].tolist()
                        for truth, frames in zip(study.truths, target.splits[-1].valid, strict=True)
                        if frames.any()
                    },
                }
                for target, schema, *_ in self.behaviours
            ],
        }


def _learnable(study: Study, data: Path) -> list[Target]:
    if targets := [own for own in study.targets if is_learnable(own.counts) and study.is_seen(own)]:
        return targets
    causes = (
        caution(own.name, own.counts) or f"'{own.name}' is never tracked" for own in study.targets
    )
    raise InputError(f"{data}: {'; '.join(causes)}")


def _as_stored(study: Study, design: Mapping[str, Any], data: Path) -> list[Target]:
    found = {target.name: target for target in study.targets}
    if absent := [own["name"] for own in design["behaviours"] if own["name"] not in found]:
        raise InputError(
            f"{data}: its labels were misread when the run began, and hold no '{absent[0]}'. The "
            "run still predicts, but to learn more, start a new one."
        )
    return [
        replace(found[own["name"]], about=dict(own), counts=own["counts"])
        for own in design["behaviours"]
    ]


def _fingerprints(folder: Path, settings: PoseSettings) -> dict[str, str]:
    return find_files(folder, settings.poses.reader).fingerprints()


def _settings(request: Request) -> PoseSettings:
    return pose_settings(gather(None, request.changes, {"poses.fps": request.flags.get("--fps")}))


def _with_penalties_for_few_bouts(settings: PoseSettings, target: Target) -> PoseSettings:
    """The frames of a bout are alike, so it is the bouts that say how much can be learned."""
    data, bouts = settings.data, target.bouts
    cost = settings.program.cost_weight + data.bout_cost / bouts
    return replace(
        settings,
        program=replace(settings.program, cost_weight=cost),
        train=replace(settings.train, decay=settings.train.decay + data.bout_decay / bouts),
    )
