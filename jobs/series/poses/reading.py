"""Read a folder of recordings under a run's settings, for checking, learning or predicting."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.data.recordings.reading import read_recordings
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import Truth, truths_of
from progsmith.jobs.series.poses.settings import GROUP_WINDOWS, PoseRuleSettings, PoseSettings
from progsmith.languages.poses.signals import Recipe
from progsmith.languages.poses.study import Study, Validation, caution
from progsmith.languages.poses.tracking_faults import coverage_notes

_SLOW_RATE = 10
"""The default windows are stretched for recordings with fewer frames a second than this."""
_WINDOWS_IN_THE_DATA, _ALWAYS_KEPT = 100, 2000
"""A default window of over so many milliseconds is kept only if the labels span this many."""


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
    return truths_of(recordings, settings, notes)


def with_windows_suited(truths: Sequence[Truth], settings: PoseSettings) -> PoseSettings:
    """The default windows would hold too few frames of a slow recording, or much of a short one."""
    if settings.rules.windows not in (PoseRuleSettings.windows, GROUP_WINDOWS):
        return settings
    stretch = max(math.ceil(_SLOW_RATE / min(own.recording.fps for own in truths) - 0.01), 1)
    labelled = sum(1000 * own.scored.sum() / own.recording.fps for own in truths)
    longest = max(labelled / _WINDOWS_IN_THE_DATA / stretch, _ALWAYS_KEPT)
    kept = (window for window in settings.rules.parsed_windows() if window.size <= longest)
    names = " ".join(window._replace(size=window.size * stretch).name for window in kept)
    return replace(settings, rules=replace(settings.rules, windows=names))


def study_of(
    recipe: Recipe,
    train: Sequence[Truth],
    valid: Sequence[Truth],
    settings: PoseSettings,
    notes: list[str],
) -> Study:
    longest = max(window.milliseconds for window in settings.rules.parsed_windows()) / 1000
    data = settings.data
    validation = Validation(data.holdout, data.split, longest, cross=settings.terms.most > 0)
    study = Study.of(recipe, train, valid, settings.labels, validation)
    notes += filter(None, (caution(target.name, target.counts) for target in study.targets))
    lost = ((target.name, study.unanswered(target)) for target in study.targets)
    if counts := ", ".join(f"{count:,} of '{name}'" for name, count in lost if count):
        notes.append(
            f"Labelled frames in which the subject is not tracked: {counts}. They cannot be "
            "learned from, and count as missed."
        )
    return study
