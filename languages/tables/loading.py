"""Make the modules' table from what the one table reader has parsed."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from progsmith.common.arrays import Floats
from progsmith.data.tables.columns import as_text, holds_numbers
from progsmith.data.tables.table import Table as File
from progsmith.languages.tables.column import Column, coded
from progsmith.languages.tables.long_column import LongColumn, cells_of
from progsmith.languages.tables.table import Table

MANY_ROWS = 2000
"""A table with more stays in Arrow, and its questions' programs are chosen on excerpts."""

_NEEDS_NO_READER = re.compile(r"(?:-?[0-9]+(?:\.[0-9]{1,2})?)?")


def table_of(file: File) -> Table:
    return Table(_column(file, at) for at in file.used_columns or [0])


def _column(file: File, at: int) -> Column:
    name, content = file.head.names[at], file.content(at)
    if len(file) > MANY_ROWS:
        return LongColumn(name, *_typed(file, at))
    texts, codes = coded(cells_of(content))
    if all(map(_NEEDS_NO_READER.fullmatch, texts)):  # Typing a column takes longer than parsing it.
        return Column(name, texts, codes)
    respelt, typed = _typed(file, at)
    if respelt is not content:
        texts, codes = coded(cells_of(respelt))
    return Column(name, texts, codes, typed)


def _typed(file: File, at: int) -> tuple[Any, Floats | None]:
    """Return a column's cells, and their numbers if they are all numbers."""
    content = file.content(at)
    if holds_numbers(content):
        # By way of text, a 32-bit 0.1 stays 0.1.
        exact = content.cast(pa.string()) if content.type == pa.float32() else content
        return content, _finite(exact.cast(pa.float64(), safe=False).to_numpy())
    if pa.types.is_temporal(content.type) or (found := file.only_numbers(at)) is None:
        return content, None
    if found.decimal_comma.any() and file.head.delimiter != ",":
        # As an answer, the cell `1.250` would be taken for 1.25.
        texts = as_text(content)
        plain = pc.replace_substring(pc.replace_substring(texts, ".", ""), ",", ".")
        content = pc.if_else(found.decimal_comma, plain, texts)
    return content, _finite(found.values)


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isfinite(numbers), numbers, np.nan)
