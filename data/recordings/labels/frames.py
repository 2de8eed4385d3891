"""Labels with a row for each frame or moment: one column of names, or one of flags for each."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings import clock
from progsmith.data.recordings.labels.labels import NO_SUBJECT, Bout, Labels, Unit, sheets_in
from progsmith.data.recordings.settings import LabelSettings
from progsmith.data.tables import cells
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import folded, key, listed, quoted, require
from progsmith.data.tables.table import Table

MAX_BEHAVIOURS = 100
NOTHING = ("none", "other", "background", "no", "false", "0", "", "nan", "na", "n/a", "null", "-")
_FLAGS = ("1", "true", "yes", "x")


def label_columns(head: Head, named: str) -> list[int]:
    """Return the columns that the setting names, or else the one that is named like labels."""
    if any(key(name) in map(key, head.names) for name in listed(named)):
        names = [require(name, head.names, "column", head.path) for name in listed(named)]
        spellings = list(enumerate(zip(head.names, head.written, strict=True)))
        return [at for name in names for at, spelt in spellings if name in spelt]
    column = head.column(*clock.LABEL)
    return [] if column is None else [column]


def read_frame_labels(head: Head, settings: LabelSettings) -> Iterator[Labels]:
    frame, time = head.column(*clock.FRAME), head.column(*clock.TIME)
    if frame is None and not head.written[0] and len(head.names) > 1:
        frame = 0  # The index that pandas writes.
    subject = head.column(*clock.SUBJECT)
    table = Table(head, [at for at in (frame, time) if at is not None and head.looks_numeric(at)])
    others = (frame, time, subject, head.column(*clock.RECORDING), head.column(*clock.RATER))
    rest = [at for at, name in enumerate(head.written) if name and at not in others]
    columns = label_columns(head, settings.column) or rest
    if not columns or not len(table):
        raise InputError(f"{head.path}: holds no labels. Its columns are {quoted(head.names)}.")
    unread = [head.names[at] for at in rest if at not in columns]
    notes = [f"{head.path}: not read: {quoted(unread)}"] if unread else []
    rate = settings.rate if time is None else 1
    unit: Unit = "seconds" if rate else "rows" if frame is None else "frames"
    moments: Any = None if time is None else clock.seconds_in(table, time)
    if time is None and frame is not None:
        moments = clock.frames_in(table, frame)
    # Columns such as `rater_1` and `rater_2` are a sheet each.
    raters = {head.names[at]: [at] for at in columns}
    are_raters = columns[1:] and all(key(name).startswith(clock.RATER) for name in raters)
    for rows, names in sheets_in(table):
        subjects = {
            name: (at, (np.arange(len(at)) if moments is None else moments[at]) / (rate or 1))
            for name, at in clock.rows_by(table, subject, rows).items()
        }
        for by, chosen in raters.items() if are_raters else [(names["rater"], columns)]:
            labels = replace(labels_in_rows(table, chosen, subjects, unit), **names)
            yield replace(labels, rater=by, notes=(*notes, *labels.notes))


def labels_in_rows(
    table: Table, columns: list[int], subjects: Mapping[str, tuple[Integers, Any]], unit: Unit
) -> Labels:
    """Turn label columns into bouts. Each subject has its rows, and their frames or times."""
    flags: dict[str, Flags] = {}
    spellings: dict[str, Any] = {}
    exclusive, path, notes, timed = False, table.head.path, list[str](), unit == "seconds"
    # BORIS's binary table counts the point events in each row's time.
    may_count = timed and (len(columns) > 1 or folded(path.stem).endswith(NO_SUBJECT))
    for column in columns:
        found, spelt, named = _behaviours(table, column, may_count, notes)
        if shared := [name for name in found if name in flags]:
            notes.append(f"{path}: several columns name {quoted(shared)}, and any of them counts")
        flags |= {name: on | flags.get(name, False) for name, on in found.items()}
        spellings, exclusive = (spelt, named) if len(columns) == 1 else ({}, False)
    bouts, covered = [], []
    for subject, (rows, moments) in subjects.items():
        order = np.argsort(moments, kind="stable")
        starts, stops = moments[order], _stops(moments[order], timed)
        bouts += [
            Bout(subject, behaviour, start, stop)
            for behaviour, on in flags.items()
            for start, stop in _spans(on[rows[order]], starts, stops)
        ]
        covered += _spans(np.ones(len(rows), bool), starts, stops)
    labels = Labels(path, "table of frames", bouts, unit, covered, notes=tuple(notes))
    return replace(labels, exclusive=exclusive, spellings=spellings)


def _behaviours(
    table: Table, column: int, may_count: bool, notes: list[str]
) -> tuple[dict[str, Flags], dict[str, Any], bool]:
    """Return each behaviour's rows, the spellings, and whether the cells are names, not flags."""
    texts, codes = table.categories(column)
    # BORIS repeats a behaviour's name for each of its modifiers.
    header = table.head.written[column] or table.head.names[column]
    if len(texts) > MAX_BEHAVIOURS:
        raise InputError(
            f"{table.head.path}: column '{header}' has {len(texts):,} different values, and the "
            f"limit is {MAX_BEHAVIOURS}. Name the label columns with --set labels.column=NAME."
        )
    values = [_value(text) for text in texts]
    names = [str(value) for value in values]
    nothing = [folded(name) in NOTHING for name in names]
    spellings: dict[str, Any] = {}
    if blanks := [value for value, blank in zip(values, nothing, strict=True) if blank]:
        first = min(blanks, key=lambda value: NOTHING.index(folded(str(value))))
        spellings[""] = "none" if first in cells.MISSING else first
    kept = [at for at, blank in enumerate(nothing) if not blank]
    if all(folded(names[at]) in _FLAGS for at in kept):
        spellings |= {header: values[kept[0]]} if kept else {}
        return {header: np.isin(codes, kept)}, spellings, False
    if key(header) not in clock.LABEL and all(type(values[at]) is int for at in kept):
        meaning = "count its events" if may_count else "name different behaviours"
        notes.append(f"{table.head.path}: the numbers in '{header}' are taken to {meaning}")
        if may_count:
            return {header: np.isin(codes, kept)}, {}, False
    flags = {names[at]: np.isin(codes, [k for k in kept if names[k] == names[at]]) for at in kept}
    return flags, spellings | {names[at]: values[at] for at in kept}, True


def _value(text: str) -> Any:
    """Give a label the type that it is written in."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if cells.is_number(text) and text.count(",") + text.count(".") <= 1:
        number = cells.number(text.replace(",", "."))
        return int(number) if math.isfinite(number) and number.is_integer() else text
    return text


def _stops(starts: Floats, timed: bool) -> Floats:
    """A row lasts until the next, unless the next is far off."""
    moments = np.unique(starts)
    if len(moments) < 2:
        return starts + (0 if timed else 1)
    step = clock.usual_step(moments) if timed else float(np.median(np.diff(moments)))
    following = np.append(starts[1:], np.inf)
    return np.where(following - starts < (2.5 if timed else 1.5) * step, following, starts + step)


def _spans(on: Flags, starts: Floats, stops: Floats) -> list[tuple[float, float]]:
    """Join the rows that are on and follow one another."""
    joined = on[:-1] & on[1:] & (starts[1:] <= stops[:-1])
    first, last = on & ~np.r_[False, joined], on & ~np.r_[joined, False]
    return list(zip(starts[first].tolist(), stops[last].tolist(), strict=True))
