"""The kinds of table file, and the library that parses each."""

import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.data.tables.cells import as_cell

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


def quote_in(path: Path, delimiter: str) -> str:
    """Most programs write tabs with no quoting, so that a cell may begin with a bare quote."""
    if delimiter != "\t" or '"' not in (text := files.read_text(path)):
        return '"'
    cells = _quoted_cells(text, delimiter)
    is_bare = any(c["end"] is None or ("\t" in c["text"] and "\n" in c["text"]) for c in cells)
    return "" if is_bare else '"'


def _quoted_cells(text: str, delimiter: str) -> Iterator[re.Match[str]]:
    edge = re.escape(delimiter) + r"\n"
    return re.finditer(rf'(?<![^{edge}]) *"(?P<text>(?:[^"]|"")*+)(?P<end>" *(?![^{edge}]))?', text)


def split_rows(
    path: Path, lines: Iterable[str], delimiter: str, quote: str
) -> Iterator[NumberedRow]:
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
    )
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def text_rows(path: Path, delimiter: str, quote: str) -> Iterator[NumberedRow]:
    """Read a whole file. A quote that is never closed would swallow rows, so is refused."""
    text = files.read_text(path).removesuffix("\n") + "\n"
    for cell in _quoted_cells(text, delimiter) if quote and quote in text else ():
        if cell["end"] is None and "\n" in cell["text"]:
            line = text.count("\n", 0, cell.start()) + 1
            raise InputError(f"{path}, line {line}: a quote is never closed")
    return split_rows(path, io.StringIO(text), delimiter, quote)


def read_parquet(path: Path) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    files.check_size(path)
    try:
        with pq.ParquetFile(path) as file:
            about = file.metadata
            groups = map(about.row_group, range(about.num_row_groups))
            files.check_size(path, unpacked=sum(group.total_byte_size for group in groups))
            check_cells(path, about.num_rows * about.num_columns)
            return file.read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: not a whole Parquet file: {error}") from None


def with_plain_types(content: Any) -> Any:
    """Leave an Arrow table only numbers, text, truth and times. A duration is in seconds."""
    import pyarrow as pa

    names, columns = [], []
    for name, column in zip(content.column_names, content.columns, strict=True):
        is_index = re.fullmatch(r"__index_level_\d+__", name)  # pandas saves its row numbers.
        if not (is_index and pa.types.is_integer(column.type)):
            names.append("index" if is_index else name)
            columns.append(_plain(column))
    return pa.table(columns, names)


def _plain(column: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _plain(column.cast(kind.value_type))
    if types.is_duration(kind):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit])
    if types.is_decimal(kind):  # By way of text, 0.1 is the nearest float. Long ids stay text.
        texts = column.cast(pa.string())
        return texts.cast(pa.float64()) if kind.scale else texts
    if types.is_primitive(kind) and not types.is_interval(kind):
        return column
    if not isinstance(kind, pa.BaseExtensionType):
        with contextlib.suppress(pa.ArrowException):
            return column.cast(pa.string())
    cells = map(as_cell, column.to_pylist())
    return pa.array([cell if cell is None else str(cell) for cell in cells], pa.string())


def check_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"{path}: more than the limit of {MAX_CELLS:,} cells")
