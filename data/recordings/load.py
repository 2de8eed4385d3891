"""Read a data folder into recordings, each with its labels and its frame rate."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import check_size
from progsmith.data.recordings import clock, folder
from progsmith.data.recordings.labels import bouts
from progsmith.data.recordings.labels.frames import read_frame_labels
from progsmith.data.recordings.labels.labels import Labels
from progsmith.data.recordings.labels.pairing import by_video, pair
from progsmith.data.recordings.labels.subjects import with_subjects_of_files
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.data.recordings.tracks import animals, deeplabcut, sleap
from progsmith.data.recordings.tracks.plain import read_plain
from progsmith.data.recordings.tracks.tracks import Tracks
from progsmith.data.tables.cells import is_number
from progsmith.data.tables.head import read_head
from progsmith.data.tables.names import key, quoted, words

_HEADER_WORDS = {"label", "behavior", "behaviour", "frame", "time"}


def read_recordings(
    path: Path, settings: RecordingSettings, notes: list[str], *, need_labels: bool = True
) -> list[Recording]:
    """Add to `notes` what a user should know. Without `need_labels`, their faults are notes too."""
    files, found, within = folder.find_files(path, notes), [], []
    for file in folder.one_for_each_video(files.poses, notes):
        for tracks, labels in _read_tracks(file, settings, notes):
            tracks = animals.without_spare_slots(animals.with_animals_apart(tracks, notes))
            if settings.poses.join_tracks:
                tracks = animals.with_fragments_joined(tracks, notes)
            found.append(tracks)
            within.append(labels)
    found = list(animals.in_one_order(found))
    try:
        sheets, unpaired = _paired(files, found, settings, notes)
    except InputError as error:
        if need_labels:
            raise
        notes.append(f"The labels are ignored. {error}")
        sheets, unpaired = within, []
    recordings, scored = [], settings.labels.scored
    for at, tracks in enumerate(found):
        name = "/".join(filter(None, (folder.recording_name(tracks.path.name), tracks.section)))
        # A recording in which nothing happened has no rows in an export of several.
        declared = [Labels(tracks.path, "labels.annotated", [])] if scored.of_named(name) else []
        recordings.append(Recording(name, tracks, sheets[at] or within[at] or declared))
    if need_labels:
        notes += (note for r in recordings for sheet in r.labels for note in sheet.notes)
        notes += _unmatched(path, recordings, unpaired) if files.labels else []
    recordings = [_with_rate(recording, settings.poses.fps, notes) for recording in recordings]
    notes += (note for t in found for note in t.empty_parts(settings.poses.min_confidence))
    return _with_quiet_rates(recordings)


def _read_tracks(
    path: Path, settings: RecordingSettings, notes: list[str]
) -> Iterable[tuple[Tracks, list[Labels]]]:
    """Return a file's recordings, each with any labels that it holds too."""
    if path.suffix.lower() in folder.H5:
        return [(tracks, []) for tracks in _read_h5(path, notes)]
    if deeplabcut.is_header((head := read_head(path, _is_header)).written):
        notes += head.unread
        return [(deeplabcut.read_csv(head, notes), [])]
    if bouts.holds_bouts(head):
        raise InputError(f"{path}: holds labels. Put it in labels/, and the tracks in poses/.")
    if sleap.holds_layout(head):
        notes += head.notes()
        return [(tracks, []) for tracks in sleap.read_layout(head, notes)]
    return read_plain(head, settings, notes)


