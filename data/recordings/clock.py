"""The columns of a plain table that say when a row is, and whose it is."""

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.tables.names import folded, key
from progsmith.data.tables.table import Table

FRAME = ("frameidx", "frame", "frames", "frameindex", "framenumber", "frameno", "frameid")
RECORDING = ("observationid", "recording", "video", "file", "filename", "session", "trial")
LABEL = ("behavior", "behaviour", "label", "labels", "class", "activity", "annotation", "action")
SUBJECT = ("subject", "animal", "individual", "track")
RATER = ("rater", "annotator", "observer", "coder", "scorer", "labeller", "labeler")

_UNITS = {"": 1.0, "s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6}
_UNITS |= {"ns": 1e-9, "min": 60.0, "minutes": 60.0, "milliseconds": 1e-3}


def time_keys(*stems: str) -> dict[str, float]:
    """Return every spelling of these column names, with its unit in seconds."""
    return {stem + unit: size for stem in stems for unit, size in _UNITS.items()}


TIME = time_keys("time", "timestamp") | {"t": 1.0, "seconds": 1.0, "datetime": 1.0}


def check_once_each(table: Table, frames: Integers, rows: Integers, advice: str = "") -> None:
    """Refuse the first of these rows whose frame an earlier one has too."""
    order = rows[np.argsort(frames[rows], kind="stable")]
    if len(twice := order[1:][np.diff(frames[order]) == 0]):
        raise table.error(twice.min(), f"a second row for frame {frames[twice.min()]}{advice}")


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


def rows_by(table: Table, column: int | None, rows: Integers | None = None) -> dict[str, Integers]:
    """Group some rows, or all, by their text in a column, in any case and spacing.

    Without the column, one group has no name.
    """
    rows = np.arange(len(table)) if rows is None else rows
    if column is None or not len(rows):
        return {"": rows}
    names, codes = table.categories(column)
    firsts: dict[str, int] = {}
    codes = np.array([firsts.setdefault(folded(name), at) for at, name in enumerate(names)])[codes]
    order = rows[np.argsort(codes[rows], kind="stable")]
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return {names[codes[group[0]]]: group for group in groups}


def usual_step(times: Floats) -> float:
    """Return the seconds between rows. Rounded times average out, and gaps do not count."""
    steps = np.diff(times)
    usual = steps[steps < 2.5 * np.median(steps)]
    return float(usual.sum() / np.maximum(np.round(usual / np.median(steps)), 1).sum())
