"""Read a data folder into recordings, each with its labels and its frame rate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from progsmith.common.errors import InputError
from progsmith.data.recordings import animal_names, caltech, deeplabcut, sleap_tables
from progsmith.data.recordings.bout_labels import holds_bouts, read_bout_labels
from progsmith.data.recordings.folder import H5, Files, find_files, one_for_each_video
from progsmith.data.recordings.frame_labels import read_frame_labels
from progsmith.data.recordings.hdf5 import read_h5
from progsmith.data.recordings.label_sheets import by_video, together, with_subjects_of_files
from progsmith.data.recordings.labels import Labels
from progsmith.data.recordings.pairing import pair, recording_name
from progsmith.data.recordings.plain_tracks import read_plain
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.data.recordings.subjects import declared_subjects
from progsmith.data.recordings.tracks import Tracks
from progsmith.data.tables.cells import is_number
from progsmith.data.tables.head import read_head
from progsmith.data.tables.names import key, quoted

_HEADER_WORDS = {"label", "behavior", "behaviour", "frame", "time"}


class _Paired(NamedTuple):
    labels: dict[int, Labels]
    """By the position of their tracks."""
    unpaired: list[Labels]


def read_recordings(
    path: Path, settings: RecordingSettings, notes: list[str], *, need_labels: bool = True
) -> list[Recording]:
    """Add to `notes` what a user should know. Without `need_labels`, their faults are notes too."""
    files = find_files(path)
    notes += files.notes
    found = [
        own
        for file in one_for_each_video(files.poses, notes)
        for own in _read_tracks(file, settings, notes)
    ]
    tracks = _as_animals([own for own, _ in found], settings)
    notes += dict.fromkeys(note for own in tracks for note in own.notes)
    try:
        paired = _paired(files, tracks, settings, notes)
    except InputError as error:
        if need_labels:
            raise
        notes.append(f"The labels are ignored. {error}")
        paired = _Paired({}, [])
    recordings = [
        _declared(Recording(_name(own), own, paired.labels.get(at, found[at][1])), settings)
        for at, own in enumerate(tracks)
    ]
    if need_labels:
        notes += (note for own in recordings if own.labels for note in own.labels.notes)
        notes += _unmatched(path, recordings, paired.unpaired) if files.labels else []
    recordings = [_with_rate(own, settings.poses.fps, notes) for own in recordings]
    notes += (note for own in tracks for note in own.empty_parts(settings.poses.min_confidence))
    return _with_quiet_rates(recordings)


def _read_tracks(
    path: Path, settings: RecordingSettings, notes: list[str]
) -> Iterator[tuple[Tracks, Labels | None]]:
    if path.suffix.lower() in H5:
        yield from ((tracks, None) for tracks in read_h5(path))
    elif deeplabcut.is_header((head := read_head(path, _is_header)).written):
        notes += head.unread
        yield deeplabcut.read_csv(head), None
    elif holds_bouts(head):
        raise InputError(f"{path}: holds labels. Put it in labels/, and the tracks in poses/.")
    elif sleap_tables.holds_layout(head):
        notes += head.notes()
        yield from ((tracks, None) for tracks in sleap_tables.read_layout(head))
    else:
        yield from read_plain(head, settings)


def _as_animals(found: list[Tracks], settings: RecordingSettings) -> list[Tracks]:
    found = [animal_names.without_spare_slots(animal_names.with_animals_apart(t)) for t in found]
    if settings.poses.join_tracks:
        found = [*map(animal_names.with_fragments_joined, found)]
    return animal_names.in_one_order(found)


def _paired(
    files: Files, tracks: Sequence[Tracks], settings: RecordingSettings, notes: list[str]
) -> _Paired:
    names = [own.section or _name(own) for own in tracks]
    videos = [own.video for own in tracks]
    labels = [
        replace(video, rater=video.rater or files.rater_of(file))
        for file in files.labels
        for own in _read_labels(file, settings, notes)
        for video in by_video(own, [*names, *filter(None, videos)])
    ]
    animals = [name for own in tracks for name in (*own.animals, *own.fragments) if name]
    subjects = [*dict.fromkeys([*animals, *declared_subjects(settings.labels.subjects)])]
    is_social = any(len(own.animals) > 1 for own in tracks)
    labels = with_subjects_of_files(labels, names, subjects, is_social)
    pairs = pair(names, videos, labels)
    taken = {at for sheets in pairs.values() for at in sheets}
    return _Paired(
        {recording: together([labels[at] for at in sheets]) for recording, sheets in pairs.items()},
        [own for at, own in enumerate(labels) if at not in taken],
    )


def _read_labels(path: Path, settings: RecordingSettings, notes: list[str]) -> Iterator[Labels]:
    if caltech.is_annotation(path):
        return iter([caltech.read_annotation(path)])
    head = read_head(path, _is_header)
    from_boris = any(key(row[0]) == "observationid" for row in head.above if row)
    notes += head.unread if from_boris else head.notes()  # BORIS always writes lines above it.
    return (read_bout_labels if holds_bouts(head) else read_frame_labels)(head, settings.labels)


def _is_header(row: list[str]) -> bool:
    if deeplabcut.is_header(row):
        return True
    if key(row[0]) in deeplabcut.UPPER_HEADER_ROWS or any(map(is_number, row)):
        return False
    names = [key(cell) for cell in row if cell]
    return len(names) > 1 and not _HEADER_WORDS.isdisjoint(names)


def _name(tracks: Tracks) -> str:
    name = recording_name(tracks.path.name)
    return f"{name}/{tracks.section}" if tracks.section else name


def _declared(recording: Recording, settings: RecordingSettings) -> Recording:
    """A recording in which nothing happened has no rows in an export of several."""
    if recording.labels or not settings.labels.scored.of_named(recording.name):
        return recording
    return replace(recording, labels=Labels(recording.tracks.path, "labels.annotated", []))


def _unmatched(path: Path, recordings: Sequence[Recording], labels: Sequence[Labels]) -> list[str]:
    poses = [own for own in recordings if own.labels is None]
    note = (
        f"{path}: unmatched, and left out of learning. Poses: "
        f"{quoted(own.tracks.path.name for own in poses)}. "
        f"Labels: {quoted(own.title for own in labels)}. Give each pair one name."
    )
    if poses and not labels:
        note += (
            " If a recording was scored and nothing happened in it, say so with "
            f'--set "labels.annotated={poses[0].name}: 0-".'
        )
    return [note] if poses or labels else []


def _with_rate(recording: Recording, given: float, notes: list[str]) -> Recording:
    tracks, labels = recording.tracks, recording.labels
    stated = labels.rates if labels else ()
    if tracks.fps:  # A rate that disagreed with the rows' own times would only distort speeds.
        if given and not math.isclose(given, tracks.fps, rel_tol=0.01):
            notes.append(f"{tracks.path}: its times give {tracks.fps:g} frames/s, not {given:g}")
        return replace(recording, rate=tracks.fps, rate_source="its times")
    if given:
        if labels and stated and given not in stated:
            notes.append(f"{labels.path}: states {stated[0]:g} frames/s, but {given:g} is used")
        return replace(recording, rate=given, rate_source="--fps")
    if labels and stated[1:]:
        raise InputError(
            f"{labels.path}, {labels.rates_place}: FPS is {' and '.join(map(str, stated))}. "
            "Which is the tracked video's? Give it with --fps."
        )
    return replace(recording, rate=stated[0], rate_source="its labels") if stated else recording


def _with_quiet_rates(recordings: list[Recording]) -> list[Recording]:
    """Labels state their rate beside each bout, so those with no bout take the others' one rate."""
    rates = {own.rate for own in recordings if own.rate_source == "its labels"}
    return [
        replace(own, rate=min(filter(None, rates)), rate_source="the other labels")
        if len(rates) == 1 and own.rate is None and own.labels and not own.labels.bouts
        else own
        for own in recordings
    ]
