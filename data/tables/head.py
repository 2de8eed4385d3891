"""What the top of a file says about its table: the delimiter, the header and the first rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import pyarrow as pa

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.data.tables import cells, columns, formats
from progsmith.data.tables.header import HeaderTest, header_row, unique_names
from progsmith.data.tables.names import key

MAX_COLUMNS = 3000
_DELIMITERS = "\t;|,"
"""A comma is the likeliest to be part of a cell, so it loses a tie."""
_TOP_LINES = 200


@dataclass(frozen=True)
class Head:
    path: Path
    written: list[str]
    """The header's cells, which may be blank or repeated."""
    above: list[list[str]] = field(default_factory=list)
    below: list[list[str]] = field(default_factory=list)
    """The first rows of data."""
    delimiter: str = ""
    """Empty for a Parquet file or a workbook."""
    header_line: int = 0
    """From 1. A Parquet file has none."""
    loaded: Any = None
    """What had to be read whole: a Parquet file's Arrow table, or a sheet's rows."""
    unread: list[str] = field(default_factory=list)
    """Notes on parts of the file that are not read."""

    @cached_property
    def names(self) -> list[str]:
        """A different name for each column."""
        return unique_names(self.written)

    def column(self, *wanted: str) -> int | None:
        """Return the column of the first of these keys that the header has."""
        keys = [key(name) for name in self.written]
        return next((keys.index(name) for name in wanted if name in keys), None)

    def place(self, line: int) -> str:
        return f"{'line' if self.delimiter else 'row'} {line}"

    def error(self, cause: str) -> InputError:
        place = f", {self.place(self.header_line)}" if self.header_line else ""
        return InputError(f"{self.path}{place}: {cause}")

    def sample(self, column: int) -> list[str]:
        """Return a column's first values, without the missing ones."""
        found = (row[column] for row in self.below if column < len(row))
        return [cell for cell in found if cell not in cells.MISSING]

    def looks_numeric(self, column: int) -> bool:
        """One slip in a column of numbers does not make it text, so that it is reported."""
        found = self.sample(column)
        return 2 * sum(map(cells.is_number, found)) >= len(found)

    def measured_columns(self) -> list[int]:
        """Return the named columns, and the unnamed ones that hold numbers in most rows.

        An unnamed first column is left out: pandas and R write their row numbers there.
        """
        rows = sum(map(any, self.below))
        return [
            at
            for at, name in enumerate(self.written)
            if name or (at and 2 * sum(map(cells.is_number, self.sample(at))) > rows)
        ]

    def notes(self, used: Iterable[int] = ()) -> list[str]:
        """Say what `check` should: where the header is, and which `used` columns were renamed."""
        notes = [f"the header is on {self.place(self.header_line)}"] if self.above else []
        notes += [
            f"column {at + 1} has {'a repeated' if self.written[at] else 'no'} name, so it is "
            f"called '{self.names[at]}'"
            for at in used
            if self.names[at] != self.written[at]
        ]
        return [*self.unread, *(f"{self.path}: {note}" for note in notes)]


def read_head(path: Path, is_header: HeaderTest | None = None) -> Head:
    """Find the header, below any title rows. A format can point out its own with `is_header`."""
    suffix = files.suffix_of(path)
    if suffix in (".xls", ".ods", ".xlsx.gz", ".parquet.gz"):
        raise InputError(f"{path}: not read. Save it as one of {', '.join(formats.SUFFIXES)}.")
    reader = {".parquet": _parquet_head, ".xlsx": _workbook_head}.get(suffix, _text_head)
    head = reader(path, is_header)
    if not head.written:
        raise InputError(f"{path}: {'no header that names the columns' if head.below else 'empty'}")
    if len(head.written) > MAX_COLUMNS:
        raise InputError(f"{path}: {len(head.written):,} columns; the limit is {MAX_COLUMNS:,}")
    return head


def _parquet_head(path: Path, is_header: HeaderTest | None) -> Head:
    content, top = formats.read_parquet(path), []
    for name, column in zip(content.column_names, content.columns, strict=True):
        try:
            top.append(columns.as_text(column[:_TOP_LINES]).to_pylist())
        except pa.ArrowException:
            kind = "lists" if pa.types.is_nested(column.type) else "bytes"
            raise InputError(f"{path}: column '{name}' holds {kind}, not single values") from None
    below = list(map(list, zip(*top, strict=True)))
    return Head(path, content.column_names, below=below, loaded=content)


def _workbook_head(path: Path, is_header: HeaderTest | None) -> Head:
    rows, notes = formats.read_workbook(path)
    width = max(max(at for at, cell in enumerate(row, 1) if cell) for row in rows if any(row))
    top = [(row + [""] * width)[:width] for row in rows[:_TOP_LINES]]
    return replace(_head(path, list(enumerate(top, 1)), "", is_header), loaded=rows, unread=notes)


def _text_head(path: Path, is_header: HeaderTest | None) -> Head:
    files.check_size(path)
    lines = files.first_lines(path, _TOP_LINES)
    present = [mark for mark in _DELIMITERS if any(mark in line for line in lines)] or [","]

    def split_at(delimiter: str) -> Head:
        return _head(path, list(formats.split_rows(path, lines, delimiter)), delimiter, is_header)

    def fit(head: Head) -> tuple[bool, int]:
        """The right delimiter splits the header, and the most rows straight after it."""
        rows = filter(any, [head.written, *head.below] if head.written else [])
        known = bool(is_header and head.written and is_header(head.written))
        return known, len(list(takewhile(lambda row: len(row) > 1, rows)))

    best = max(map(split_at, present), key=fit)
    if not best.written or (len(best.written) == 1 and any(row[1:] for row in best.below)):
        # It may be a single column, whose cells hold commas.
        whole = split_at("\t")
        if len(whole.written) == 1 and not any(mark in whole.written[0] for mark in present):
            return whole
    return best


def _head(
    path: Path, numbered: list[formats.NumberedRow], delimiter: str, is_header: HeaderTest | None
) -> Head:
    rows = [[cell.strip() for cell in row] for _, row in numbered]
    at = header_row(rows, is_header)
    if at is None or (rows[at][0] and not any(map(cells.is_text, rows[at]))):
        return Head(path, [], below=list(filter(any, rows)))
    return Head(path, rows[at], rows[:at], rows[at + 1 :], delimiter, numbered[at][0])
