"""Read pose tracks or sensor tables, and featurise them, to learn a program for each behaviour."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low
from typing import Any, Self

from progsmith.common.errors import InputError
from progsmith.common.settings import flatten, gather
from progsmith.data.recordings.folder import find_files
from progsmith.data.recordings.load import read_recordings
from progsmith.data.recordings.truth import Truth, require_labels, truths_of
from progsmith.jobs.derivation.learner import Learner
from progsmith.jobs.job import Request
from progsmith.jobs.series.poses.check import describe
from progsmith.jobs.series.poses.record import PoseRecord
from progsmith.jobs.series.poses.settings import PoseSettings, pose_settings
from progsmith.jobs.series.poses.summary import actor_notes
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.poses.evidence.assessment import assess
from progsmith.languages.poses.features.faults import fault_notes
from progsmith.languages.poses.features.recipe import recipe_for
from progsmith.languages.poses.learning.actors import sampled
from progsmith.languages.poses.learning.behaviours import behaviours_in
from progsmith.languages.poses.learning.problem import problem_of, schema_of
from progsmith.languages.poses.learning.samples import Sample
from progsmith.languages.poses.learning.study import Study, Target, is_measured, learnable
from progsmith.search.derivation.schedule import Schedule
from progsmith.search.derivation.search import Search
from progsmith.store.runs import StoredRun

_MOST_TERMS = 100
_BOUT_COST, _BOUT_DECAY = 0.3, 0.025
"""Over the number of bouts, these are added to a rule's cost and to the weights' decay.

The frames of a bout are alike, so it is the bouts that say how much can be learned.
"""


@dataclass(frozen=True)
class PoseLearner(Learner):
    flow = "learn behaviours"
    can_use_device = False

    folders: list[Path]
    settings: PoseSettings
    strategy: str
    truths: list[Truth]
    samples: dict[Target, Sample]
    design: dict[str, Any]
    """All that a run needs besides its programs, as JSON data."""

    @classmethod
    def prepare(
        cls,
        data: Path,
        valid: Path | None,
        settings: PoseSettings,
        strategy: str,
        notes: list[str],
        design: dict[str, Any] | None = None,
    ) -> Self:
        """A run that is resumed keeps the choices in its `design`."""
        folders = [data, valid] if valid else [data]
        train, held = (_truths(path, settings, notes) if path else [] for path in (data, valid))
        truths = [*train, *held]
        settings.labels.scored.check_names([truth.recording.name for truth in truths])
        is_resumed = design is not None
        if design is None:
            settings = settings.suited_to(train)
            design = _first_design(train, truths, settings, notes)
        study = Study(design["recipe"], train, held, settings.windows)
        targets = study.targets(design["behaviours"], settings.data.holdout, notes)
        targets = learnable(targets, data, every=is_resumed)
        actor, one_label = settings.labels.actor, design["otherwise"] is None
        samples = sampled(study, targets, actor, choose=not is_resumed, one_label=one_label)
        if not is_resumed:
            design["behaviours"] = [_described(t, samples[t], settings) for t in samples]
        notes += actor_notes(design)
        learner = cls(folders, settings, strategy, truths, samples, design)
        learner.searches(0)  # Refuses a search that could not begin.
        return learner

    @classmethod
    def check(cls, request: Request) -> dict[str, Any]:
        return describe(request.data, _settings(request))

    @classmethod
    def read(cls, request: Request, warnings: list[str]) -> Self:
        settings = _settings(request)
        return cls.prepare(request.data, request.valid, settings, request.strategy, warnings)

    @classmethod
    def reread(cls, run: StoredRun, data: Path, valid: Path | None) -> Self:
        spec, settings = run.spec, pose_settings(run.spec["settings"])
        for folder, stored in zip(filter(None, (data, valid)), spec["fingerprints"], strict=True):
            found = find_files(folder, []).fingerprints()
            for file in sorted(stored.keys() | found.keys()):
                if stored.get(file) != found.get(file):
                    change = "changed" if file in stored else "added"
                    raise InputError(
                        f"{folder}: {file} was {change if file in found else 'removed'} since run "
                        f"'{run.name}' began. Undo that, or start a new run."
                    )
        return cls.prepare(data, valid, settings, spec["strategy"], [], spec["design"])

    def spec(self) -> dict[str, Any]:
        return {
            "settings": flatten(self.settings),
            "design": self.design,
            "fingerprints": [find_files(folder, []).fingerprints() for folder in self.folders],
        }

    def searches(self, seed: int, device: str = "cpu") -> dict[str, Search]:
        searches, program = {}, self.settings.program
        terms = {about["name"]: about["terms"] for about in self.design["behaviours"]}
        for target, sample in self.samples.items():
            problem = problem_of(target, sample, terms[target.name], seed)
            cost = program.cost_weight + _BOUT_COST / target.bouts
            settings = replace(self.settings, program=replace(program, cost_weight=cost))
            decay = Schedule.decay + _BOUT_DECAY / target.bouts
            schedule = Schedule(looks=1, first_keep=3, decay=decay)
            search = Search(problem, settings, self.strategy, seed, schedule=schedule)
            searches[target.name] = search
        return searches

    def record(self, run: StoredRun, grammars: Mapping[str, DifferentiableGrammar]) -> PoseRecord:
        unmeasured = [target.name for target in self.samples if not is_measured(target.counts)]
        held_out = max(target.counts["held_out"]["frames"] for target in self.samples)
        return PoseRecord(run, grammars, unmeasured, held_out, self.assess)

    def assess(self, folds: Mapping[str, list[str]]) -> dict[str, Any]:
        return assess(self.design, self.truths, [*self.samples], self.settings.bouts.given, folds)


def _truths(path: Path, settings: PoseSettings, notes: list[str]) -> list[Truth]:
    recordings = read_recordings(path, settings, notes)
    require_labels(path, recordings, notes)
    return truths_of(recordings, settings, notes)


def _first_design(
    train: list[Truth], truths: list[Truth], settings: PoseSettings, notes: list[str]
) -> dict[str, Any]:
    recipe = recipe_for([truth.recording.tracks for truth in train], settings, notes)
    notes += (note for truth in truths for note in fault_notes(truth.recording, recipe))
    behaviours, otherwise = behaviours_in(train, settings.labels.behaviours)
    return {
        "recipe": recipe,
        "fps": median_low(truth.recording.fps for truth in truths),
        "animals": list(train[0].recording.tracks.animals),
        "otherwise": otherwise,
        "behaviours": behaviours,
    }


def _described(target: Target, sample: Sample, settings: PoseSettings) -> dict[str, Any]:
    return target.about | {
        "terms": min(settings.program.max_rules, _MOST_TERMS, len(sample.pool.terms)),
        "schema": vars(schema_of(target, sample)),
        "counts": target.counts,
        "split": target.splits[0].method,
    }


def _settings(request: Request) -> PoseSettings:
    return pose_settings(gather(None, request.changes, {"poses.fps": request.flags.get("--fps")}))
