"""What the labels say of each frame: which animal does what, and which frames were scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.errors import InputError
from progsmith.data.recordings.labels.labels import ANNOTATED, Labels
from progsmith.data.recordings.labels.subjects import declared_subjects, subjects_in, tracks_of
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.data.recordings.tracks.tracks import SLEAP_H5
from progsmith.data.tables.names import folded, quoted, require

_Spans = list[tuple[float, float]]
_LATE = (
    "Check the frame rate, and that the times are in seconds. Columns of frames are named "
    "start_frame and stop_frame."
)


class _Marks(NamedTuple):
    """One rater's part of a `Truth`."""

    scored: Flags
    marked: dict[tuple[int, str], Flags]

    def of(self, whose: tuple[int, str]) -> Flags:
        return self.scored & self.marked.get(whose, False)


@dataclass(frozen=True, eq=False)
class Truth:
    recording: Recording
    scored: Flags
    marked: dict[tuple[int, str], Flags]
    """The frames of each animal's position and each behaviour's folded name."""
    actorless: frozenset[str] = frozenset()
    """The behaviours with bouts of no known animal, which are marked under the first."""
    raters: Mapping[str, _Marks] = field(default_factory=dict)

    def of(self, animal: int, behaviour: str) -> Flags:
        on = self.marked.get((animal, folded(behaviour)))
        return np.zeros_like(self.scored) if on is None else on & self.scored

    def of_any(self, behaviour: str) -> Flags:
        animals = range(len(self.recording.tracks.animals))
        return np.asarray(np.any([self.of(at, behaviour) for at in animals], axis=0))


def truths_of(
    recordings: Sequence[Recording], settings: RecordingSettings, notes: list[str]
) -> list[Truth]:
    """Lay the labels along the frames of each recording that has any."""
    declared, chosen = declared_subjects(settings.labels.subjects), settings.labels.rater
    social = (sheet for r in recordings if len(r.tracks.animals) > 1 for sheet in r.labels)
    everyone, truths = subjects_in(social, declared), []
    if chosen:
        raters = (sheet.rater for r in recordings for sheet in r.labels if sheet.rater)
        chosen = require(chosen, dict.fromkeys(raters), "rater", "labels.rater")
    for recording in (recording for recording in recordings if recording.labels):
        labels, spans = recording.labels, settings.labels.scored.of(recording.name)
        animals = tracks_of(labels, recording.tracks, declared, everyone)
        by_rater = _by_rater(recording, animals, spans, notes)
        if chosen and chosen not in by_rater:
            notes.append(f"{labels[0].path}: '{chosen}' did not score it, so it is left out")
            continue
        marks = by_rater[chosen] if chosen else _majority([*by_rater.values()])
        bouts = (bout for sheet in labels for bout in sheet.bouts)
        actorless = (folded(b.behaviour) for b in bouts if animals.get(b.subject, 0) is None)
        truths.append(Truth(recording, *marks, frozenset(actorless), by_rater))
    if not chosen and (rows := rater_agreement(truths)):
        names = quoted(sorted({name for truth in truths for name in truth.raters}))
        notes.append(
            f"The raters {names} agree at F1 {np.mean([row['f1'] for row in rows]):.2f}. A "
            "behaviour is on where more than half of them say so. labels.rater chooses one."
        )
    return truths


def require_labels(path: Path, recordings: Sequence[Recording], notes: list[str]) -> None:
    if not any(recording.labels for recording in recordings):
        causes = "".join(f" {note}" for note in dict.fromkeys(notes))
        raise InputError(
            f"{path}: no recording has labels. They go in labels/, beside poses/, or in a column "
            f"that is named 'label' or that labels.column names.{causes}"
        )


def rater_agreement(truths: Sequence[Truth]) -> list[dict[str, Any]]:
    """Compare each two raters on each behaviour, over the frames that both scored."""
    counts: dict[tuple[str, str], Any] = {}
    lanes = sorted({whose for t in truths for marks in t.raters.values() for whose in marks.marked})
    for raters in (truth.raters for truth in truths):
        for (one, other), whose in product(combinations(sorted(raters), 2), lanes):
            codes = 2 * raters[one].of(whose) + raters[other].of(whose)
            row, both = (whose[1], f"{one} and {other}"), raters[one].scored & raters[other].scored
            counts[row] = counts.get(row, 0) + np.bincount(codes[both], minlength=4)
    return [_scores(*row, *found.tolist()) for row, found in counts.items() if found[1:].any()]


