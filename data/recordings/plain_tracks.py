"""Tracks from a table with one header row: SLEAP's CSV, x and y columns, or a sensor's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings import clock, sleap_tables
from progsmith.data.recordings.animal_names import in_track_order
from progsmith.data.recordings.frame_labels import label_columns, labels_in_rows
from progsmith.data.recordings.keypoint_columns import COORDINATE, Keypoints, find_keypoints
from progsmith.data.recordings.labels import Labels
from progsmith.data.recordings.pairing import recording_name
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.data.recordings.tracks import MAX_PARTS, Tracks, laid_out
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import key, listed, quoted, require
from progsmith.data.tables.table import Table

_ANIMAL = ("track", "individual", "animal")
_PERSON = ("subject", "participant", "user")
_UNREAD = ("index", "id", "instancescore", "trackscore", "videoidx", "unnamed0")
_LONGEST_GAP = 1000
"""Frames that stand for a pause in a clock, however long it was."""
_SHORTEST_COUNTER = 10


def read_plain(head: Head, settings: RecordingSettings) -> Iterator[tuple[Tracks, Labels | None]]:
    """Read each recording of a table, with the labels that its own rows hold, if any."""
    frame, time = head.column(*clock.FRAME, "fnum"), head.column(*clock.TIME)
    animal = head.column(*_ANIMAL)
    recording = head.column(*clock.RECORDING, *sleap_tables.VIDEO, *_PERSON)
    labelled = label_columns(head, settings.labels.column)
    others = {frame, time, animal, recording, head.column(*_PERSON), *labelled}
    rest = [at for at in head.measured_columns() if at not in others]
    rest = [at for at in rest if key(head.names[at]) not in _UNREAD]
    table = Table(
        head, [a for a in (*rest, frame, time) if a is not None and head.looks_numeric(a)]
    )
    measured, notes = _measured(table, rest)
    if not len(table):
        raise InputError(f"{head.path}: holds no frames")
    numbers = cache(table.numbers)
    is_sleap = head.column("frameidx") is not None and animal is not None
    keypoints = find_keypoints(head, measured, is_sleap, settings.poses, notes)
    sections = clock.recordings_in(table, recording)
    if keypoints is None:
        measured = _without_counters(table, _asked(head, measured, settings), sections, notes)
        keypoints = Keypoints("sensor table", {head.names[at]: {"x": at} for at in measured})
    format, parts, heights = keypoints
    all_frames = None if frame is None else clock.frames_in(table, frame)
    all_times = None if time is None else clock.seconds_in(table, time)

    for section, rows in sections.items():
        animals = _animals(table, animal, rows, all_frames if is_sleap else None, notes)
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
            section=(recording_name(section) if is_sleap else section) * (len(sections) > 1),
            notes=notes,
            heights=heights,
        )
        yield tracks, labels_in_rows(table, labelled, subjects) if labelled else None


def _take(numbers: Any, column: int, rows: Integers) -> Floats:
    values: Floats = numbers(column)
    return values if len(rows) == len(values) else values[rows]


def _measured(table: Table, columns: list[int]) -> tuple[list[int], list[str]]:
    """Return the columns that hold numbers, and notes on the rest."""
    head = table.head
    numeric = [at for at in columns if head.looks_numeric(at)]
    # A column of remarks may be blank in all of the first rows.
    measured = [at for at in numeric if head.sample(at) or not table.is_mostly_text(at)]
    if not measured:
        raise InputError(
            f"{head.path}: no column of measurements. Its columns are {quoted(head.names)}."
        )
    names = Counter(head.written[at] for at in measured)
    if twice := [name for name, n in names.items() if n > 1 and COORDINATE.fullmatch(name)]:
        raise head.error(f"two columns are named '{twice[0]}'")
    notes = head.notes(measured)
    if texts := [head.names[at] for at in columns if at not in measured]:
        notes.append(f"{head.path}: {quoted(texts)} hold text, and are left out")
    return measured, notes


def _asked(head: Head, columns: list[int], settings: RecordingSettings) -> list[int]:
    """Cut a table that is too wide down to the columns that `poses.parts` names."""
    if len(columns) <= MAX_PARTS or not settings.poses.parts:
        return columns
    names = {head.names[at]: at for at in columns}
    return [names[require(n, names, "column", head.path)] for n in listed(settings.poses.parts)]


def _without_counters(
    table: Table, columns: list[int], sections: dict[str, Integers], notes: list[str]
) -> list[int]:
    """A column that numbers the rows would let a program learn when the bouts were."""
    rows = max(sections.values(), key=len)

    def counts(column: int) -> bool:
        steps = np.diff(table.numbers(column)[rows])
        is_even = len(steps) >= _SHORTEST_COUNTER and np.mean(steps == steps[0]) > 0.99
        return bool(is_even and steps[0] >= 1 and steps[0] % 1 == 0)

    counters = [at for at in columns if counts(at)]
    if not counters or counters == columns:
        return columns
    names = quoted(table.head.names[at] for at in counters)
    notes.append(f"{table.head.path}: {names} only count the rows, and are left out")
    return [at for at in columns if at not in counters]


def _animals(
    table: Table, column: int | None, rows: Integers, frames: Integers | None, notes: list[str]
) -> dict[str, Integers]:
    """Return each animal's rows. They are in the order of SLEAP's tracks, if `frames` are given."""
    if column is None:
        return {"": rows}
    names, codes = table.categories(column)
    animals = {names[code]: rows[codes[rows] == code] for code in np.unique(codes[rows])}
    if "" in animals and len(animals) > 1:
        notes.append(
            f"{table.head.path}: {len(animals.pop('')):,} rows have no track, and go unread"
        )
    order = sorted(animals)
    if frames is not None and len(animals) > 1:
        order = in_track_order(np.array(names)[codes[rows]], frames[rows])
    return {name: animals[name] for name in order if name in animals}


def _check_once_each(table: Table, rows: Integers, frames: Integers, animal: str) -> None:
    if (twice := clock.first_repeat(frames)) is not None:
        whose = f" of '{animal}'" if animal else ""
        raise table.error(
            int(rows[twice]),
            f"a second row for frame {frames[twice]}{whose}. Tell animals apart by a "
            "'track' column, as SLEAP's tracking does, and recordings by a 'recording' column.",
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
