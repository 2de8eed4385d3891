"""Let DuckDB read a file, and find the SQL that makes our values out of what it gives."""

import re
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import sqlglot
from sqlglot import exp

from progsmith.data.databases import recipes
from progsmith.data.databases.database import RECORD, ROW, Table
from progsmith.data.databases.offline import scratch
from progsmith.data.databases.parts import applied, fit, row_values
from progsmith.data.databases.readers import Layout, Reader

_NOT_BLANK = "trim(concat(*COLUMNS(*))) <> ''"
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)")
_ZONED = re.compile("TIME ZONE|TZ")
_FROM_NUMBERS = (
    "raw",
    "CASE WHEN isfinite(raw) THEN raw END",
    "nullif(CAST(CAST(raw AS VARCHAR) AS DOUBLE), 'nan')",  # A 32-bit 0.1 stays 0.1.
    "round(raw * 100, 10)",  # A workbook's percentages.
    *(f"(raw / {ticks})" for ticks in ("1e3", "1e6", "1e9")),  # Parquet's durations.
)


class Trial:
    def __init__(self, reader: Reader, table: Table, layout: Layout) -> None:
        import duckdb

        self._table, self._layout, self._connection = table, layout, scratch()
        self.expression = cache(self._expression)
        self.call = reader.call
        self.rows: exp.Select | None = None
        """The query with which it gives as many rows as we read, if there is one."""
        if reader.stand_in is not None:
            self._connection.register("stand_in", reader.stand_in)
        whole = exp.select("*").from_(exp.Table(this=reader.call.copy()))
        for rows in whole, whole.where(sqlglot.parse_one(_NOT_BLANK, "duckdb")):
            tried = (rows if reader.stand_in is None else rows.from_("stand_in")).sql("duckdb")
            try:
                self._connection.execute(f"CREATE OR REPLACE TEMP TABLE theirs AS {tried}")
            except duckdb.Error:
                break
            theirs = self._connection.sql("FROM theirs")
            if len(theirs) == table.length and len(theirs.columns) >= len(layout.names):
                self.rows, self._names = rows, theirs.columns
                self._types = [*map(str, theirs.types)]
                break

    def _expression(self, column: str, part: str) -> exp.Expr | None:
        if part == ROW:
            return exp.Window(this=exp.RowNumber())
        return self._is_record() if part == RECORD else self._fitted(column, part)

    def _fitted(self, name: str, part: str) -> exp.Expr | None:
        column, at = self._table.columns[name], self._layout.names.index(name)
        raw, kind, is_csv = self._raw(at), self._types[at], bool(self._layout.text_head)
        if not is_csv and kind.startswith(("DATE", "TIMESTAMP")) and column.kind == "date":
            part = "dates"  # Their cells are only these, in ISO's form.
        wanted = row_values(column, part)
        if (ways := self._from_typed(at, wanted.type)) and self._pair(raw, wanted):
            recipe, odd_cells = fit(self._connection, ways, wanted.type, "duckdb")
            if not odd_cells:
                return applied(recipe, raw)
        if kind != "VARCHAR":
            # DuckDB has guessed a type and lost the text, or the text depends on the machine.
            if is_csv or _ZONED.search(kind):
                return None
            is_nested = kind.endswith("]") or kind.startswith(("STRUCT", "MAP"))
            raw = exp.cast(exp.func("to_json", raw) if is_nested else raw, "varchar")
        if not self._pair(raw, wanted):
            return None
        # DuckDB 2.0 hands a bare column's TRY_CAST to its CSV reader, which fails on an odd cell.
        guarded = "TRY_CAST(trim(raw) " if is_csv else "TRY_CAST(raw "
        ways = tuple(w.replace("TRY_CAST(raw ", guarded) for w in recipes.in_duckdb(column, part))
        recipe, _ = fit(self._connection, ways, wanted.type, "duckdb")
        return applied(recipe, raw)

    def _from_typed(self, at: int, wanted: Any) -> tuple[str, ...]:
        """Return the recipes for a column that DuckDB has typed."""
        kind, types = self._types[at], pa.types
        if types.is_timestamp(wanted) and _ZONED.search(kind):
            zone = self._layout.zones[at] if self._layout.zones else None
            return (
                (f"timezone({exp.convert(zone).sql()}, CAST(raw AS TIMESTAMPTZ))",) if zone else ()
            )
        if types.is_timestamp(wanted):
            return ("raw",) if kind.startswith(("DATE", "TIMESTAMP")) else ()
        if types.is_string(wanted):
            return ("CAST(raw AS VARCHAR)",) if kind in ("DATE", "TIMESTAMP", "TIME") else ()
        if types.is_boolean(wanted):
            return ("raw",) if kind == "BOOLEAN" else ()
        if kind in ("INTERVAL", "TIME"):
            return ("epoch(raw)",)
        return _FROM_NUMBERS if _NUMERIC.fullmatch(kind) else ()

    def _is_record(self) -> exp.Expr:
        """Name the other rows by a cell that only they have, or else by their numbers."""
        records = np.asarray(self._table.records)
        for at, kind in enumerate(self._types[:4]):
            raw = exp.Coalesce(this=self._raw(at), expressions=[exp.convert("")])
            if kind == "VARCHAR" and self._pair(raw, records):
                labels = self._connection.sql("SELECT raw FROM pairs WHERE NOT wanted ORDER BY 1")
                return exp.paren(raw.isin(*(label for [label] in labels.fetchall())).not_())
        others = (np.flatnonzero(~records) + 1).tolist()
        return exp.paren(exp.Window(this=exp.RowNumber()).isin(*others).not_())

    def _raw(self, at: int) -> exp.Expr:
        return exp.column(exp.to_identifier(self._names[at], quoted=True))

    def _pair(self, raw: exp.Expr, wanted: Any) -> bool:
        """Make the table `pairs`, and say whether the raw cells decide the wanted values."""
        self._connection.register("ours", pa.table({"wanted": wanted}))
        self._connection.execute(
            "CREATE OR REPLACE TEMP TABLE pairs AS SELECT DISTINCT * "
            f"FROM (SELECT {raw.sql('duckdb')} AS raw FROM theirs) POSITIONAL JOIN ours "
            "WHERE raw IS NOT NULL OR wanted IS NOT NULL ORDER BY hash(raw)"
        )
        decides = self._connection.sql("SELECT count(DISTINCT raw) = count(*) FROM pairs")
        return bool(decides.fetchall()[0][0])
