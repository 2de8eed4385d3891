"""Users' files as text, JSON and rows, with errors that name the file and the place."""

import codecs
import contextlib
import csv
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError

MAX_FILE_BYTES = 2 * 1024**3
_MAX_TITLE_ROWS = 20

Row = tuple[str, dict[str, Any]]
"""Where a row is, such as "line 3", and its values under lower-case column names."""


def read_text(path: Path) -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark, with any line ends."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
        raw = path.read_bytes()
        wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = raw.decode("utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Report a failure to write to a place that the user chose."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror}") from None


def read_json(path: Path, drop: str | None = None) -> Any:
    """Read a JSON file, with `drop` left out of every object as it is parsed."""

    def without(record: dict[str, Any]) -> dict[str, Any]:
        record.pop(drop or "", None)
        return record

    return _parse_json(read_text(path), path, 0, without if drop else None)


def json_lines(path: Path) -> Iterator[Row]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() == "[":
            raise InputError(f"{path}, line {number}: a JSON list, not JSON Lines. Name it .json.")
        if line.strip():
            yield as_row(path, f"line {number}", _parse_json(line, path, number - 1))


def csv_rows(path: Path, column: str) -> Iterator[Row]:
    """Read the rows below the header that has `column`, whichever delimiter that header uses."""
    text = read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            header = _find_header(reader, column)
            if header is None:
                continue
            if twice := [name for name in header if name and header.count(name) > 1]:
                place = f"line {reader.line_num}"
                raise InputError(f"{path}, {place}: two columns are named '{twice[0]}'")
            for cells in reader:
                place = f"line {reader.line_num}"
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise InputError(
                        f"{path}, {place}: {len(cells)} cells under {len(header)} columns. "
                        f"Put quotes around text that holds {delimiter!r}."
                    )
                if any(cell.strip() for cell in cells):
                    yield place, {k: v.strip() for k, v in zip(header, cells, strict=False)}
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from None
        return
    raise InputError(f"{path}: no header with '{column}' in the first {_MAX_TITLE_ROWS} rows")


def parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        records = pq.ParquetFile(path).read().to_pylist()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: not a whole Parquet file: {error}") from None
    for number, record in enumerate(records, 1):
        yield as_row(path, f"row {number}", record)


def as_row(path: Path, place: str, record: Any) -> Row:
    if not isinstance(record, dict):
        raise InputError(f"{path}, {place}: expected an object in braces")
    return place, {key.strip().lower(): value for key, value in record.items()}


def _find_header(reader: Iterator[list[str]], column: str) -> list[str] | None:
    for _, cells in zip(range(_MAX_TITLE_ROWS), reader, strict=False):
        names = [cell.strip().lower() for cell in cells]
        if column in names:
            return names
    return None


def _parse_json(
    text: str, path: Path, lines_above: int, hook: Callable[[dict[str, Any]], Any] | None = None
) -> Any:
    try:
        return json.loads(text, object_hook=hook)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut short" if cut_short else f"not valid JSON: {error.msg}"
        place = f"line {lines_above + error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: {cause}") from None
    except (RecursionError, ValueError):
        place = f"line {lines_above + 1}"
        raise InputError(f"{path}, {place}: nested too deeply, or a number is too long") from None
