"""The ways to have DuckDB read a user's file, plainest first. Each is tried before it is used."""

import glob
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from sqlglot import exp

from progsmith.common import files
from progsmith.data.tables.head import Head

_SHEET_TYPES = {
    float: pa.float64(),
    str: pa.string(),
    bool: pa.bool_(),
    datetime: pa.timestamp("us"),
}


class Reader(NamedTuple):
    call: exp.Expr
    """What follows FROM."""
    stand_in: Any = None
    """The Arrow table that it gives, where it cannot be run here."""


class Layout(NamedTuple):
    """How a table lies in its file."""

    names: list[str]
    """One for each column of the header."""
    text_head: Head | None = None
    """Of a CSV file, whose readers are worked out when they are needed."""
    reader: Reader | None = None
    """Of any other, if DuckDB has one for it."""
    zones: Sequence[str | None] = ()
    """Each column's time zone."""

    @classmethod
    def of(cls, head: Head, names: list[str], in_memory: Any = None) -> "Layout":
        if head.delimiter:
            return cls(names, replace(head, path=head.path.resolve(), below=[]))
        if head.header_line:
            return cls(names, reader=_sheet_reader(head))
        call = _literal(head.path) if in_memory is None else exp.to_identifier(str(head.path))
        zones = [getattr(kind, "tz", None) for kind in head.loaded.schema.types]
        return cls(names, reader=Reader(call, in_memory), zones=zones)

    def readers(self) -> list[Reader]:
        if (head := self.text_head) is None:
            return [self.reader] if self.reader else []
        options: dict[str, Any] = {"delim": head.delimiter, "quote": head.quote}
        options |= {"escape": head.quote, "header": False, "auto_detect": False}
        # DuckDB cannot pad rows that have line breaks in parallel.
        options |= {"null_padding": True, "strict_mode": False, "parallel": False}
        if files.encoding_of(head.path).startswith("utf-16"):
            options["encoding"] = "utf-16"
        as_text = (
            exp.PropertyEQ(this=exp.convert(name), expression=exp.convert("VARCHAR"))
            for name in self.names
        )
        options["columns"] = exp.Struct(expressions=[*as_text])
        breaks = sum(cell.count("\n") for row in [*head.above, head.written] for cell in row)
        calls = [_literal(head.path), _call("read_csv", head.path, all_varchar=True)]
        for skip in dict.fromkeys([head.header_line - breaks, head.header_line]):
            calls.append(_call("read_csv", head.path, skip=skip, **options))
        return [*map(Reader, calls)]


def _sheet_reader(head: Head) -> Reader | None:
    """`read_xlsx` is an extension that DuckDB must download, so what it gives is foreseen."""
    from openpyxl.utils import get_column_letter as letter

    width, sheet = len(head.written), head.loaded
    last = max(at for at, row in enumerate(sheet.rows, 1) if any(row))
    header, *rows = (
        (r + [None] * width)[:width] for r in sheet.stored[head.header_line - 1 : last]
    )
    names = [name if isinstance(name, str) else "" for name in header]
    left = next((at for at, name in enumerate(names) if name), 0)
    is_named = all(name and name == name.strip() for name in names[left:])
    if not rows or not is_named or len({*map(str.lower, names[left:])}) < width - left:
        return None
    columns = [*map(_as_read_xlsx_types, zip(*rows, strict=True))]
    cells = f"{letter(left + 1)}{head.header_line}:{letter(width)}{last}"
    options = {"sheet": sheet.title, "range": cells, "header": True}
    if any(pa.types.is_null(column.type) for column in columns[left:]):
        options["ignore_errors"] = True
    stand_in = pa.table(columns, [name or f"_{at}" for at, name in enumerate(names)])
    return Reader(_call("read_xlsx", head.path, **options), stand_in)


def _as_read_xlsx_types(values: Sequence[Any]) -> Any:
    """It types a column by its first cell, and as numbers if that is empty. Others are no use."""
    types = [float if type(value) is int else type(value) for value in values]
    first = float if values[0] is None else types[0]
    if first in _SHEET_TYPES and set(types) <= {first, type(None)}:
        return pa.array([float(v) if type(v) is int else v for v in values], _SHEET_TYPES[first])
    return pa.nulls(len(values))


def _literal(path: Path) -> exp.Expr:
    return exp.Literal.string(glob.escape(path.resolve().as_posix()))


def _call(function: str, path: Path, **options: Any) -> exp.Expr:
    named = (exp.EQ(this=exp.var(name), expression=exp.convert(options[name])) for name in options)
    return exp.Anonymous(this=function, expressions=[_literal(path), *named])
