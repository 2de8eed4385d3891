"""Tracks from a table with one header row: SLEAP's CSV, x and y columns, or a sensor's."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings import clock
from progsmith.data.recordings.folder import distinct_names
from progsmith.data.recordings.labels.frames import label_columns, labels_in_rows
from progsmith.data.recordings.labels.labels import Labels
from progsmith.data.recordings.settings import RecordingSettings, TrackSettings
from progsmith.data.recordings.tracks.animals import animals_in
from progsmith.data.recordings.tracks.sleap import VIDEO
from progsmith.data.recordings.tracks.tracks import MAX_PARTS, SLEAP_CSV, Source, Tracks, laid_out
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import find, key, listed, quoted, require
from progsmith.data.tables.table import Table

_ANIMAL = ("track", "individual", "animal")
_PERSON = ("subject", "participant", "user")
_UNREAD = ("index", "id", "instancescore", "trackscore", "videoidx", "unnamed0")
_LONGEST_GAP = 1000
"""Frames that stand for a pause in a clock, however long it was."""
_SHORTEST_COUNTER = 10
_TELL_APART = (
    ". Tell animals apart by a 'track' column, as SLEAP's tracking does, and recordings by a "
    "'recording' column."
)
_COORDINATE = re.compile(r"(?:(.*?)[\s._-]+)?(x|y|score|likelihood|confidence|conf|p)", re.I)
_IN_SPACE = re.compile(r"(.+?)[\s._-]+(z|error|ncams)", re.I)
_CALIBRATION = re.compile(r"M_[012][012]|center_[012]|score", re.I)
"""Anipose's frame of reference, and SLEAP's score for a whole instance."""

_Parts = dict[str, dict[str, int]]
"""Each part's column for `x`, for `y` unless it is a height, and perhaps for `score`."""


def read_plain(
    head: Head, settings: RecordingSettings, notes: list[str]
) -> Iterator[tuple[Tracks, list[Labels]]]:
    """Read each recording of a table, with any labels that its rows hold."""
    frame, time = head.column(*clock.FRAME, "fnum"), head.column(*clock.TIME)
    animal, recording = head.column(*_ANIMAL), head.column(*clock.RECORDING, *VIDEO, *_PERSON)
    labelled = label_columns(head, settings.labels.column)
    others = {frame, time, animal, recording, head.column(*_PERSON), *labelled}
    rest = [at for at in head.measured_columns() if at not in others]
    rest = [at for at in rest if key(head.names[at]) not in _UNREAD]
    numeric = (at for at in (*rest, frame, time) if at is not None and head.looks_numeric(at))
    table = Table(head, list(numeric))
    measured = _measured(table, rest, notes)
    if not len(table):
        raise InputError(f"{head.path}: holds no frames")
    numbers, sections = cache(table.numbers), clock.rows_by(table, recording)
    is_sleap = head.column("frameidx") is not None and animal is not None
    format, parts = _keypoints(head, measured, is_sleap, settings.poses, notes) or (
        "sensor table",
        _channels(table, measured, settings.poses.parts, max(sections.values(), key=len), notes),
    )
    frames = np.zeros(len(table), np.int64) if frame is None else clock.frames_in(table, frame)
    times = None if time is None else clock.seconds_in(table, time)
    titles = distinct_names([*sections]) if is_sleap else [*sections]
    for section, rows in zip(titles, sections.values(), strict=True):
        found = clock.rows_by(table, animal, rows)
        if is_sleap:
            found = {name: _corrected(at, parts, numbers, frames) for name, at in found.items()}
        names = animals_in(table, [*found.items()], frames if is_sleap else None, notes)
        rows = np.sort(np.concatenate([found[name] for name in names]))
        if frame is None:
            frames[rows] = _numbered(table, rows, times, len(names))
        for name in names:
            whose = f" of '{name}'" if name else ""
            clock.check_once_each(table, frames, found[name], whose + _TELL_APART)
        sources = [Source(name, part, parts[part], found[name]) for name in names for part in parts]
        first = 0 if is_sleap else int(frames[rows].min())
        tracks = laid_out(head.path, format, sources, numbers, frames, first)
        present, firsts = np.unique(frames[rows] - first, return_index=True)
        if times is not None and len(present) > 1:
            tracks = _with_clock(tracks, present, _forwards(table, rows[firsts], times))
        section *= len(sections) > 1
        tracks = replace(tracks, rows=None if is_sleap else present, section=section)
        subjects = {name: (found[name], frames[found[name]]) for name in names}
        yield tracks, [labels_in_rows(table, labelled, subjects, "frames")] if labelled else []


def _corrected(
    rows: Integers, parts: _Parts, numbers: Callable[[int], Floats], frames: Integers
) -> Integers:
    """Drop an animal's prediction where a person placed it too. What they placed has no score."""

    def has_any(coordinate: str) -> Flags:
        columns = [part[coordinate] for part in parts.values() if coordinate in part]
        return np.asarray(np.any([np.isfinite(numbers(at)[rows]) for at in columns], axis=0))

    by_hand = has_any("x") & ~has_any("score")
    return rows[by_hand | ~np.isin(frames[rows], frames[rows[by_hand]])]


