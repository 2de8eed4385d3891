"""What the labels say of each frame: which animal does what, and which frames were scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.errors import InputError
from progsmith.data.recordings import sleap
from progsmith.data.recordings.labels import ANNOTATED, Labels
from progsmith.data.recordings.raters import Marks, agreement, majority
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import RecordingSettings, Spans
from progsmith.data.recordings.subjects import declared_subjects, subjects_in, tracks_of
from progsmith.data.tables.names import folded, quoted, require

_LATE = (
    "Check the frame rate, and that the times are in seconds. Columns of frames are named "
    "start_frame and stop_frame."
)


@dataclass(frozen=True, eq=False)
class Truth:
    recording: Recording
    scored: Flags
    marked: dict[tuple[int, str], Flags]
    """The frames of each animal's position and each behaviour's folded name."""
    actorless: frozenset[str] = frozenset()
    """The behaviours with bouts of no known animal, which are marked under the first."""
    raters: Mapping[str, Marks] = field(default_factory=dict)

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
    labelled = [(own, own.labels) for own in recordings if own.labels is not None]
    declared, chosen = declared_subjects(settings.labels.subjects), settings.labels.rater
    social = [labels for own, labels in labelled if len(own.tracks.animals) > 1]
    everyone = subjects_in(social, declared)
    if chosen:
        raters = (sheet.rater for _, labels in labelled for sheet in labels.sheets or [labels])
        chosen = require(chosen, dict.fromkeys(filter(None, raters)), "rater", "labels.rater")
    truths = []
    for recording, labels in labelled:
        animals = tracks_of(labels, recording.tracks, declared, everyone)
        raters_marks = _by_rater(recording, labels, animals, settings.labels.scored, notes)
        if chosen and chosen not in raters_marks:
            notes.append(f"{labels.path}: '{chosen}' did not score it, so it is left out")
            continue
        marks = raters_marks[chosen] if chosen else majority([*raters_marks.values()])
        unplaced = (b.behaviour for b in labels.bouts if animals.get(b.subject, 0) is None)
        truths.append(Truth(recording, *marks, frozenset(map(folded, unplaced)), raters_marks))
    if not chosen and (rows := agreement([truth.raters for truth in truths])):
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


def _by_rater(
    recording: Recording,
    labels: Labels,
    animals: Mapping[str, int | None],
    annotated: Spans,
    notes: list[str],
) -> dict[str, Marks]:
    declared, raters = annotated.of(recording.name), dict[str, Marks]()
    for sheet in labels.sheets or [labels]:
        _check_fit(recording, sheet, notes, partial=bool(declared))
        spans: dict[tuple[int, str], list[tuple[float, float]]] = {}
        marks = []
        for subject, behaviour, start, stop in sheet.bouts:
            if folded(behaviour) == ANNOTATED:
                marks.append((start, stop))
            elif subject in animals:
                whose = animals[subject] or 0, folded(behaviour)
                spans.setdefault(whose, []).append((start, stop))
        scored, marked = raters.setdefault(sheet.rater, Marks(np.ones(len(recording), bool), {}))
        for limit, unit in (
            (sheet.covered, sheet.unit),
            (marks, sheet.unit),
            (declared, "seconds"),
        ):
            if limit:
                scored &= recording.during(limit, unit)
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
    if tracks.format != sleap.ANALYSIS or not np.isfinite(tracks.points[..., 0]).any():
        return ""
    return (
        f"SLEAP may have trimmed {tracks.path.name} to the frames that have instances. If it cut "
        "the start, every label is on the wrong frame. Export all frames, or give the .slp file."
    ) + ("" if recording.rate_source == "its labels" else " Or the frame rate may be wrong.")
