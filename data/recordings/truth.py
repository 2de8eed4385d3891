"""What the labels say of each frame: which animal does what, and which frames were scored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.errors import InputError
from progsmith.data.recordings.labels import ANNOTATED, Labels
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import LabelSettings
from progsmith.data.tables import cells
from progsmith.data.tables.names import find, folded, listed, quoted, require

_UNTRACKED = "ignore"
_SPAN = re.compile(r"([\d:.]+)\s*-\s*([\d:.]*)")


@dataclass(frozen=True, eq=False)
class Truth:
    recording: Recording
    scored: Flags
    marked: dict[tuple[int, str], Flags]
    """The frames of each animal's position and each behaviour's folded name."""

    def of(self, animal: int, behaviour: str) -> Flags:
        on = self.marked.get((animal, folded(behaviour)))
        return np.zeros_like(self.scored) if on is None else on & self.scored


def truths_of(
    recordings: Sequence[Recording], settings: LabelSettings, notes: list[str]
) -> list[Truth]:
    """Lay the labels along the frames of each recording that has any."""
    return [
        _truth(recording, recording.labels, settings, notes)
        for recording in recordings
        if recording.labels is not None
    ]


def declared_spans(text: str) -> dict[str, list[tuple[float, float]]]:
    """Read `labels.annotated`. The spans under "" are for every recording that is not named."""
    declared = {}
    for entry in filter(str.strip, re.split(r"[;\n]", text)):
        name, _, spans = entry.rpartition(": ")
        if not name and not _SPAN.match(spans.strip()):
            name, _, spans = entry.partition(":")
        try:
            declared[name.strip()] = [_span(span) for span in spans.split(",")]
        except ValueError:
            raise InputError(
                "Setting 'labels.annotated' must be spans in seconds, such as 0-95, or "
                f"'trial_1: 0-95, 120-150; trial_2: 30-', not '{entry.strip()}'."
            ) from None
    return declared


def _span(text: str) -> tuple[float, float]:
    match = _SPAN.fullmatch(text.strip())
    if match is None:
        raise ValueError(text)
    start, stop = cells.seconds(match[1]), cells.seconds(match[2]) if match[2] else np.inf
    if not start < stop:
        raise ValueError(text)
    return start, stop


def _truth(
    recording: Recording, labels: Labels, settings: LabelSettings, notes: list[str]
) -> Truth:
    spans: dict[tuple[str, str], list[tuple[float, float]]] = {}
    marks = []
    for subject, behaviour, start, stop in labels.bouts:
        if folded(behaviour) == ANNOTATED:
            marks.append((start, stop))
        else:
            spans.setdefault((subject, folded(behaviour)), []).append((start, stop))
    declared = declared_spans(settings.annotated)
    own = declared.get(find(recording.name, declared) or "")
    _check_fit(recording, labels, notes, partial=own is not None)
    scored = np.ones(len(recording), bool)
    for limit, unit in ((labels.covered, labels.unit), (marks, labels.unit), (own, "seconds")):
        if limit:
            scored &= recording.during(limit, unit)
    animals = _animals(recording, labels, [subject for subject, _ in spans], settings, notes)
    marked: dict[tuple[int, str], Flags] = {}
    for (subject, behaviour), times in spans.items():
        if subject not in animals:
            continue
        whose = animals[subject], behaviour
        marked[whose] = marked.get(whose, False) | recording.during(times, labels.unit)
    return Truth(recording, scored, marked)


def _animals(
    recording: Recording,
    labels: Labels,
    subjects: Sequence[str],
    settings: LabelSettings,
    notes: list[str],
) -> dict[str, int]:
    """Return the position of each subject's track. Labels with no subject go to the first."""
    tracks, subjects = recording.tracks.animals, list(dict.fromkeys(subjects))
    given = {}
    for entry in listed(settings.subjects):
        subject, equals, track = entry.partition("=")
        if not equals:
            raise InputError(f"Setting 'labels.subjects' takes SUBJECT=TRACK, not '{entry}'.")
        given[folded(subject)] = track.strip()
    subjects = [subject for subject in subjects if given.get(folded(subject)) != _UNTRACKED]

    def track_of(subject: str) -> str | None:
        if folded(subject) not in given:
            return find(subject, tracks)
        return require(given[folded(subject)], tracks, "track", recording.tracks.path)

    found = {subject: track_of(subject) for subject in subjects}
    unmatched = [subject for subject, track in found.items() if subject and track is None]
    if unmatched and len({folded(subject) for subject in subjects if subject}) > 1:
        raise InputError(
            f"{labels.path}: no track is named like the subject {quoted(unmatched)}. Named "
            f"tracks: {quoted(filter(None, tracks))}. Pair them with --set "
            f"labels.subjects=SUBJECT=TRACK,..., or leave one out with SUBJECT={_UNTRACKED}."
        )
    if len(tracks) > 1 and None in found.values():
        whose = f"The labels of '{unmatched[0]}'" if unmatched else "Labels with no subject"
        notes.append(
            f"{whose} are taken to be about '{tracks[0]}' and the animal nearest to it. "
            "labels.subjects can name another track."
        )
    return {subject: tracks.index(track) if track else 0 for subject, track in found.items()}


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
    late = sum(bout.start >= end for bout in labels.bouts)
    if late:
        unit = "s" if labels.unit == "seconds" else "frames"
        message = (
            f"{labels.path}: {late:,} of {len(labels.bouts):,} bouts begin after the tracks end, "
            f"at {end:,.6g} {unit}. Check the frame rate, and that the times are in seconds."
        )
        if late == len(labels.bouts):
            raise InputError(message)
        notes.append(message)
    elif labels.duration and abs(labels.duration - seconds) > max(1, 0.02 * seconds):
        notes.append(
            f"{labels.path}: its video lasts {labels.duration:g} s, but the tracks last "
            f"{seconds:.6g} s. Check the frame rate."
        )
