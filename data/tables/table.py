"""A table of any length, from delimited text or Parquet. Arrow parses it where it can."""

import csv
import io
import statistics
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from progsmith.common import files
from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.tables import cells
from progsmith.data.tables.names import key

MAX_COLUMNS = 3000
_HEAD_LINES = 200
_HEADER_WORDS = {"label", "behavior", "behaviour", "frame", "time", "start"}


@dataclass(frozen=True)
class Head:
    """What the top of a file says about its table."""

    path: Path
    names: list[str]
    above: list[list[str]] = field(default_factory=list)
    below: list[list[str]] = field(default_factory=list)
    """The first rows of data."""
    delimiter: str = ""
    """Empty for Parquet."""
    header_line: int = 0

    def column(self, *wanted: str) -> int | None:
        """Return the column of the first of these keys that the header has."""
        keys = [key(name) for name in self.names]
        return next((keys.index(name) for name in wanted if name in keys), None)

    def error(self, cause: str) -> InputError:
        place = f", line {self.header_line}" if self.delimiter else ""
        return InputError(f"{self.path}{place}: {cause}")

    def looks_numeric(self, column: int) -> bool:
        """One slip in a column of numbers does not make it text, so that it is reported."""
        found = [row[column] for row in self.below if column < len(row)]
        found = [cell for cell in found if cell not in cells.MISSING]
        return 2 * sum(map(cells.is_number, found)) >= len(found)

    def read(self, numeric: Collection[int] = ()) -> "Table":
        """Read the rows. The `numeric` columns are parsed at once, which is far quicker."""
        content = _delimited(self, numeric) if self.delimiter else _parquet(self.path)
        filled = np.zeros(content.num_rows, bool)
        for column in content.columns:
            if not filled.all():
                filled |= _filled(column)
        if len(self.names) == 1:  # Here a blank row is a blank cell, and keeps its place.
            filled = np.logical_or.accumulate(filled[::-1])[::-1]
        content = content if filled.all() else content.filter(filled)
        return Table(self, content, np.flatnonzero(filled))


@dataclass(frozen=True)
class Table:
    head: Head
    content: Any
    rows: Integers
    """Where each row stood before the blank ones were dropped."""

    def __len__(self) -> int:
        return len(self.rows)

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.head.path}, {self.place(row)}: {' '.join(cause.split())}")

    def place(self, row: int) -> str:
        if not self.head.delimiter:
            return f"row {self.rows[row] + 1}"
        line, _ = next(islice(_body(self.head), self.rows[row], None))
        return f"line {line}"

    def categories(self, column: int) -> tuple[list[str], Integers]:
        """Return a column's different texts, and each row's position among them."""
        coded = _as_text(self.content[column]).combine_chunks().dictionary_encode()
        texts = [unicodedata.normalize("NFC", t.strip()) for t in coded.dictionary.to_pylist()]
        positions = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        merged = np.array([positions[text] for text in texts], np.int64)
        return list(positions), merged[coded.indices.to_numpy()]

    def texts(self, column: int | None) -> list[str]:
        if column is None:
            return [""] * len(self)
        texts, codes = self.categories(column)
        return [texts[code] for code in codes.tolist()]

    def numbers(self, column: int, parse: Callable[[str, str], float] = cells.number) -> Floats:
        """Return a column, with NaN for what is missing."""
        values = self.content[column]
        if pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
            return np.asarray(values.to_numpy(), np.float64)
        texts, codes = self.categories(column)
        sample = [cell for row in self.head.below[:20] for cell in row]
        decimal = cells.decimal_mark(texts + sample, self.head.delimiter)
        parsed = np.empty(len(texts))
        for at, text in enumerate(texts):
            cause = "is not a number"
            try:
                if decimal is None and "," in text and cells.is_number(text):
                    cause = "could have decimals or thousands. Save numbers with a decimal point"
                    raise ValueError(text)
                parsed[at] = parse(text, decimal or ".")
            except ValueError:
                name = self.head.names[column] or column + 1
                row = int(np.argmax(codes == at))
                raise self.error(row, f"'{text[:40]}' in column '{name}' {cause}") from None
        return parsed[codes]


