"""DeepLabCut's tracks, from its CSV or its H5 file."""

import pickletools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings.clock import first_repeat, frames_in
from progsmith.data.recordings.tracks import MAX_FRAMES, MAX_POINTS, Tracks, laid_out
from progsmith.data.tables.head import MAX_COLUMNS, Head
from progsmith.data.tables.names import key, quoted
from progsmith.data.tables.table import Table

UPPER_HEADER_ROWS = ("scorer", "individuals", "bodyparts")
_COORDINATES = {"x": "x", "y": "y", "likelihood": "score"}
_LANDMARKS = "single"
"""The individual under which DeepLabCut keeps points that belong to no animal."""

_Column = tuple[Sequence[str], Callable[[], Floats]]
"""A column's header, ending in its part and its coordinate, and what reads its values."""


def is_header(row: list[str]) -> bool:
    """Say whether this is the last of DeepLabCut's header rows."""
    return key(row[0]) == "coords"


def read_csv(head: Head) -> Tracks:
    levels = {key(row[0]): row for row in head.above if row}
    if "bodyparts" not in levels:
        raise InputError(f"{head.path}: no 'bodyparts' row above the 'coords' row")
    width = len(head.written)
    animals = _unmerged(levels.get("individuals", []), width)
    parts = _unmerged(levels["bodyparts"], width)
    table = Table(head, numeric=range(width))
    frames = frames_in(table, 0)
    if (twice := first_repeat(frames)) is not None:
        raise table.error(twice, f"a second row for frame {frames[twice]}")
    columns = [
        (("", animals[at], parts[at], head.written[at]), partial(table.numbers, at))
        for at in range(1, width)
        if head.written[at]
    ]
    return _tracks(head.path, "DeepLabCut CSV", frames, columns)


def read_h5(path: Path, group: Any) -> Tracks:
    """Read the frame that pandas stored in this group, in its table or its fixed format."""
    is_table = "table" in group
    index = group["table" if is_table else "axis1"]
    if len(index) > MAX_FRAMES or index.nbytes > 24 * MAX_POINTS:
        raise InputError(f"{path}: {len(index):,} frames of this width are past the limit")
    rows = index[()]
    frames = rows["index"] if is_table else rows
    if frames.dtype.kind not in "iu" or frames.min(initial=0) < 0:
        raise InputError(f"{path}: its rows are not numbered frames. Use the analysis of a video.")
    if (twice := first_repeat(frames)) is not None:
        raise InputError(f"{path}: a second row for frame {frames[twice]}")
    blocks = _table_blocks(index, rows) if is_table else _fixed_blocks(path, group)
    columns = [
        (header, partial(np.asarray, values[:, at], np.float64))
        for headers, values in blocks
        for at, header in enumerate(headers)
    ]
    return _tracks(path, "DeepLabCut H5", frames.astype(np.int64), columns)


def _table_blocks(table: Any, rows: Any) -> Iterator[tuple[list[tuple[str, ...]], Any]]:
    for name in rows.dtype.names[1:]:
        yield _pickled_headers(bytes(table.attrs[f"{name}_kind"])), rows[name]


def _fixed_blocks(path: Path, group: Any) -> Iterator[tuple[list[tuple[str, ...]], Any]]:
    for block in range(group.attrs["nblocks"]):
        items, values = f"block{block}_items", group[f"block{block}_values"]
        if values.size > 3 * MAX_POINTS or values.shape[1] > MAX_COLUMNS:
            raise InputError(f"{path}: a table of shape {values.shape} is past the limit")
        levels = [
            np.strings.decode(group[f"{items}_level{n}"][()])[group[f"{items}_label{n}"][()]]
            for n in range(group.attrs[f"{items}_nlevels"])
        ]
        yield list(zip(*(level.tolist() for level in levels), strict=True)), values[()]


def _pickled_headers(pickled: bytes) -> list[tuple[str, ...]]:
    """pandas pickles its list of headers. Pick the texts out of it, so that nothing in it runs."""
    headers: list[tuple[str, ...]] = []
    texts: list[str] = []
    remembered: dict[Any, str] = {}
    for operation, argument, _ in pickletools.genops(pickled):
        if operation.name in ("UNICODE", "STRING"):
            texts.append(str(argument))
        elif operation.name == "PUT" and texts:
            remembered[argument] = texts[-1]
        elif operation.name == "GET":
            texts.append(remembered[argument])
        elif operation.name == "TUPLE":
            headers.append(tuple(texts))
            texts = []
        elif operation.name not in ("MARK", "LIST", "PUT", "APPEND", "STOP"):
            raise ValueError("its column names are not plain text")
    return headers


def _tracks(path: Path, format: str, frames: Integers, columns: Sequence[_Column]) -> Tracks:
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for (*levels, part, coordinate), read in columns:
        if (name := _COORDINATES.get(key(coordinate))) is None:
            continue
        own = found.setdefault((levels[1] if len(levels) > 1 else "", part), {})
        if name in own:
            raise InputError(f"{path}: '{part}' has two columns for '{coordinate}'")
        own[name] = read
    if halves := [part for (_, part), own in found.items() if not {"x", "y"} <= set(own)]:
        raise InputError(f"{path}: {quoted(halves)} must have both an x and a y column")
    kept = {point: own for point, own in found.items() if point[0] != _LANDMARKS} or found
    left = [part for animal, part in found if (animal, part) not in kept]
    notes = [f"{path}: {quoted(left)} belong to no animal, and are left out"] if left else []
    if unread := dict.fromkeys(c for (*_, c), _ in columns if key(c) not in _COORDINATES):
        notes.append(
            f"{path}: the columns {quoted(unread)} are not x, y or likelihood, so go unread"
        )
    tracks = laid_out(path, format, frames, kept, int(frames.min()) if len(frames) else 0)
    return replace(tracks, notes=notes)


def _unmerged(row: list[str], width: int) -> list[str]:
    """A spreadsheet may merge equal cells of a header row, which leaves all but the first blank."""
    names = ["", *(row + [""] * width)[1:width]]
    for at in range(1, width):
        names[at] = names[at] or names[at - 1]
    return names
