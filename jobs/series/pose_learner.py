"""Read pose tracks or sensor tables, and featurise them, to learn a program for each behaviour."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from progsmith.common.errors import InputError
from progsmith.common.settings import flatten, gather
from progsmith.data.recordings.folder import find_files
from progsmith.data.recordings.truth import Truth
from progsmith.jobs.derivation.learner import Learner
from progsmith.jobs.job import Request
from progsmith.jobs.series.pose_check import describe
from progsmith.jobs.series.pose_reading import (
    checked_truths,
    read_with_coverage,
    study_of,
    with_windows_stretched,
)
from progsmith.jobs.series.pose_settings import PoseSettings, pose_settings, stored_pose_settings
from progsmith.languages.poses.examples import FrameExamples, schema_of
from progsmith.languages.poses.samples import FrameSample, draw_samples
from progsmith.languages.poses.signals import runs
from progsmith.languages.poses.study import Study, Target, caution, is_learnable, is_measured
from progsmith.languages.sequences.problem import SeriesProblem
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import FRAME
from progsmith.search.derivation.search import Search, check_search
from progsmith.store.runs import StoredRun


@dataclass(frozen=True)
class PoseLearner(Learner):
    flow = "learn behaviours"

    folders: list[Path]
    settings: PoseSettings
    strategy: str
    study: Study
    targets: list[Target]
    samples: list[tuple[FrameSample, FrameSample]]
    schemas: list[SeriesSchema]

    @classmethod
    def prepare(
        cls, data: Path, valid: Path | None, settings: PoseSettings, strategy: str, notes: list[str]
    ) -> Self:
        def truths(path: Path) -> list[Truth]:
            return checked_truths(path, read_with_coverage(path, settings, notes), settings, notes)

        train, held = truths(data), truths(valid) if valid else []
        settings = with_windows_stretched([truth.recording for truth in train], settings)
        study = study_of(train, held, settings, notes)
        targets = [target for target in study.targets if is_learnable(target.counts)]
        if not targets:
            causes = (caution(target.name, target.counts) for target in study.targets)
            raise InputError(f"{data}: {'; '.join(map(str, causes))}")
        windows = [FRAME, *settings.rules.parsed_windows()]
        samples = draw_samples(study, targets, windows, settings.data.frames)
        schemas = [schema_of(study.recipe, train) for train, _ in samples]
        check_search(settings.rules.grammar(schemas[0]), settings, strategy)
        folders = [data, valid] if valid else [data]
        return cls(folders, settings, strategy, study, targets, samples, schemas)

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
        return cls.prepare(data, valid, settings, spec["strategy"], [])

    def spec(self) -> dict[str, Any]:
        return {
            "settings": flatten(self.settings),
            "design": self._design(),
            "fingerprints": [_fingerprints(folder, self.settings) for folder in self.folders],
        }

    def searches(self, seed: int, device: str = "cpu") -> dict[str, Search]:
        """These always train on the CPU."""
        rules, data, searches = self.settings.rules, self.settings.data, {}
        for target, samples, schema in zip(self.targets, self.samples, self.schemas, strict=True):
            examples = FrameExamples(schema, [FRAME, *rules.parsed_windows()], samples, data, seed)
            problem = SeriesProblem(rules.grammar(schema), examples, data.softness)
            settings = _with_penalties_for_few_bouts(self.settings, target)
            searches[target.name] = Search(problem, settings, self.strategy, seed)
        return searches

    @property
    def unmeasured(self) -> Collection[str]:
        return [target.name for target in self.targets if not is_measured(target.counts)]

    def _design(self) -> dict[str, Any]:
        """Return, as JSON data, all that a run needs besides its programs."""
        study = self.study
        return {
            "recipe": study.recipe,
            "fps": float(np.quantile([t.recording.fps for t in study.truths], 0.5, method="lower")),
            "animals": list(study.truths[0].recording.tracks.animals),
            "exclusive": study.exclusive,
            "otherwise": study.otherwise,
            "behaviours": [
                {
                    **target.about,
                    "schema": vars(schema),
                    "counts": target.counts,
                    "split": target.split.method,
                    "held_out": {
                        truth.recording.name: truth.recording.times[np.c_[runs(frames)]].tolist()
                        for truth, frames in zip(study.truths, target.split.valid, strict=True)
                        if frames.any()
                    },
                }
                for target, schema in zip(self.targets, self.schemas, strict=True)
            ],
        }


def _fingerprints(folder: Path, settings: PoseSettings) -> dict[str, str]:
    return find_files(folder, settings.poses.plain_only).fingerprints()


def _settings(request: Request) -> PoseSettings:
    return pose_settings(gather(None, request.changes, {"poses.fps": request.flags.get("--fps")}))


def _with_penalties_for_few_bouts(settings: PoseSettings, target: Target) -> PoseSettings:
    """The frames of a bout are alike, so it is the bouts that say how much can be learned."""
    bouts, data = sum(counts["bouts"] for counts in target.counts.values()), settings.data
    cost = settings.program.cost_weight + data.bout_cost / bouts
    return replace(
        settings,
        program=replace(settings.program, cost_weight=cost),
        train=replace(settings.train, decay=settings.train.decay + data.bout_decay / bouts),
    )
