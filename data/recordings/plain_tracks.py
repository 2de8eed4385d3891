"""Tracks from a table with one header row: SLEAP's CSV, x and y columns, or a sensor's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings import clock
from progsmith.data.recordings.frame_labels import label_columns, labels_in_rows
from progsmith.data.recordings.labels import Labels
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.data.recordings.tracks import Tracks, laid_out
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import key, quoted
from progsmith.data.tables.table import Table

_ANIMAL = ("track", "individual", "animal")
_PERSON = ("subject", "participant", "user")
_UNREAD = ("index", "id", "instancescore", "trackscore", "videoidx", "unnamed0")
_COORDINATE = re.compile(r"(?:(.*?)[\s._-]+)?(x|y|score|likelihood|confidence|conf|p)", re.I)
_LONGEST_GAP = 1000
"""Frames that stand for a pause in a clock, however long it was."""


def read_plain(head: Head, settings: RecordingSettings) -> Iterator[tuple[Tracks, Labels | None]]:
    """Read each recording of a table, with the labels that its own rows hold, if any."""
    frame, time = head.column(*clock.FRAME), head.column(*clock.TIME)
    animal, recording = head.column(*_ANIMAL), head.column(*clock.RECORDING, *_PERSON)
    labelled = label_columns(head, settings.labels.column)
    others = {frame, time, animal, recording, head.column(*_PERSON), *labelled}
    rest = [at for at in head.measured_columns() if at not in others]
    rest = [at for at in rest if key(head.names[at]) not in _UNREAD]
    numeric = [at for at in (*rest, frame, time) if at is not None and head.looks_numeric(at)]
    table = Table(head, numeric)
    # A column of remarks may be blank in all of the first rows.
    measured = [
        at for at in rest if at in numeric and (head.sample(at) or not table.is_mostly_text(at))
    ]
    if not measured:
        raise InputError(
            f"{head.path}: no column of measurements. Its columns are {quoted(head.names)}."
        )
    names = [head.written[at] for at in measured]
    if twice := [name for name in names if names.count(name) > 1 and _COORDINATE.fullmatch(name)]:
        raise head.error(f"two columns are named '{twice[0]}'")
    notes = head.notes(measured)
    if texts := [head.names[at] for at in rest if at not in measured]:
        notes.append(f"{head.path}: {quoted(texts)} hold text, and are left out")

    is_sleap = head.column("frameidx") is not None and animal is not None
    keypoints = _keypoints(head, measured) if is_sleap or settings.poses.keypoints else None
    parts = keypoints or {head.names[at]: {"x": at} for at in measured}
    format = "SLEAP CSV" if is_sleap else "keypoint table" if keypoints else "sensor table"
    if not len(table):
        raise InputError(f"{head.path}: holds no frames")
    numbers = cache(table.numbers)
    all_frames = None if frame is None else clock.frames_in(table, frame)
    all_times = None if time is None else clock.seconds_in(table, time)
    sections = clock.recordings_in(table, recording)

    for section, rows in sections.items():
        animals = _animals(table, animal, rows, notes)
        rows = np.sort(np.concatenate(list(animals.values())))
        times = None if all_times is None else all_times[rows]
        if all_frames is not None:
            frames = all_frames[rows]
        elif times is not None:
            frames = _frames_by_clock(table, rows, times, len(animals))
        elif len(animals) == 1:
            frames = np.arange(len(rows))
        else:
            raise InputError(f"{head.path}: several animals need a 'frame' or a 'time' column")
        columns: dict[tuple[str, str], dict[str, Any]] = {}
        subjects = {}
        for name, own in animals.items():
            mine = np.searchsorted(rows, own)
            subjects[name] = own, frames[mine]
            _check_once_each(table, own, frames[mine], name)
            for part, places in parts.items():
                reads = {c: partial(_take, numbers, at, rows) for c, at in places.items()}
                columns[name, part] = reads | {"rows": mine}
        first = 0 if is_sleap else int(frames.min())
        tracks = laid_out(head.path, format, frames, columns, first)
        listed, firsts = np.unique(frames - first, return_index=True)
        if times is not None and len(listed) > 1:
            _check_forwards(table, rows[firsts], times[firsts])
            tracks = _with_clock(tracks, listed, times[firsts])
        tracks = replace(
            tracks,
            rows=None if is_sleap else listed,
            section=section if len(sections) > 1 else "",
            notes=notes,
        )
        yield tracks, labels_in_rows(table, labelled, subjects) if labelled else None


def _take(numbers: Any, column: int, rows: Integers) -> Floats:
    values: Floats = numbers(column)
    return values if len(rows) == len(values) else values[rows]


def _keypoints(head: Head, columns: list[int]) -> dict[str, dict[str, int]] | None:
    """Return each part's columns, if every column belongs to an x and y pair."""
    parts: dict[str, dict[str, int]] = {}
    for at in columns:
        match = _COORDINATE.fullmatch(head.names[at])
        if match is None:
            return None
        coordinate = match[2].lower() if match[2].lower() in ("x", "y") else "score"
        parts.setdefault(match[1] or "body", {})[coordinate] = at
    return parts if all({"x", "y"} <= set(own) for own in parts.values()) else None


def _animals(
    table: Table, column: int | None, rows: Integers, notes: list[str]
) -> dict[str, Integers]:
    if column is None:
        return {"": rows}
    names, codes = table.categories(column)
    animals = {names[code]: rows[codes[rows] == code] for code in np.unique(codes[rows])}
    if "" in animals and len(animals) > 1:
        notes.append(
            f"{table.head.path}: {len(animals.pop('')):,} rows have no track, and go unread"
        )
    return dict(sorted(animals.items()))


def _check_once_each(table: Table, rows: Integers, frames: Integers, animal: str) -> None:
    if (twice := clock.first_repeat(frames)) is not None:
        whose = f" of '{animal}'" if animal else ""
        raise table.error(
            int(rows[twice]),
            f"a second row for frame {frames[twice]}{whose}. Tell animals apart by a "
            "'track' column, and recordings by a 'recording' column.",
        )


def _frames_by_clock(table: Table, rows: Integers, times: Floats, animals: int) -> Integers:
    """Number the rows, with numbers left out wherever the clock skips."""
    if animals == 1:
        _check_forwards(table, rows, times)
    moments, positions = np.unique(times, return_inverse=True)
    if len(moments) < 2:
        return np.zeros(len(times), np.int64)
    steps = np.round(np.diff(moments) / clock.usual_step(moments)).clip(1, _LONGEST_GAP)
    return np.concatenate([[0], np.cumsum(steps)]).astype(np.int64)[positions]


def _with_clock(tracks: Tracks, frames: Integers, times: Floats) -> Tracks:
    steps = np.diff(frames)
    unbroken = steps < _LONGEST_GAP if steps.min() < _LONGEST_GAP else steps > 0
    fps = steps[unbroken].sum() / np.diff(times)[unbroken].sum()
    every_time = np.interp(np.arange(frames[-1] + 1), frames, times)
    return replace(tracks, times=every_time, fps=float(f"{fps:.9g}"))


def _check_forwards(table: Table, rows: Integers, times: Floats) -> None:
    if len(back := np.flatnonzero(np.diff(times) <= 0)):
        raise table.error(
            int(rows[back[0] + 1]),
            "the time is not later than in the row before. Sort the rows, or tell recordings "
            "apart by a 'recording' column.",
        )