def _read_h5(path: Path, notes: list[str]) -> list[Tracks]:
    """pandas would unpickle parts of the file, and sleap-io needs video and NWB libraries."""
    import h5py

    check_size(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            if "tracks" in file and "node_names" in file:
                return [sleap.read_analysis(path, file)]
            if "metadata" in file and "instances" in file:
                return list(sleap.read_project(path, file, notes))
            for group in file.values():
                if "pandas_type" in group.attrs:
                    return [deeplabcut.read_h5(path, group, notes)]
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        cause = f"cut short, or not an H5 file of DeepLabCut or SLEAP ({error})"
        raise InputError(f"{path}: {cause}") from None
    raise InputError(f"{path}: holds neither DeepLabCut's table nor SLEAP's tracks")


def _paired(
    files: folder.Files, found: Sequence[Tracks], settings: RecordingSettings, notes: list[str]
) -> tuple[list[list[Labels]], list[Labels]]:
    names = [tracks.section or folder.recording_name(tracks.path.name) for tracks in found]
    videos = [tracks.video for tracks in found]
    labels = [
        replace(video, rater=video.rater or rater)
        for file, rater in files.labels.items()
        for sheet in _read_labels(file, settings, notes)
        for video in by_video(sheet, [*names, *filter(None, videos)])
    ]
    labels = list(with_subjects_of_files(labels, names, found, settings.labels.subjects))
    paired, unpaired = pair(names, videos, labels)
    if faults := [sheet.fault for sheets in paired for sheet in sheets if sheet.fault]:
        raise InputError(faults[0])
    return paired, unpaired


def _read_labels(path: Path, settings: RecordingSettings, notes: list[str]) -> Iterable[Labels]:
    if bouts.is_caltech(path):
        return [bouts.read_caltech(path)]
    head = read_head(path, _is_header)
    from_boris = any(key(row[0]) == "observationid" for row in head.above if row)
    notes += head.unread if from_boris else head.notes()  # BORIS always writes lines above it.
    read = bouts.read_bout_labels if bouts.holds_bouts(head) else read_frame_labels
    return read(head, settings.labels)


def _is_header(row: list[str]) -> bool:
    if deeplabcut.is_header(row):
        return True
    if key(row[0]) in deeplabcut.UPPER_HEADER_ROWS or any(map(is_number, row)):
        return False
    names = [key(cell) for cell in row if cell]
    return len(names) > 1 and not _HEADER_WORDS.isdisjoint(names)


def _unmatched(path: Path, recordings: Sequence[Recording], labels: Sequence[Labels]) -> list[str]:
    poses = [recording for recording in recordings if not recording.labels]
    note = (
        f"{path}: unmatched, and left out of learning. Poses: "
        f"{quoted(recording.tracks.path.name for recording in poses)}. "
        f"Labels: {quoted(sheet.title for sheet in labels)}. Give each pair one name."
    )
    if poses and not labels:
        note += (
            " If a recording was scored and nothing happened in it, say so with "
            f'--set "labels.annotated={poses[0].name}: 0-".'
        )
    return [note] if poses or labels else []


def _with_rate(recording: Recording, given: float, notes: list[str]) -> Recording:
    tracks, labels = recording.tracks, recording.labels
    stated = list(dict.fromkeys(rate for sheet in labels for rate in sheet.rates))
    if tracks.fps:  # A rate that disagreed with the times of the rows would only distort speeds.
        if given and not math.isclose(given, tracks.fps, rel_tol=0.01):
            notes.append(f"{tracks.path}: its times give {tracks.fps:g} frames/s, not {given:g}")
        return replace(recording, rate=tracks.fps, rate_source="its times")
    if given:
        if stated and given not in stated:
            notes.append(f"{labels[0].path}: states {stated[0]:g} frames/s, but {given:g} is used")
        return replace(recording, rate=given, rate_source="--fps")
    if stated[1:]:
        raise InputError(
            f"{labels[0].path}, {labels[0].rates_place}: FPS is {' and '.join(map(str, stated))}. "
            "Which is the tracked video's? Give it with --fps."
        )
    return replace(recording, rate=stated[0], rate_source="its labels") if stated else recording


def _with_quiet_rates(recordings: list[Recording]) -> list[Recording]:
    """Labels state their rate beside each bout, so those with no bout take the others' one rate."""
    rates = [*{recording.rate for recording in recordings if recording.rate_source == "its labels"}]
    return [
        replace(r, rate=rates[0], rate_source="the other labels")
        if len(rates) == 1 and r.rate is None and r.labels and not any(s.bouts for s in r.labels)
        else r
        for r in recordings
    ]


def look_like_tracks(path: Path) -> bool:
    """Whether loose tables are a tracker's or a sensor's, rather than records to ask about."""
    try:
        if (file := folder.find_files(path, []).poses[0]).parent not in (path, path.parent):
            return True
        head = read_head(file, _is_header)
    except InputError:
        return False
    time, endings = head.column(*clock.TIME), {name[-1] for name in map(words, head.names) if name}
    return (
        deeplabcut.is_header(head.written)
        or bouts.holds_bouts(head)
        or head.column(*clock.FRAME) is not None
        or (time is not None and head.looks_numeric(time))
        or {"x", "y"} <= endings
        or ("id" not in endings and all(map(head.looks_numeric, range(len(head.names)))))
    )
