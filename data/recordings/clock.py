"""The columns of a plain table that say when a row is, and which recording it is of."""

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.tables.names import key
from progsmith.data.tables.table import Table

FRAME = ("frameidx", "frame", "frames", "frameindex", "framenumber", "frameno", "frameid")
RECORDING = ("observationid", "recording", "video", "file", "filename", "session", "trial")

_UNITS = {"": 1.0, "s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6}
_UNITS |= {"ns": 1e-9, "min": 60.0, "minutes": 60.0, "milliseconds": 1e-3}


def time_keys(*stems: str) -> dict[str, float]:
    """Return every spelling of these column names, with its unit in seconds."""
    return {stem + unit: size for stem in stems for unit, size in _UNITS.items()}


TIME = time_keys("time", "timestamp") | {"t": 1.0, "seconds": 1.0, "datetime": 1.0}


def first_repeat(frames: Integers) -> int | None:
    """Return the first row whose frame an earlier row has too."""
    order = np.argsort(frames, kind="stable")
    twice = order[1:][np.diff(frames[order]) == 0]
    return int(twice.min()) if len(twice) else None


def frames_in(table: Table, column: int) -> Integers:
    frames = table.numbers(column)
    wrong = ~((frames >= 0) & (frames < 2**40) & (frames == np.round(frames)))
    if wrong.any():
        row = int(wrong.argmax())
        found = "a blank" if np.isnan(frames[row]) else f"{frames[row]:g}"
        raise table.error(row, f"expected a frame number, not {found}")
    return frames.astype(np.int64)


def seconds_in(table: Table, column: int, units: dict[str, float] = TIME) -> Floats:
    unit = units[key(table.head.written[column])]
    times = table.numbers(column, as_seconds=unit >= 1) * unit
    if not np.isfinite(times).all():
        row = int(np.isfinite(times).argmin())
        raise table.error(row, f"'{table.head.names[column]}' is missing")
    return times


def recordings_in(table: Table, column: int | None) -> dict[str, Integers]:
    """Return the rows of each recording. Without such a column, there is one with no name."""
    if column is None or not len(table):
        return {"": np.arange(len(table))}
    names, codes = table.categories(column)
    order = np.argsort(codes, kind="stable")
    return dict(zip(names, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True))


def groups_in(table: Table, *columns: int | None) -> dict[tuple[str, ...], Integers]:
    """Return the rows that share each combination of these columns' texts."""
    groups: dict[tuple[str, ...], Integers] = {(): np.arange(len(table))}
    for column in columns:
        names, codes = ([""], np.zeros(len(table), int))
        if column is not None and len(table):
            names, codes = table.categories(column)
        groups = {
            (*known, names[code]): rows[codes[rows] == code]
            for known, rows in groups.items()
            for code in np.unique(codes[rows]).tolist() or [0]
        }
    return groups


def usual_step(times: Floats) -> float:
    """Return the seconds between rows. Rounded times average out, and gaps do not count."""
    steps = np.diff(times)
    usual = steps[steps < 2.5 * np.median(steps)]
    return float(usual.sum() / np.maximum(np.round(usual / np.median(steps)), 1).sum())
