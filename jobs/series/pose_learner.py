"""Put recordings and the derivation search together. This needs no server or store."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.data.recordings.reading import read_recordings
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import Truth, truths_of
from progsmith.jobs.series.pose_settings import PoseRuleSettings, PoseSettings
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.poses.features import runs
from progsmith.languages.poses.problem import BehaviourProblem, schema_of
from progsmith.languages.poses.recipe import coverage_notes, recipe_for
from progsmith.languages.poses.samples import FrameSample, draw_samples
from progsmith.languages.poses.study import Study, Target, caution, is_learnable
from progsmith.languages.sequences.rules import sequence_grammar
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import FRAME
from progsmith.search.derivation.search import Search, check_search

_SLOW_RATE = 10
"""The default windows are stretched for recordings with fewer frames a second than this."""


def grammar_for(settings: PoseSettings, schema: SeriesSchema) -> DifferentiableGrammar:
    return sequence_grammar(settings.rules.for_grammar, schema, settings.rules.parsed_windows())


def require_labels(path: Path, recordings: Sequence[Recording], notes: list[str]) -> None:
    if not any(recording.labels for recording in recordings):
        causes = "".join(f" {note}" for note in dict.fromkeys(notes))
        raise InputError(
            f"{path}: no recording has labels. They go in labels/, beside poses/, or in a column "
            f"that is named 'label' or that labels.column names.{causes}"
        )


def read_truths(path: Path, settings: PoseSettings, notes: list[str]) -> list[Truth]:
    recordings = read_recordings(path, settings, notes)
    require_labels(path, recordings, notes)
    for recording in recordings:
        notes += coverage_notes(recording.tracks, settings.poses.min_confidence)
    return truths_of(recordings, settings.labels, notes)


def suited_to(recordings: Sequence[Recording], settings: PoseSettings) -> PoseSettings:
    """Stretch the default windows if they would hold too few frames."""
    stretch = math.ceil(_SLOW_RATE / min(recording.fps for recording in recordings) - 0.01)
    if stretch <= 1 or settings.rules.windows != PoseRuleSettings.windows:
        return settings
    names = (w._replace(size=w.size * stretch).name for w in settings.rules.parsed_windows())
    return replace(settings, rules=replace(settings.rules, windows=" ".join(names)))


def study_of(
    train: Sequence[Truth], valid: Sequence[Truth], settings: PoseSettings, notes: list[str]
) -> Study:
    recipe = recipe_for([truth.recording.tracks for truth in train], settings, notes)
    longest = max(window.milliseconds for window in settings.rules.parsed_windows()) / 1000
    holdout = settings.data.holdout, settings.data.split
    return Study.of(recipe, train, valid, settings.labels, holdout, longest, notes)


def _thrifty(settings: PoseSettings, target: Target) -> PoseSettings:
    """The frames of a bout are alike, so it is the bouts that say how much can be learned."""
    bouts, data = sum(counts["bouts"] for counts in target.counts.values()), settings.data
    cost = settings.program.cost_weight + data.bout_cost / bouts
    return replace(
        settings,
        program=replace(settings.program, cost_weight=cost),
        train=replace(settings.train, decay=settings.train.decay + data.bout_decay / bouts),
    )


@dataclass(frozen=True)
class Learner:
    settings: PoseSettings
    strategy: str
    study: Study
    targets: list[Target]
    samples: list[tuple[FrameSample, FrameSample]]
    schemas: list[SeriesSchema]

    @classmethod
    def prepare(
        cls,
        data: Path,
        valid: Path | None,
        settings: PoseSettings,
        strategy: str,
        notes: list[str],
    ) -> "Learner":
        """Read and check the data and the settings. None of this depends on the seed."""
        train = read_truths(data, settings, notes)
        held = read_truths(valid, settings, notes) if valid else []
        settings = suited_to([truth.recording for truth in train], settings)
        study = study_of(train, held, settings, notes)
        targets = [target for target in study.targets if is_learnable(target.counts)]
        if not targets:
            causes = (caution(target.name, target.counts) for target in study.targets)
            raise InputError(f"{data}: {'; '.join(map(str, causes))}")
        windows = [FRAME, *settings.rules.parsed_windows()]
        samples = draw_samples(study, targets, windows, settings.data.frames)
        schemas = [schema_of(study.recipe, train) for train, _ in samples]
        check_search(grammar_for(settings, schemas[0]), settings, strategy)
        return cls(settings, strategy, study, targets, samples, schemas)

    def searches(self, seed: int) -> dict[str, Search]:
        """Return a search for each behaviour."""
        settings, searches = self.settings, {}
        windows = [FRAME, *settings.rules.parsed_windows()]
        for target, samples, schema in zip(self.targets, self.samples, self.schemas, strict=True):
            grammar = grammar_for(settings, schema)
            problem = BehaviourProblem(grammar, windows, schema, samples, settings.data, seed)
            searches[target.name] = Search(problem, _thrifty(settings, target), self.strategy, seed)
        return searches

    def design(self) -> dict[str, Any]:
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
