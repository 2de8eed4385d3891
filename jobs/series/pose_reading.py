"""Read a folder of recordings under a run's settings, for checking, learning or predicting."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.data.recordings.reading import read_recordings
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import Truth, truths_of
from progsmith.jobs.series.pose_settings import PoseRuleSettings, PoseSettings
from progsmith.languages.poses.recipe import coverage_notes, recipe_for
from progsmith.languages.poses.study import Study

_SLOW_RATE = 10
"""The default windows are stretched for recordings with fewer frames a second than this."""


def read_with_coverage(
    path: Path, settings: PoseSettings, notes: list[str], *, need_labels: bool = True
) -> list[Recording]:
    recordings = read_recordings(path, settings, notes, need_labels=need_labels)
    for recording in recordings:
        notes += coverage_notes(recording.tracks, settings.poses.min_confidence)
    return recordings


def checked_truths(
    path: Path, recordings: Sequence[Recording], settings: PoseSettings, notes: list[str]
) -> list[Truth]:
    if not any(recording.labels for recording in recordings):
        causes = "".join(f" {note}" for note in dict.fromkeys(notes))
        raise InputError(
            f"{path}: no recording has labels. They go in labels/, beside poses/, or in a column "
            f"that is named 'label' or that labels.column names.{causes}"
        )
    return truths_of(recordings, settings.labels, notes)


def with_windows_stretched(recordings: Sequence[Recording], settings: PoseSettings) -> PoseSettings:
    """The default windows would hold too few frames of a slow recording."""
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