def _scores(
    behaviour: str, raters: str, neither: int, second: int, first: int, both: int
) -> dict[str, Any]:
    by_chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return {
        "behaviour": behaviour,
        "raters": raters,
        "f1": 2 * both / (2 * both + first + second),
        "kappa": 2 * (both * neither - first * second) / by_chance if by_chance else None,
        "frames": neither + second + first + both,
    }


def _majority(raters: Sequence[_Marks]) -> _Marks:
    """A behaviour is on where more than half of those who scored the frame say so."""
    voters = np.sum([marks.scored for marks in raters], axis=0)
    lanes = dict.fromkeys(whose for marks in raters for whose in marks.marked)
    votes = {whose: np.sum([marks.of(whose) for marks in raters], axis=0) for whose in lanes}
    return _Marks(voters > 0, {whose: 2 * count > voters for whose, count in votes.items()})


def _by_rater(
    recording: Recording, animals: Mapping[str, int | None], declared: _Spans, notes: list[str]
) -> dict[str, _Marks]:
    raters: dict[str, _Marks] = {}
    for sheet in recording.labels:
        _check_fit(recording, sheet, notes, partial=bool(declared))
        spans, annotated = dict[tuple[int, str], _Spans](), []
        for subject, behaviour, start, stop in sheet.bouts:
            if folded(behaviour) == ANNOTATED:
                annotated.append((start, stop))
            elif subject in animals:
                whose = animals[subject] or 0, folded(behaviour)
                spans.setdefault(whose, []).append((start, stop))
        scored, marked = raters.setdefault(sheet.rater, _Marks(np.ones(len(recording), bool), {}))
        scored &= recording.during(declared) if declared else True
        for limit in filter(None, (sheet.covered, annotated)):
            scored &= recording.during(limit, sheet.unit)
        for whose, times in spans.items():
            marked[whose] = marked.get(whose, False) | recording.during(times, sheet.unit)
    return raters


def _check_fit(recording: Recording, labels: Labels, notes: list[str], partial: bool) -> None:
    """Labels that do not fit their tracks mean a wrong rate, unit or pairing."""
    frames, seconds = len(recording), recording.times[-1] - recording.times[0]
    if labels.unit == "rows" and labels.covered and not partial:
        rows = int(labels.covered[-1][1])
        if abs(rows - frames) > max(2, 0.01 * frames):
            raise InputError(
                f"{labels.path}: {rows:,} rows for {frames:,} frames. Add a 'time' or a 'frame' "
                "column, or set labels.rate, or declare the span in labels.annotated."
            )
    end = recording.times[-1] if labels.unit == "seconds" else recording.tracks.first_frame + frames
    if late := sum(bout.start >= end for bout in labels.bouts):
        unit = "s" if labels.unit == "seconds" else "frames"
        advice = _if_trimmed(recording) or _LATE
        message = (
            f"{labels.path}: {late:,} of {len(labels.bouts):,} bouts begin after the tracks end, "
            f"at {end:,.6g} {unit}. {advice}"
        )
        if late == len(labels.bouts):
            raise InputError(message)
        notes.append(message)
    elif labels.duration and abs(labels.duration - seconds) > max(1, 0.02 * seconds):
        advice = (labels.duration > seconds and _if_trimmed(recording)) or "Check the frame rate."
        notes.append(
            f"{labels.path}: its video lasts {labels.duration:g} s, but the tracks last "
            f"{seconds:.6g} s. {advice}"
        )


def _if_trimmed(recording: Recording) -> str:
    """Return why SLEAP's analysis file may be short, if this is one. It keeps no frame numbers."""
    tracks = recording.tracks
    if tracks.format != SLEAP_H5 or not np.isfinite(tracks.points[..., 0]).any():
        return ""
    return (
        f"SLEAP may have trimmed {tracks.path.name} to the frames that have instances. If it cut "
        "the start, every label is on the wrong frame. Export all frames, or give the .slp file."
    ) + ("" if recording.rate_source == "its labels" else " Or the frame rate may be wrong.")
