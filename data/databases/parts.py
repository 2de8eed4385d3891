"""SQL for a part of a column. `Column` says what each cell means, and the SQL is fitted to that."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import sqlglot
from sqlglot import exp

from progsmith.data.databases import recipes
from progsmith.data.databases.offline import scratch
from progsmith.data.dates import DAY_SECONDS
from progsmith.data.tables.cells import as_cell
from progsmith.data.tables.column import PIECES, Column

_TRIED = 500  # A recipe is chosen on so many cells, and then checked on all.
_CASE_LENGTH = 40
_SAME_NUMBER = "abs(found - wanted) <= 1e-15 * abs(wanted)"
_SAME_IN_SQLITE = (
    "datetime(found) = datetime(wanted) AND datetime(wanted) LIKE substr(found, 1, 19) || '%'"
)

_fitted: WeakKeyDictionary[Column, dict[tuple[str, str], exp.Expr]] = WeakKeyDictionary()


def part_sql(raw: exp.Expr, column: Column, part: str, dialect: str) -> exp.Expr:
    """Return a `Field`'s values, given the database's column `raw` that `column` was read from."""
    stored = column.origin.stored
    if stored == "duration":
        return exp.Extract(this=exp.var("EPOCH"), expression=raw)
    if column.origin.has_nan:
        return exp.case().when(exp.Abs(this=raw) <= exp.Literal.number("1e308"), raw.copy())
    if not part or not column.is_written or (stored, part) == ("date", "dates"):
        return raw
    if _lacks(column, part):
        return exp.null()
    known = _fitted.setdefault(column, {})
    if (part, dialect) not in known:
        known[part, dialect] = _fit_to_cells(column, part, dialect)
    return applied(known[part, dialect], raw if stored == "text" else exp.cast(raw, "text"))


def row_values(column: Column, part: str) -> Any:
    """Return an Arrow array with a `Field`'s value for each row."""
    return _cell_values(column, part).take(pa.array(column.codes, mask=column.codes < 0))


def _cell_values(column: Column, part: str) -> Any:
    if not part or not column.is_written:
        return pa.array(column.cells if column.is_written else np.array(column.cells))
    if _lacks(column, part):
        return pa.nulls(len(column.cells), pa.string() if part in PIECES else pa.float64())
    if part in PIECES:
        return pa.array(column.pieces(part), pa.string())
    numbers = column.quantities(part)
    assert numbers is not None
    if part != "dates":
        return pa.array(numbers, from_pandas=True)
    ticks = np.rint(np.nan_to_num(numbers) * (DAY_SECONDS * 1e6)).astype(np.int64)
    return pa.array(ticks, pa.timestamp("us"), mask=np.isnan(numbers))


def _lacks(column: Column, part: str) -> bool:
    """An excerpt may have a part, where the column that it stands for has too few."""
    return (column.pieces if part in PIECES else column.quantities)(part) is None


def applied(recipe: exp.Expr, raw: exp.Expr) -> exp.Expr:
    return recipe.transform(lambda node: raw.copy() if isinstance(node, exp.Column) else node)


def literal(value: Any, dialect: str) -> exp.Expr:
    text = exp.convert(as_cell(value))
    if not isinstance(value, datetime) or dialect == "sqlite":
        return text
    return exp.cast(text, "timestamp" if " " in text.name else "date")


def fit(connection: Any, ways: Iterable[str], wanted: Any, dialect: str) -> tuple[exp.Expr, int]:
    """Return SQL that makes `wanted` of `raw` in the table `pairs`, and how many cells it lists.

    `wanted` is their Arrow type. DuckDB stands in for PostgreSQL, where a failed cast is an error.
    """
    engine = "sqlite" if dialect == "sqlite" else "duckdb"
    same = _SAME_NUMBER if pa.types.is_floating(wanted) else "found = wanted"
    if pa.types.is_timestamp(wanted):
        same = _SAME_IN_SQLITE if engine == "sqlite" else "CAST(found AS TIMESTAMP) = wanted"
    missing = "false" if dialect == "postgres" else "found IS NULL AND wanted IS NULL"

    def wrong(recipe: exp.Expr, limit: str = "") -> list[tuple[Any, Any]]:
        tried = f"SELECT raw, wanted, {recipe.sql(engine)} AS found FROM pairs {limit}"
        query = f"SELECT raw, wanted FROM ({tried}) WHERE NOT coalesce({missing} OR {same}, false)"
        return sorted(connection.execute(query).fetchall(), key=str)

    best, least = exp.Expr(), float("inf")
    for way in ways:
        recipe = sqlglot.parse_one(way, engine)
        count = sum(
            value is not None or dialect != "postgres"
            for _, value in wrong(recipe, f"LIMIT {_TRIED}")
        )
        if (size := count and len(way) + _CASE_LENGTH * count) < least:
            best, least = recipe, size
        if not size:
            break
    odd = wrong(best)
    best = best.transform(_for_postgres) if dialect == "postgres" else best
    cases = [exp.If(this=literal(raw, dialect), true=literal(to, dialect)) for raw, to in odd]
    return exp.Case(this=exp.column("raw"), ifs=cases, default=best) if odd else best, len(odd)


def _fit_to_cells(column: Column, part: str, dialect: str) -> exp.Expr:
    wanted = _cell_values(column, part)
    if dialect != "sqlite":
        with closing(scratch()) as connection:
            connection.register("pairs", pa.table({"raw": column.cells, "wanted": wanted}))
            return fit(connection, recipes.in_duckdb(column, part), wanted.type, dialect)[0]
    values = map(as_cell, wanted.to_pylist())
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE pairs (raw, wanted)")
        connection.executemany(
            "INSERT INTO pairs VALUES (?, ?)", zip(column.cells, values, strict=True)
        )
        return fit(connection, recipes.in_sqlite(column, part), wanted.type, dialect)[0]


def _for_postgres(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.TryCast):
        return exp.Cast(this=node.this.transform(_for_postgres), to=node.to)
    if isinstance(node, exp.RegexpExtract):
        return exp.Substring(this=node.this, start=node.expression)
    if isinstance(node, exp.Anonymous) and node.name.lower() == "try_strptime":
        return sqlglot.parse_one(node.sql("duckdb")[len("try_") :], "duckdb")
    return node