def read_head(path: Path) -> Head:
    """Find the delimiter and the header, below any title rows."""
    files.check_size(path)
    if path.suffix.lower() == ".parquet":
        content = _parquet(path)
        columns = (_as_text(column[:_HEAD_LINES]).to_pylist() for column in content.columns)
        head = Head(path, content.column_names, below=list(map(list, zip(*columns, strict=True))))
    else:
        lines = files.first_lines(path, _HEAD_LINES)
        found = [_head_by(path, lines, delimiter) for delimiter in files.DELIMITERS]
        score, head = max(found, key=lambda pair: pair[0])
        if not score:
            cause = "no header that names the columns" if "".join(lines).strip() else "empty"
            raise InputError(f"{path}: {cause}")
    if len(head.names) > MAX_COLUMNS:
        raise InputError(f"{path}: {len(head.names):,} columns; the limit is {MAX_COLUMNS:,}")
    return head


def _head_by(path: Path, lines: list[str], delimiter: str) -> tuple[float, Head]:
    """The header is the first row with the most names, of those as wide as the rows below."""
    numbered = list(files.split_rows(path, lines, delimiter))
    rows = [[cell.strip() for cell in row] for _, row in numbered]
    widths = [len(row) if any(row) else 0 for row in rows]

    def score(at: int) -> float:
        row, below = rows[at], [width for width in widths[at + 1 :] if width]
        names = [cell for cell in row if cell and not cells.is_number(cell)]
        width = min(len(names), statistics.median_high(below) if below else len(names))
        if row[:1] and key(row[0]) == "coords":  # The last of DeepLabCut's header rows.
            return width + 0.75
        return width + 0.5 * any(key(name) in _HEADER_WORDS for name in names[:30])

    at = max(range(min(len(rows), files.MAX_TITLE_ROWS)), key=score, default=None)
    if at is None:
        return 0, Head(path, [])
    return score(at), Head(path, rows[at], rows[:at], rows[at + 1 :], delimiter, numbered[at][0])


def _delimited(head: Head, numeric: Collection[int]) -> Any:
    names = [str(column) for column in range(len(head.names))]
    sample = [cell for row in head.below[:20] for cell in row]
    decimal = cells.decimal_mark(sample, head.delimiter) or "."

    def parse(source: Any, skipped: int, encoding: str, typed: Collection[int]) -> Any:
        types = {name: pa.float64() if int(name) in typed else pa.string() for name in names}
        return arrow_csv.read_csv(
            source,
            arrow_csv.ReadOptions(skip_rows=skipped, column_names=names, encoding=encoding),
            arrow_csv.ParseOptions(
                delimiter=head.delimiter, ignore_empty_lines=False, newlines_in_values=not typed
            ),
            arrow_csv.ConvertOptions(
                column_types=types, null_values=cells.MISSING, decimal_point=decimal
            ),
        )

    try:
        wide = files.encoding_of(head.path) == "utf-16"
        return parse(head.path, head.header_line, "utf-16" if wide else "utf8", numeric)
    except (pa.ArrowInvalid, UnicodeError):
        return parse(io.BytesIO(_squared(head).encode() or b"\n"), 0, "utf8", ())


def _squared(head: Head) -> str:
    """Write the rows again, each as wide as the header, or say which cannot be."""
    text, width = io.StringIO(), len(head.names)
    writer = csv.writer(text, delimiter=head.delimiter)
    line, row = 0, head.names
    for line, row in _body(head):
        files.check_width(head.path, line, row, width, head.delimiter)
        writer.writerow((row + [""] * width)[:width])
    named = max(at + 1 for at, name in enumerate(head.names) if name)
    if any(row) and len(row) < named and not files.read_text(head.path).endswith("\n"):
        raise InputError(f"{head.path}, line {line}: cut short, with {len(row)} of {named} cells")
    return text.getvalue()


def _body(head: Head) -> Iterator[tuple[int, list[str]]]:
    rows = files.split_rows(head.path, io.StringIO(files.read_text(head.path)), head.delimiter)
    return ((line, row) for line, row in rows if line > head.header_line)


def _parquet(path: Path) -> Any:
    content = files.parquet_table(path)
    for column in content.schema:
        if pa.types.is_nested(column.type):
            raise InputError(f"{path}: column '{column.name}' holds lists, not single values")
    return content


def _as_text(column: Any) -> Any:
    return column.cast(pa.string()).fill_null("")


def _filled(column: Any) -> Any:
    import pyarrow.compute as pc

    if pa.types.is_string(column.type):
        return pc.not_equal(pc.utf8_trim_whitespace(column.fill_null("")), "").to_numpy()
    return column.is_valid().to_numpy()
