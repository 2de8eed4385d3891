"""CSV, Parquet, workbooks and Arrow tables, as the tables of a database."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.files import stem_of
from progsmith.data.databases.database import Table
from progsmith.data.databases.file_source import FileSource
from progsmith.data.databases.readers import Layout
from progsmith.data.tables.column import Column, share_date_order
from progsmith.data.tables.head import Head, arrow_head, read_heads
from progsmith.data.tables.records import header_repeats, totals
from progsmith.data.tables.table import Table as File

_UNNAMED_SHEET = re.compile(r"(Sheet|Tabelle|Feuil|Hoja|Foglio|Blad|Planilha) ?\d*")
_NAMED_ROWS = 5


def read_files(
    inputs: Iterable[Path] | Mapping[str, Any],
) -> tuple[dict[str, Table], FileSource, list[str]]:
    """Return the tables of some files or of named Arrow tables, their source, and notes."""
    notes: list[str] = []
    if isinstance(inputs, Mapping):
        heads = {name: arrow_head(Path(name), content) for name, content in inputs.items()}
    else:
        heads = _named_heads(inputs, notes)
    tables, layouts = {}, {}
    for name, head in heads.items():
        file = File(head, keeps_totals=True)
        names = _distinct(" ".join(name.split()) for name in head.names)
        places = {names[at]: at for at in file.used_columns or [0]}
        columns = {called: file.column(at) for called, at in places.items()}
        for called, column in columns.items():
            column.name = called
        notes += head.notes(places.values())
        records = _records(file, [*columns.values()], notes)
        notes += (
            f"{head.path}: nothing says whether the day or the month is first in '{column.name}'. "
            "The month is taken first. Write its dates as 2024-03-31 to be sure"
            for column in share_date_order(columns.values())
        )
        tables[name] = Table(name, columns, len(file), is_ordered=True, records=records)
        layouts[name] = Layout.of(
            head, names, inputs[name] if isinstance(inputs, Mapping) else None
        )

    return tables, FileSource(tables, layouts), notes


def _named_heads(paths: Iterable[Path], notes: list[str]) -> dict[str, Head]:
    named = []
    for path in paths:
        heads, unread = read_heads(path)
        notes += unread
        for head in heads:
            title = head.loaded.title if head.header_line and not head.delimiter else ""
            is_unnamed = len(heads) == 1 and _UNNAMED_SHEET.fullmatch(title)
            named.append((stem_of(path), "" if is_unnamed else title, head))
    counts = Counter(title or stem for stem, title, _ in named)
    names = (
        f"{stem} {title}" if title and counts[title] > 1 else title or stem
        for stem, title, _ in named
    )
    return dict(zip(_distinct(names), (head for *_, head in named), strict=True))


def _distinct(names: Iterable[str]) -> list[str]:
    """SQL ignores letter case in names, so one that is taken gets `_2`."""
    taken: dict[str, str] = {}
    for base in names:
        name, count = base, 1
        while name.lower() in taken:
            name = f"{base}_{(count := count + 1)}"
        taken[name.lower()] = name
    return [*taken.values()]


def _records(file: File, columns: list[Column], notes: list[str]) -> Any:
    written = [file.head.written[at] for at in file.used_columns or [0]]
    repeats = header_repeats(columns, written)
    sums = totals(columns)
    for what, flags in ("repeats of the header", repeats), ("totals", sums & ~repeats):
        if rows := np.flatnonzero(flags).tolist():
            listed = ", ".join(_described(file, columns, row) for row in rows[:_NAMED_ROWS])
            more = f" and {len(rows) - _NAMED_ROWS:,} more" if len(rows) > _NAMED_ROWS else ""
            notes.append(f"{file.head.path}: left out as {what}: {listed}{more}")
    if (records := ~(repeats | sums)).all():
        return None
    for column in columns:
        asides = np.setdiff1d(column.codes[~records], np.append(column.codes[records], -1))
        column.learn(asides=tuple(asides.tolist()))
    return records


def _described(file: File, columns: list[Column], row: int) -> str:
    cells = (c.texts[c.codes[row]] for c in columns if c.is_written and c.codes[row] >= 0)
    return f"'{' '.join(next(cells, '').split())}' on {file.place(row)}"