def _measured(table: Table, columns: list[int], notes: list[str]) -> list[int]:
    """Return the columns that hold numbers."""
    head = table.head
    numeric = [at for at in columns if head.looks_numeric(at)]
    # A column of remarks may be blank in all of the first rows.
    measured = [at for at in numeric if head.sample(at) or not table.is_mostly_text(at)]
    if not measured:
        raise InputError(
            f"{head.path}: no column of measurements. Its columns are {quoted(head.names)}."
        )
    names = Counter(head.written[at] for at in measured)
    if twice := [name for name, n in names.items() if n > 1 and _COORDINATE.fullmatch(name)]:
        raise head.error(f"two columns are named '{twice[0]}'")
    notes += head.notes(measured)
    if texts := [head.names[at] for at in columns if at not in measured]:
        notes.append(f"{head.path}: {quoted(texts)} hold text, and are left out")
    return measured


def _channels(
    table: Table, columns: list[int], asked: str, rows: Integers, notes: list[str]
) -> _Parts:
    """Return a sensor's. A table that is too wide is cut down to those that are `asked` for."""
    path, named = table.head.path, {table.head.names[at]: at for at in columns}
    is_cut = asked and len(columns) > MAX_PARTS
    names = [require(name, named, "column", path) for name in listed(asked)] if is_cut else [*named]

    def counts(name: str) -> bool:
        """A column that numbers the rows would let a program learn when the bouts were."""
        steps = np.diff(table.numbers(named[name])[rows])
        is_even = len(steps) >= _SHORTEST_COUNTER and np.mean(steps == steps[0]) > 0.99
        return bool(is_even and steps[0] >= 1 and steps[0] % 1 == 0)

    if (counters := list(filter(counts, names))) and counters != names:
        notes.append(f"{path}: {quoted(counters)} only count the rows, and are left out")
        names = [name for name in names if name not in counters]
    return {name: {"x": named[name]} for name in names}


def _numbered(table: Table, rows: Integers, times: Floats | None, animals: int) -> Integers:
    """Give rows their frames, with numbers left out wherever the clock skips."""
    if times is None:
        if animals == 1:
            return np.arange(len(rows))
        raise InputError(f"{table.head.path}: several animals need a 'frame' or a 'time' column")
    times = _forwards(table, rows, times) if animals == 1 else times[rows]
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


def _forwards(table: Table, rows: Integers, times: Floats) -> Floats:
    """Return these rows' times, which must rise."""
    if len(back := np.flatnonzero(np.diff(times[rows]) <= 0)):
        raise table.error(
            int(rows[back[0] + 1]),
            "the time is not later than in the row before. Sort the rows, or tell recordings "
            "apart by a 'recording' column.",
        )
    return times[rows]


def _keypoints(
    head: Head, columns: list[int], is_sleap: bool, settings: TrackSettings, notes: list[str]
) -> tuple[str, _Parts] | None:
    """Return the format and the parts, unless this is a sensor's table.

    A sensor has x and y columns too, so pairs among other columns need a further sign.
    """
    pairs = _pairs(head, columns)
    if not pairs or not (is_sleap or settings.keypoints):
        return None
    places = pairs.values()
    is_anipose = all({"z", "error"} <= set(found) for found in places)
    format = SLEAP_CSV if is_sleap else "Anipose" if is_anipose else "keypoint table"
    used = {at: coordinate for found in places for coordinate, at in found.items()}
    if all(used.get(at) in ("x", "y", "score") for at in columns):
        return format, pairs
    are_scored = sum("score" in found for found in places) > 1
    are_asked = settings.parts and all(find(name, pairs) for name in listed(settings.parts))
    rest = [head.names[at] for at in columns if at not in used]
    rest = [name for name in rest if not _CALIBRATION.fullmatch(name)]
    heights = {
        f"{name}_z": {"x": found["z"]} | ({"score": found["score"]} if "score" in found else {})
        for name, found in pairs.items()
        if "z" in found
    }
    if not (is_sleap or is_anipose or are_scored or are_asked):
        if not heights:
            notes.append(
                f"{head.path}: read as a sensor, since {quoted(rest, 3)} are not x or y. For body "
                f"parts, name them in poses.parts: {quoted(pairs, 3)}."
            )
        return None
    if rest:
        notes.append(f"{head.path}: its body parts are read, and not {quoted(rest, 5)}")
    if heights:
        notes.append(
            f"{head.path}: x and y are taken for the floor, where distances are measured, and z "
            "for height"
        )
    return format, pairs | heights


def _pairs(head: Head, columns: list[int]) -> _Parts:
    """Return the parts that have both an x and a y."""
    parts: _Parts = {}
    for at in columns:
        if match := _COORDINATE.fullmatch(head.names[at]):
            coordinate = match[2].lower() if match[2].lower() in ("x", "y") else "score"
            parts.setdefault(match[1] or "body", {})[coordinate] = at
        elif match := _IN_SPACE.fullmatch(head.names[at]):
            parts.setdefault(match[1], {})[match[2].lower()] = at
    return {name: found for name, found in parts.items() if {"x", "y"} <= set(found)}
