"""The kinds of table file, and the library that parses each."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from progsmith.common import files
from progsmith.common.errors import InputError

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".csv.gz", ".tsv.gz")
MAX_CELLS = 300_000_000
"""In a Parquet file or a workbook, which can both be small and hold a great many."""

NumberedRow = tuple[int, list[str]]
"""The line on which a row ends, and its cells."""


def is_packed(path: Path) -> bool:
    return files.is_gzipped(path) or files.suffix_of(path) == ".xlsx"


def without_copies(paths: Iterable[Path]) -> list[Path]:
    """Leave out a workbook or a `.gz` file if a plain file has the same name."""
    paths = list(paths)
    plain = {path.stem for path in paths if not is_packed(path)}
    return [path for path in paths if not is_packed(path) or files.stem_of(path) not in plain]


def split_rows(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[NumberedRow]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def text_rows(path: Path, delimiter: str) -> Iterator[NumberedRow]:
    """Read a whole file. A quote that is never closed would swallow the rest, so is refused."""
    text, previous = files.read_text(path).removesuffix("\n") + "\n", 0
    last = text.count("\n")
    # Only an open quote can join this added blank line to a row.
    for line, cells in split_rows(path, io.StringIO(text + "\n"), delimiter):
        if line <= last:
            yield (previous := line), cells
        elif cells:
            raise InputError(f"{path}, line {previous + 1}: a quote is never closed")


def read_parquet(path: Path) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    files.check_size(path)
    try:
        with pq.ParquetFile(path) as file:
            about = file.metadata
            groups = map(about.row_group, range(about.num_row_groups))
            files.check_size(path, unpacked=sum(group.total_byte_size for group in groups))
            _check_cells(path, about.num_rows * about.num_columns)
            return file.read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: not a whole Parquet file: {error}") from None


def read_workbook(path: Path) -> tuple[list[list[str]], list[str]]:
    """Return the rows of the first visible sheet that has any, and a note on any other sheets."""
    files.check_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            files.check_size(path, unpacked=sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # They are about styles and charts.
            return _first_sheet(path)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise InputError(f"{path}: not a whole .xlsx workbook: {error}") from None


def _first_sheet(path: Path) -> tuple[list[list[str]], list[str]]:
    # openpyxl streams. Calamine is quicker, but one stray far cell makes it abort the process.
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        sheets = [s for s in visible if any(c.value is not None for r in _cells(s) for c in r)]
        if not sheets:
            raise InputError(f"{path}: empty")
        rows, blanks, count = list[list[str]](), set(), 0
        for row in _cells(sheets[0]):
            _check_cells(path, count := count + len(row))
            rows.append(list(map(_cell_text, row)))
            unset = (cell for cell in row if cell.value is None and cell.data_type == "n")
            blanks |= {cell.coordinate for cell in unset if hasattr(cell, "coordinate")}
    if blanks:  # A formula that no spreadsheet has calculated yet reads as a blank.
        with closing(load_workbook(path, read_only=True)) as book:
            for cell in (cell for row in _cells(book[sheets[0].title]) for cell in row):
                if cell.data_type == "f" and cell.coordinate in blanks:
                    raise InputError(
                        f"{path}, cell {cell.coordinate}: the formula has no saved value. Open "
                        "the workbook in a spreadsheet, and save it."
                    )
    first, *others = (f"'{sheet.title}'" for sheet in sheets)
    return rows, [f"{path}: read the sheet {first}, and not {', '.join(others)}"] if others else []


def _cells(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs state too small a size, which would cut rows off.
    return sheet.iter_rows()


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and set(cell.number_format) == {"0"}:  # Shown with leading zeros.
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return "" if value is None else str(value).strip()


def _check_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"{path}: more than the limit of {MAX_CELLS:,} cells")
