"""SLEAP's CSV layouts with a row for each point, or for each frame.

Those with a row for each instance are plain tables of keypoints.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings import clock
from progsmith.data.recordings.animal_names import in_track_order
from progsmith.data.recordings.pairing import recording_name
from progsmith.data.recordings.tracks import UNTRACKED, Tracks, laid_out
from progsmith.data.tables.head import Head
from progsmith.data.tables.table import Table

FORMAT = "SLEAP CSV"
VIDEO = ("videopath", "videoidx")
_IN_SLOT = re.compile(r"(inst\d+)\.(.+)\.(x|y|score)", re.IGNORECASE)


class _Points(NamedTuple):
    """Some rows' values for one body part, with the track that each row is of."""

    part: str
    rows: Integers
    tracks: np.ndarray
    values: dict[str, Floats]


def holds_layout(head: Head) -> bool:
    has_points = all(head.column(*names) is not None for names in (("node", "nodename"), "x", "y"))
    has_slots = any(map(_IN_SLOT.fullmatch, head.names))
    return head.column("frameidx") is not None and (has_points or has_slots)


def read_layout(head: Head) -> Iterator[Tracks]:
    table = Table(head, [at for at in head.measured_columns() if _is_number(head.names[at])])
    frames = clock.frames_in(table, head.column("frameidx") or 0)
    has_slots = any(map(_IN_SLOT.fullmatch, head.names))
    found = [_seen(own) for own in (_by_slot if has_slots else _by_node)(table)]
    videos = clock.recordings_in(table, head.column(*VIDEO))
    for video, rows in videos.items():
        tracks = _tracks(table, frames, [_among(own, np.isin(own.rows, rows)) for own in found])
        yield replace(tracks, section=recording_name(video) if len(videos) > 1 else "")


def _is_number(column: str) -> bool:
    return column.lower().rpartition(".")[2] in ("x", "y", "score", "frame_idx")


def _by_node(table: Table) -> Iterator[_Points]:
    head = table.head
    tracks = np.array(table.texts(head.column("track")))
    columns = {name: at for name in ("x", "y", "score") if (at := head.column(name)) is not None}
    values = {name: table.numbers(at) for name, at in columns.items()}
    for part, rows in clock.recordings_in(table, head.column("node", "nodename")).items():
        yield _Points(part, rows, tracks[rows], {name: own[rows] for name, own in values.items()})


def _by_slot(table: Table) -> Iterator[_Points]:
    """A frame's instances fill the slots in turn, so a slot is not always the same animal."""
    head, rows = table.head, np.arange(len(table))
    slots: dict[str, dict[str, dict[str, Floats]]] = {}
    for at, name in enumerate(head.names):
        if match := _IN_SLOT.fullmatch(name):
            parts = slots.setdefault(match[1].lower(), {})
            parts.setdefault(match[2], {})[match[3].lower()] = table.numbers(at)
    for slot, parts in slots.items():
        tracks = np.array(table.texts(head.column(f"{slot}track")))
        for part, values in parts.items():
            if not {"x", "y"} <= set(values):
                raise head.error(f"'{slot}.{part}' must have both an x and a y column")
            yield _Points(part, rows, tracks, values)


def _seen(points: _Points) -> _Points:
    return _among(points, np.isfinite(points.values["x"]))


def _among(points: _Points, kept: Any) -> _Points:
    values = {name: own[kept] for name, own in points.values.items()}
    return _Points(points.part, points.rows[kept], points.tracks[kept], values)


def _tracks(table: Table, frames: Integers, found: list[_Points]) -> Tracks:
    path, notes = table.head.path, []
    rows, names = (np.concatenate([own[field] for own in found]) for field in (1, 2))
    if not len(rows):
        raise InputError(f"{path}: holds no tracks")
    animals = in_track_order(names, frames[rows])
    if "" in animals and len(animals) > 1:
        notes.append(f"{path}: {(names == '').sum():,} points have no track, and go unread")
        animals.remove("")
    columns: dict[tuple[str, str], dict[str, Any]] = {}
    for animal in animals:
        for part in dict.fromkeys(own.part for own in found):
            pieces = [_among(own, own.tracks == animal) for own in found if own.part == part]
            at = np.concatenate([piece.rows for piece in pieces])
            if (twice := clock.first_repeat(frames[at])) is not None:
                raise table.error(int(at[twice]), UNTRACKED)
            reads = {c: partial(_spread, pieces, c, len(frames)) for c in pieces[0].values}
            columns[animal, part] = reads | {"rows": at}
    own_frames = np.where(np.isin(np.arange(len(frames)), rows), frames, 0)
    return replace(laid_out(path, FORMAT, own_frames, columns, 0), notes=notes)


def _spread(pieces: list[_Points], coordinate: str, rows: int) -> Floats:
    column = np.full(rows, np.nan)
    for piece in pieces:
        column[piece.rows] = piece.values.get(coordinate, np.nan)
    return column
