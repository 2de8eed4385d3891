"""Users' files as text, JSON, TOML and rows, with errors that name the file and the place."""

import codecs
import contextlib
import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.printable import csv_line

MAX_FILE_BYTES = 2 * 1024**3
MAX_TOML_BYTES = 1024**2
MAX_LINE_CHARACTERS = 1024**2
MAX_PARQUET_CELLS = 300_000_000
MAX_NESTING = 100
MAX_TITLE_ROWS = 100
DELIMITERS = ",;\t|"
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(\.\d{3})*,\d+")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

Row = tuple[str, dict[str, Any]]
"""Where a row is, such as "line 3", and its values under lower-case column names."""


def require_data(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    return path


def check_size(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    with _reading(path):
        if path.stat().st_size > limit:
            size = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
            raise InputError(f"{path}: larger than the limit of {size}")


def encoding_of(path: Path) -> str:
    """Text is UTF-8, or UTF-16 with a byte-order mark."""
    with _reading(path), path.open("rb") as file:
        wide = file.read(2) in _WIDE_MARKS
    return "utf-16" if wide else "utf-8-sig"


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Read text with any line ends."""
    check_size(path, limit)
    with _reading(path):
        raw = path.read_bytes()
    try:
        text = raw.decode("utf-16" if raw.startswith(_WIDE_MARKS) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_text(path, raw.count(b"\n", 0, error.start) + 1) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def first_lines(path: Path, count: int) -> list[str]:
    """Read the top of a text file, however large the rest is."""
    with _reading(path), path.open(encoding=encoding_of(path), errors="replace") as file:
        lines = list(islice(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), count))
    for number, line in enumerate(lines, 1):
        if "\N{REPLACEMENT CHARACTER}" in line or "\0" in line:
            raise _not_text(path, number)
        if len(line) > MAX_LINE_CHARACTERS:
            limit = f"{MAX_LINE_CHARACTERS:,} characters"
            raise InputError(f"{path}, line {number}: longer than the limit of {limit}")
    return lines


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Report a failure to write to a place that the user chose."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror}") from None


def write_text(path: Path, text: str) -> Path:
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return path


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with writing_to(path), path.open("w", encoding="utf-8", newline="") as file:
        file.write(csv_line(columns) + "\n")
        file.writelines(csv_line(row[name] for name in columns) + "\n" for row in rows)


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


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        content = tomllib.loads(read_text(path, MAX_TOML_BYTES))
    except RecursionError:
        raise _too_deep(str(path)) from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if _is_too_deep(content):
        raise _too_deep(str(path))
    return content


def csv_rows(path: Path, column: str) -> Iterator[Row]:
    """Read the rows below the header that has `column`, whichever delimiter that header uses."""
    text = read_text(path)
    for delimiter in DELIMITERS:
        rows = split_rows(path, io.StringIO(text), delimiter)
        titles = (
            (at, [c.strip().lower() for c in row]) for at, row in islice(rows, MAX_TITLE_ROWS)
        )
        line, header = next((title for title in titles if column in title[1]), (0, []))
        if not header:
            continue
        if twice := [name for name, count in Counter(header).items() if name and count > 1]:
            raise InputError(f"{path}, line {line}: two columns are named '{twice[0]}'")
        for line, cells in _with_decimal_points(path, list(rows)) if delimiter == ";" else rows:
            check_width(path, line, cells, len(header), delimiter)
            if any(cell.strip() for cell in cells):
                yield f"line {line}", {k: v.strip() for k, v in zip(header, cells, strict=False)}
        return
    raise InputError(f"{path}: no header with '{column}' in the first {MAX_TITLE_ROWS} rows")


def split_rows(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's cells, after the number of the line that it ends on."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def check_width(path: Path, line: int, cells: list[str], columns: int, delimiter: str) -> None:
    if any(cell.strip() for cell in cells[columns:]):
        raise InputError(
            f"{path}, line {line}: {len(cells)} cells under {columns} columns. "
            f"Put quotes around text that holds {delimiter!r}."
        )


def parquet_table(path: Path) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    check_size(path)
    try:
        with pq.ParquetFile(path) as file:
            if file.metadata.num_rows * file.metadata.num_columns > MAX_PARQUET_CELLS:
                raise InputError(f"{path}: more than the limit of {MAX_PARQUET_CELLS:,} cells")
            return file.read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: not a whole Parquet file: {error}") from None


def parquet_rows(path: Path) -> Iterator[Row]:
    for number, record in enumerate(parquet_table(path).to_pylist(), 1):
        yield as_row(path, f"row {number}", record)


def as_row(path: Path, place: str, record: Any) -> Row:
    if not isinstance(record, dict):
        raise InputError(f"{path}, {place}: expected an object in braces")
    return place, {key.strip().lower(): value for key, value in record.items()}


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _with_decimal_points(
    path: Path, rows: list[tuple[int, list[str]]]
) -> list[tuple[int, list[str]]]:
    """Spreadsheets put semicolons between cells where they put a comma before decimals."""
    cells = [(line, cell.strip()) for line, row in rows for cell in row]
    commas = [(line, cell) for line, cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
    if all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for _, cell in commas):
        if not commas or any(re.fullmatch(r"[-+]?\d+\.\d+", cell) for _, cell in cells):
            return rows
        line, cell = commas[0]
        raise InputError(
            f"{path}, line {line}: '{cell}' could have decimals or thousands. Write it with a "
            "decimal point, or with no mark."
        )
    points = {cell: cell.replace(".", "").replace(",", ".") for _, cell in commas}
    return [(line, [points.get(cell.strip(), cell) for cell in row]) for line, row in rows]


def _not_text(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.")


def _too_deep(place: str) -> InputError:
    return InputError(f"{place}: nested too deeply; the limit is {MAX_NESTING} levels")


def _is_too_deep(content: Any) -> bool:
    level = [content]
    for _ in range(MAX_NESTING):
        inner = (v.values() if type(v) is dict else v for v in level if type(v) in (dict, list))
        level = [value for values in inner for value in values if type(value) in (dict, list)]
        if not level:
            return False
    return True


def _parse_json(
    text: str, path: Path, lines_above: int, hook: Callable[[dict[str, Any]], Any] | None = None
) -> Any:
    try:
        content = json.loads(text, object_hook=hook)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut short" if cut_short else f"not valid JSON: {error.msg}"
        place = f"line {lines_above + error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: {cause}") from None
    except RecursionError:
        raise _too_deep(f"{path}, line {lines_above + 1}") from None
    except ValueError:
        raise InputError(f"{path}, line {lines_above + 1}: a number is too long") from None
    if text.count("[") + text.count("{") > MAX_NESTING and _is_too_deep(content):
        raise _too_deep(f"{path}, line {lines_above + 1}")
    return content
