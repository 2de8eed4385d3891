"""Read a data folder into recordings, each with its labels and its frame rate."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.data.recordings import deeplabcut
from progsmith.data.recordings.bout_labels import holds_bouts, read_bout_labels
from progsmith.data.recordings.folder import H5, find_files
from progsmith.data.recordings.frame_labels import read_frame_labels
from progsmith.data.recordings.hdf5 import read_h5
from progsmith.data.recordings.labels import Labels
from progsmith.data.recordings.pairing import pair, recording_name
from progsmith.data.recordings.plain_tracks import read_plain
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.data.recordings.tracks import Tracks
from progsmith.data.tables.cells import is_number
from progsmith.data.tables.head import read_head
from progsmith.data.tables.names import key, quoted

_HEADER_WORDS = {"label", "behavior", "behaviour", "frame", "time"}


def read_recordings(
    path: Path, settings: RecordingSettings, notes: list[str], *, need_labels: bool = True
) -> list[Recording]:
    """Add to `notes` what a user should know. Without `need_labels`, their faults are notes too."""
    files = find_files(path, settings.poses.plain_only)
    notes += files.notes
    found = [
        (_name(tracks), tracks, labels)
        for file in _one_for_each_video(files.poses, notes)
        for tracks, labels in _read_tracks(file, settings, notes)
    ]
    notes += dict.fromkeys(note for _, tracks, _ in found for note in tracks.notes)
    try:
        labels = [own for file in files.labels for own in _read_labels(file, settings, notes)]
        pairs = pair([tracks.section or name for name, tracks, _ in found], labels)
    except InputError as error:
        if need_labels:
            raise
        notes.append(f"The labels are ignored. {error}")
        labels, pairs = [], {}
    recordings = [
        Recording(name, tracks, labels[pairs[at]] if at in pairs else own)
        for at, (name, tracks, own) in enumerate(found)
    ]
    unpaired_poses = [own.tracks.path.name for own in recordings if own.labels is None]
    unpaired_labels = [own.title for at, own in enumerate(labels) if at not in pairs.values()]
    if need_labels and labels and (unpaired_poses or unpaired_labels):
        notes.append(
            f"{path}: unmatched, and left out of learning. Poses: {quoted(unpaired_poses)}. "
            f"Labels: {quoted(unpaired_labels)}. Give each pair one name."
        )
    return [_with_rate(own, settings.poses.fps, notes) for own in recordings]


def _read_tracks(
    path: Path, settings: RecordingSettings, notes: list[str]
) -> Iterator[tuple[Tracks, Labels | None]]:
    if path.suffix.lower() in H5:
        yield read_h5(path), None
    elif deeplabcut.is_header((head := read_head(path, _is_header)).written):
        notes += head.unread
        yield deeplabcut.read_csv(head), None
    elif holds_bouts(head):
        raise InputError(f"{path}: holds labels. Put it in labels/, and the tracks in poses/.")
    else:
        yield from read_plain(head, settings)


def _read_labels(path: Path, settings: RecordingSettings, notes: list[str]) -> Iterator[Labels]:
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


def _one_for_each_video(files: list[Path], notes: list[str]) -> list[Path]:
    """Trackers write a video's tracks several times. Two copies would leak into validation."""
    videos: dict[str, list[Path]] = {}
    for file in files:
        videos.setdefault(recording_name(file.name), []).append(file)
    for copies in videos.values():
        copies.sort(key=lambda file: ("filtered" not in file.stem, file.suffix.lower() not in H5))
        if copies[1:]:
            others = quoted(file.name for file in copies[1:])
            notes.append(f"{copies[0]}: read in place of {others}, of the same video")
    return [copies[0] for copies in videos.values()]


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
