"""The rows below a header, as Arrow columns.

Arrow parses a regular file quickly. The csv module takes any other, and can name a faulty line.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from progsmith.common import files
from progsmith.common.arrays import Flags, Integers
from progsmith.common.errors import InputError
from progsmith.data.tables import cells, columns, formats
from progsmith.data.tables.head import Head

_BATCH_ROWS = 10_000


class Body(NamedTuple):
    content: Any
    lines: Integers
    """The line, or the sheet's row, on which each row ends."""
    decimal_marks: set[str]
    """Those seen in the columns that were parsed as numbers, whose text is not kept."""


def read_body(head: Head, numeric: Collection[int]) -> Body:
    """Read every row but the blank ones."""
    if head.delimiter:
        body = _by_arrow(head, numeric) or _from_rows(head, _checked_rows(head))
    elif head.header_line:
        body = _from_rows(head, islice(enumerate(head.loaded.rows, 1), head.header_line, None))
    else:
        body = Body(head.loaded, np.arange(head.loaded.num_rows) + 1, set())
    filled = _filled(body.content)
    if len(head.written) == 1:  # Here a blank row is a blank cell, and keeps its place.
        filled = np.logical_or.accumulate(filled[::-1])[::-1]
    if filled.all():
        return body
    return body._replace(content=body.content.filter(filled), lines=body.lines[filled])


def _by_arrow(head: Head, numeric: Collection[int]) -> Body | None:
    sample = pa.array([cell for at in numeric for cell in head.sample(at)], pa.string())
    marks = columns.TextColumn(sample, head.delimiter).decimal_marks if numeric else set()
    if len(marks) > 1 or (not marks and head.delimiter == ";"):
        numeric = ()  # Only the whole text can say what `1.250` is.
    names = [str(at) for at in range(len(head.written))]
    encoding = files.encoding_of(head.path).removesuffix("-sig")
    unpacked = files.read_bytes(head.path) if files.is_gzipped(head.path) else None
    is_large = head.path.stat().st_size > 2**20
    attempts = [(numeric, ("",)), (numeric, cells.MISSING)] if numeric else []
    for typed, missing in [*attempts, ((), ())]:
        types = {name: pa.float64() if int(name) in typed else pa.string() for name in names}
        try:
            content = arrow_csv.read_csv(
                head.path if unpacked is None else pa.BufferReader(unpacked),
                arrow_csv.ReadOptions(
                    skip_rows=head.header_line,
                    column_names=names,
                    encoding=encoding,
                    use_threads=is_large,
                ),
                arrow_csv.ParseOptions(
                    delimiter=head.delimiter,
                    quote_char=head.quote or False,
                    ignore_empty_lines=False,
                ),
                arrow_csv.ConvertOptions(
                    column_types=types, null_values=missing, decimal_point=min(marks or ".")
                ),
            )
        except (pa.ArrowInvalid, UnicodeError):
            continue
        if missing == cells.MISSING and not _filled(content).all():
            continue  # A row of `NA` must be told from a blank row.
        if any(map(_is_irregular, content.columns)):
            return None
        return Body(content, np.arange(content.num_rows) + head.header_line + 1, marks)
    return None


def _is_irregular(column: Any) -> bool:
    """Arrow does not count the lines within a cell, or see a quote that follows a space."""
    if not pa.types.is_string(column.type):
        return False
    raw = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    # A search of the bytes is quicker, and most often settles it.
    may_be = any(sign in chunk for chunk in raw for sign in (b"\r", b"\n", b'"'))
    return may_be and bool(pc.any(pc.match_substring_regex(column, r'[\r\n]|^ +"')).as_py())


def _checked_rows(head: Head) -> Iterator[formats.NumberedRow]:
    width, line, row, short_rows = len(head.written), 0, list[str](), 0
    named = max(at for at, name in enumerate(head.written, 1) if name)
    for line, row in formats.text_rows(head.path, head.delimiter, head.quote):
        if line <= head.header_line:
            continue
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{head.path}, line {line}: {len(row)} cells under {width} columns. "
                f"Put quotes around text that holds {head.delimiter!r}."
            )
        short_rows += any(row) and len(row) < named
        yield line, row
    only_the_last = short_rows == 1 and any(row) and len(row) < named
    if only_the_last and not files.read_text(head.path).endswith("\n"):
        raise InputError(f"{head.path}, line {line}: cut short, with {len(row)} of {named} cells")


def _from_rows(head: Head, rows: Iterable[formats.NumberedRow]) -> Body:
    width, lines, rows = len(head.written), list[int](), iter(rows)
    chunks: list[list[Any]] = [[] for _ in range(width)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        batch = [(line, row) for line, row in batch if width == 1 or any(row)]
        lines += [line for line, _ in batch]
        padded = (row[:width] + [""] * (width - len(row)) for _, row in batch)
        for column, texts in zip(chunks, zip(*padded, strict=True), strict=False):
            column.append(pa.array(texts, pa.string()))
    content = pa.table([pa.chunked_array(column, pa.string()) for column in chunks], head.names)
    return Body(content, np.array(lines, np.int64), set())


def _filled(content: Any) -> Flags:
    filled = np.zeros(content.num_rows, bool)
    for column in content.columns:
        if filled.all():
            break
        is_text = pa.types.is_string(column.type)
        known = pc.not_equal(columns.as_text(column), "") if is_text else column.is_valid()
        filled |= np.asarray(known, bool)
    return filled
