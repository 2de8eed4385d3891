"""DeepLabCut's tracks, from its CSV or its H5 file."""

import pickletools
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings.clock import check_once_each, frames_in
from progsmith.data.recordings.tracks.tracks import MAX_FRAMES, MAX_POINTS, Source, Tracks, laid_out
from progsmith.data.tables.head import MAX_COLUMNS, Head
from progsmith.data.tables.names import key, quoted
from progsmith.data.tables.table import Table

UPPER_HEADER_ROWS = ("scorer", "individuals", "bodyparts")
_COORDINATES = {"x": "x", "y": "y", "likelihood": "score"}
_LANDMARKS = "single"
"""The individual under which DeepLabCut keeps points that belong to no animal."""

_Header = tuple[str, ...]
"""A column's scorer, perhaps its animal, its part and its coordinate."""


def is_header(row: list[str]) -> bool:
    """Say whether this is the last of DeepLabCut's header rows."""
    return key(row[0]) == "coords"


def read_csv(head: Head, notes: list[str]) -> Tracks:
    levels, width = {key(row[0]): row for row in head.above if row}, len(head.written)
    if "bodyparts" not in levels:
        raise InputError(f"{head.path}: no 'bodyparts' row above the 'coords' row")

    def unmerged(level: str) -> list[str]:
        """A spreadsheet may merge equal cells, which leaves all but the first blank."""
        cells = [*levels.get(level, [])[1:], *[""] * width]
        return list(accumulate(cells, lambda before, cell: cell or before, initial=""))

    table = Table(head, numeric=range(width))
    check_once_each(table, frames := frames_in(table, 0), np.arange(len(table)))
    columns = zip(*map(unmerged, UPPER_HEADER_ROWS), head.written, strict=False)
    headers = {at: header for at, header in enumerate(columns) if at and header[-1]}
    return _tracks(head.path, "DeepLabCut CSV", headers, table.numbers, frames, notes)


def read_h5(path: Path, group: Any, notes: list[str]) -> Tracks:
    """Read the frame that pandas stored in this group, in its table or its fixed format."""
    is_table = "table" in group
    index = group["table" if is_table else "axis1"]
    if len(index) > MAX_FRAMES or index.nbytes > 24 * MAX_POINTS:
        raise InputError(f"{path}: {len(index):,} frames of this width are past the limit")
    rows = index[()]
    frames = rows["index"] if is_table else rows
    if frames.dtype.kind not in "iu" or frames.min(initial=0) < 0:
        raise InputError(f"{path}: its rows are not numbered frames. Use the analysis of a video.")
    frames = frames.astype(np.int64)
    if len(twice := (ordered := np.sort(frames))[1:][np.diff(ordered) == 0]):
        raise InputError(f"{path}: a second row for frame {twice[0]}")
    columns = list(_table_columns(index, rows) if is_table else _fixed_columns(path, group))
    headers = {at: header for at, (header, _) in enumerate(columns)}
    return _tracks(path, "DeepLabCut H5", headers, lambda at: columns[at][1], frames, notes)


def _table_columns(table: Any, rows: Any) -> Iterator[tuple[_Header, Any]]:
    for name in rows.dtype.names[1:]:
        headers = _pickled_headers(bytes(table.attrs[f"{name}_kind"]))
        yield from zip(headers, rows[name].T, strict=True)


def _fixed_columns(path: Path, group: Any) -> Iterator[tuple[_Header, Any]]:
    for block in range(group.attrs["nblocks"]):
        items, values = f"block{block}_items", group[f"block{block}_values"]
        if values.size > 3 * MAX_POINTS or values.shape[1] > MAX_COLUMNS:
            raise InputError(f"{path}: a table of shape {values.shape} is past the limit")
        levels = [
            np.strings.decode(group[f"{items}_level{n}"][()])[group[f"{items}_label{n}"][()]]
            for n in range(group.attrs[f"{items}_nlevels"])
        ]
        yield from zip(map(tuple, np.transpose(levels).tolist()), values[()].T, strict=True)


def _pickled_headers(pickled: bytes) -> list[_Header]:
    """pandas pickles its list of headers. Pick the texts out of it, so that nothing in it runs."""
    headers: list[_Header] = []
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


def _tracks(
    path: Path,
    format: str,
    headers: Mapping[int, _Header],
    numbers: Callable[[int], Floats],
    frames: Integers,
    notes: list[str],
) -> Tracks:
    found: dict[tuple[str, str], dict[str, int]] = {}
    for at, (*levels, part, coordinate) in headers.items():
        if name := _COORDINATES.get(key(coordinate)):
            columns = found.setdefault((levels[1] if len(levels) > 1 else "", part), {})
            if columns.setdefault(name, at) != at:
                raise InputError(f"{path}: '{part}' has two columns for '{coordinate}'")
    sources = [Source(*point, columns) for point, columns in found.items()]
    if halves := [source.part for source in sources if not {"x", "y"} <= set(source.columns)]:
        raise InputError(f"{path}: {quoted(halves)} must have both an x and a y column")
    kept = [source for source in sources if source.animal != _LANDMARKS] or sources
    if left := [source.part for source in sources if source not in kept]:
        notes.append(f"{path}: {quoted(left)} belong to no animal, and are left out")
    if rest := dict.fromkeys(c for *_, c in headers.values() if key(c) not in _COORDINATES):
        notes.append(f"{path}: the columns {quoted(rest)} are not x, y or likelihood, so go unread")
    return laid_out(path, format, kept, numbers, frames, int(frames.min()) if len(frames) else 0)
