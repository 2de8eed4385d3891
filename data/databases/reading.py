"""Read an engine's tables into memory."""

from collections.abc import Iterable, Sequence
from typing import Any

from progsmith.data.databases.database import MOST_ROWS, Table
from progsmith.data.databases.engine import Connection, Engine, cause_of, listed
from progsmith.data.tables.column import Column, share_date_order

MOST_CELLS = 3_000_000
"""A database with more in all is not held whole."""

Rows = list[Sequence[Any]]


def lengths_of(engine: Engine, connection: Connection, is_rough: bool) -> dict[str, int]:
    """Count each table's rows, or only until they are too many. A broken one is left out."""
    lengths, limit = {}, f"LIMIT {MOST_ROWS + 1}" if is_rough else ""
    for name, relation in engine.catalog.relations.items():
        query = f"SELECT count(*) FROM (SELECT 1 FROM {relation.sql} {limit}) AS counted"
        try:
            [[lengths[name]]] = connection.execute(query).fetchall()
        except engine.errors as error:
            _leave_out(engine, connection, name, cause_of(error))
    return lengths


def is_small(shapes: Sequence[tuple[int, int]]) -> bool:
    """Whether tables of so many rows and columns are held whole."""
    cells = sum(length * width for length, width in shapes)
    return cells <= MOST_CELLS and all(length <= MOST_ROWS for length, _ in shapes)


def read_tables(engine: Engine, connection: Connection, names: Iterable[str]) -> dict[str, Table]:
    tables = (table_of(engine, name, *read_rows(engine, connection, name)) for name in names)
    return {table.name: table for table in tables if table.columns}


def read_rows(
    engine: Engine, connection: Connection, name: str, query: str = "SELECT {0} FROM {1}"
) -> tuple[list[str], Rows]:
    """Return the columns that can be read, and their rows. `query` gets them and the table."""
    relation = engine.catalog.relations[name]

    def select(columns: Sequence[str]) -> Rows:
        return [*connection.execute(query.format(listed(columns), relation.sql)).fetchall()]

    columns = [*relation.types]
    try:
        return columns, select(columns) if columns else []
    except engine.errors:
        for column in relation.types:
            try:
                select([column])
            except engine.errors as error:
                _leave_out(engine, connection, f"{name}.{column}", cause_of(error))
                columns.remove(column)
        return columns, select(columns) if columns else []


def table_of(engine: Engine, name: str, names: Sequence[str], rows: Rows) -> Table:
    columns, relation = {}, engine.catalog.relations[name]
    for at, column in enumerate(names):
        values = [row[at] for row in rows]
        if relation.types[column] == "character":  # PostgreSQL pads it, and ignores the padding.
            values = [value and value.rstrip(" ") for value in values]
        if bytes in set(map(type, values)):
            engine.catalog.notes.append(f"'{name}.{column}' is left out: it holds bytes")
        else:
            columns[column] = Column.of(column, values)
    share_date_order(columns.values())
    return Table(name, columns, len(rows), relation.key, engine.has_ordered_rows)


def _leave_out(engine: Engine, connection: Connection, name: str, cause: str) -> None:
    connection.execute("SELECT 1")  # A lost connection is no fault of this table's.
    engine.catalog.notes.append(f"'{name}' is left out: {cause}")
