"""What the top of a file says about its table: the delimiter, the header and the first rows."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Any

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.data.tables import cells, columns, formats
from progsmith.data.tables.names import key, quoted
from progsmith.data.tables.subheads import joined
from progsmith.data.tables.workbook import Sheet, read_sheets

MAX_COLUMNS = 3000
MAX_TITLE_ROWS = 100
_DELIMITERS = "\t;|,"
"""A comma is the likeliest to be part of a cell, so it loses a tie."""
_TOP_LINES = 200

HeaderTest = Callable[[list[str]], bool]
"""How a format knows its header row, given that row's cells."""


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
    """Its last, from 1. A Parquet file has none."""
    loaded: Any = None
    """What had to be read whole: a Parquet file's Arrow table, or a `Sheet`."""
    unread: list[str] = field(default_factory=list)
    """Notes on parts of the file that are not read, or not seen."""
    quote: str = '"'
    """Empty where quotes are only text."""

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
    if suffix == ".parquet":
        return arrow_head(path, formats.read_parquet(path))
    return _checked((_workbook_head if suffix == ".xlsx" else _text_head)(path, is_header))


def read_heads(path: Path) -> tuple[list[Head], list[str]]:
    """Return the head of each table in a file, and notes on any sheets that hold none."""
    if files.suffix_of(path) != ".xlsx":
        return [read_head(path)], []
    heads = [_sheet_head(path, sheet, None) for sheet in read_sheets(path)[0]]
    tables = [head for head in heads if head.written] or heads
    others = (head.loaded.title for head in heads if not head.written)
    notes = [f"{path}: the sheet '{title}' has no header, so is not read" for title in others]
    return [*map(_checked, tables)], notes


def arrow_head(path: Path, content: Any) -> Head:
    content = formats.with_plain_types(content)
    top = [columns.as_text(column[:_TOP_LINES]).to_pylist() for column in content.columns]
    below = list(map(list, zip(*top, strict=True)))
    return _checked(Head(path, content.column_names, below=below, loaded=content))


def _checked(head: Head) -> Head:
    path, width = head.path, len(head.written)
    if not width:
        raise InputError(f"{path}: {'no header that names the columns' if head.below else 'empty'}")
    if width > MAX_COLUMNS:
        raise InputError(f"{path}: {width:,} columns; the limit is {MAX_COLUMNS:,}")
    return head


def _workbook_head(path: Path, is_header: HeaderTest | None) -> Head:
    [sheet], others = read_sheets(path, most=1)
    head = _sheet_head(path, sheet, is_header)
    note = f"{path}: read the sheet '{sheet.title}', and not {quoted(others)}"
    return replace(head, unread=[note, *head.unread]) if others else head


def _sheet_head(path: Path, sheet: Sheet, is_header: HeaderTest | None) -> Head:
    width = max((at for row in sheet.rows for at, cell in enumerate(row, 1) if cell), default=0)
    top = [(row + [""] * width)[:width] for row in sheet.rows[:_TOP_LINES]]
    note = f"{path}: hidden rows are read too, and '{sheet.title}' has {sheet.hidden_rows:,}"
    head = _head(path, list(enumerate(top, 1)), "", is_header)
    return replace(head, loaded=sheet, unread=[note] if sheet.hidden_rows else [])


def _text_head(path: Path, is_header: HeaderTest | None) -> Head:
    files.check_size(path)
    lines = files.first_lines(path, _TOP_LINES)
    present = [mark for mark in _DELIMITERS if any(mark in line for line in lines)] or [","]

    def split_at(delimiter: str) -> Head:
        quote = formats.quote_in(path, delimiter) if delimiter in present else '"'
        rows = list(formats.split_rows(path, lines, delimiter, quote))
        return replace(_head(path, rows, delimiter, is_header), quote=quote)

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
    at = _header_row(rows, is_header)
    if at is None or (rows[at][0] and not any(map(cells.is_text, rows[at]))):
        return Head(path, [], below=list(filter(any, rows)))
    for top in () if is_header and is_header(rows[at]) else (at, at - 1):
        if 0 <= top < len(rows) - 2 and (names := joined(rows[top:], is_known=top < at)):
            return Head(path, names, rows[:top], rows[top + 2 :], delimiter, numbered[top + 1][0])
    return Head(path, rows[at], rows[:at], rows[at + 1 :], delimiter, numbered[at][0])


def _header_row(rows: Sequence[list[str]], is_header: HeaderTest | None) -> int | None:
    """Return the first row that is as wide as the table, or the first such that `is_header`."""
    used = [at for at, column in enumerate(zip_longest(*rows)) if any(column)]
    filled = {at: [c for c in used if c < len(row) and row[c]] for at, row in enumerate(rows)}
    filled = {at: columns for at, columns in filled.items() if columns}
    if not filled:
        return None
    # Titles are at the top, so the lower rows say how many cells a row should have.
    length = statistics.median_high(len(rows[at]) for at in list(filled)[len(filled) // 2 :])
    table_columns = [column for column in used if column < length] or used
    width, last = len(table_columns), table_columns[-1]
    top = [at for at in filled if at < MAX_TITLE_ROWS]
    wide = [at for at in top if filled[at][-1] >= last and 2 * len(filled[at]) > width]
    # A header's last names may be blank, which makes it look like a title.
    narrow = [
        at
        for at in top
        if len(rows[at]) > 1 and (filled[at][-1] >= last or 2 * len(filled[at]) >= width)
    ]
    for at in dict.fromkeys(wide + narrow):
        if is_header and is_header(rows[at]):
            return at
    if not wide:
        return next(iter(narrow or top), None)

    def set_apart(at: int) -> bool:
        return at - 1 not in filled and at + 1 in filled

    first = wide[0]
    if narrow and (above := narrow[0]) < first and not set_apart(first):
        one_cell = len(filled[above]) == 1 and filled[above][0] < last
        if not (_only_names(rows[first]) and (one_cell or _heads_numbers(rows[first:]))):
            return above
    # A title can be as wide as a narrow table, as "Sales, 2024" is. Then a blank row follows it.
    second = next((at for at in filled if at > first), first)
    is_title = second in wide and set_apart(second) and _only_names(rows[second])
    return second if is_title and _heads_numbers(rows[second:]) else first


def unique_names(written: Sequence[str]) -> list[str]:
    """A blank third name becomes `column_3`, and a second `price` becomes `price_2`."""
    names, taken = dict[str, None](), set(written)
    for at, original in enumerate(written):
        name = base = original or f"column_{at + 1}"
        count = 1
        while name in names or (name != original and name in taken):
            name = f"{base}_{(count := count + 1)}"
        names[name] = None
    return list(names)


def _only_names(row: list[str]) -> bool:
    return all(cells.is_text(cell) for cell in row if cell)


def _heads_numbers(rows: Sequence[list[str]]) -> bool:
    """Say whether a name in the first row has numbers under it, and no text."""
    return any(
        name and any(map(cells.is_number, below)) and not any(map(cells.is_text, below))
        for name, *below in zip_longest(*rows, fillvalue="")
    )
