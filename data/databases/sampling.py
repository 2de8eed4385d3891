"""Read a few hundred rows of each large table, in which links still meet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.data.databases.database import Link, Table
from progsmith.data.databases.engine import Connection, Engine, listed, quoted, text_sql
from progsmith.data.databases.links import candidates, declared_links, with_key
from progsmith.data.databases.reading import Rows, read_rows, table_of
from progsmith.data.tables.column import Column, as_cell, texts_of

SAMPLE_ROWS, FEW_ROWS = 300, 1000
"""A table with only `FEW_ROWS` is held whole."""

LINKS_FOLLOWED = 4
"""One after another."""

# Multiples of the golden ratio spread the rows evenly, and in step with no cycle in the data.
_STRIDE = 2654435761
_EVENLY = """
    SELECT {{0}} FROM (SELECT {{0}}, row_number() OVER () AS "#row" FROM {{1}}) AS numbered
    WHERE "#row" * {stride} % 4294967296 < {share} ORDER BY "#row"
"""

Facts = dict[str, Any]
"""Of a whole column: `has_missing`, `is_unique`, `has_nan`, and the `range` of whole numbers."""


def sample(
    engine: Engine, connection: Connection, lengths: Mapping[str, int]
) -> tuple[dict[str, Table], dict[str, dict[str, Facts]]]:
    """Return the tables, and what is true of each column of those that are not whole."""
    connection.execute(engine.before_sampling or "SELECT 1")
    rows: dict[str, Rows] = {}
    tables: dict[str, Table] = {}
    names, facts = dict[str, list[str]](), dict[str, dict[str, Facts]]()
    for name, length in lengths.items():
        names[name], rows[name] = read_rows(
            engine, connection, name, _EVENLY.format(stride=_STRIDE, share=_share(length))
        )
        if (table := table_of(engine, name, names[name], rows[name])).columns:
            if length > FEW_ROWS:
                facts[name] = _facts(engine, connection, table, length)
            tables[name] = with_key(knowing(table, facts.get(name, {})))

    links = [*declared_links(tables, engine.catalog.links, False), *candidates(tables)]
    sought: dict[tuple[str, tuple[str, ...]], set[tuple[str, ...]]] = {}
    for link in [link for link in links if link.target in facts] * LINKS_FOLLOWED:
        name, tried = link.target, sought.setdefault((link.target, link.keys), set())
        tried |= {*_values(tables[name], link.keys)}
        if wanted := {*_values(tables[link.table], link.columns)} - tried:
            tried |= wanted
            rows[name] += _rows_with(engine, connection, link, names[name], wanted)
            table = table_of(engine, name, names[name], rows[name])
            tables[name] = knowing(replace(table, key=tables[name].key), facts[name])
    return tables, facts


def evenly(length: int) -> Integers:
    """Return the places of a sample's rows."""
    return np.flatnonzero(np.arange(1, length + 1) * _STRIDE % 2**32 < _share(length))


def _share(length: int) -> int:
    return 2**32 * SAMPLE_ROWS // length if length > FEW_ROWS else 2**32


def knowing(table: Table, facts: Mapping[str, Facts]) -> Table:
    """Tell a sample's columns what is true of the whole table."""
    for name in facts.keys() & table.columns.keys():
        column = table.columns[name]
        column.has_missing |= facts[name]["has_missing"]
        column.is_unique &= facts[name]["is_unique"]
        column.origin = column.origin._replace(has_nan=facts[name]["has_nan"])
    return table


def _facts(engine: Engine, connection: Connection, table: Table, length: int) -> dict[str, Facts]:
    facts, relation = {}, engine.catalog.relations[table.name]
    for name, column in table.columns.items():
        is_text = column.origin.stored == "text"
        are_whole = bool(column.cells) and all(type(cell) is int for cell in column.cells)
        cell = f"nullif(trim(CAST({quoted(name)} AS TEXT)), '')" if is_text else quoted(name)
        may_be_key = column.is_unique and (are_whole or column.kind == "text")
        different = f"count(DISTINCT {cell})" if may_be_key and relation.key != (name,) else "NULL"
        are_numbers = column.kind == "number" and not column.is_written
        ends = f"min({cell}), max({cell})" if are_numbers else "NULL, NULL"
        query = f"SELECT count({cell}), {different}, {ends} FROM {relation.sql}"
        [[filled, distinct, *span]] = connection.execute(query).fetchall()
        has_nan = any(end is not None and as_cell(end) is None for end in span)  # NaN sorts last.
        facts[name] = {
            "has_missing": filled < length or has_nan,
            "has_nan": has_nan,
            "is_unique": (filled if relation.key == (name,) else distinct) == length,
            "range": span if all(type(end) is int for end in span) else None,
        }
    return facts


def _values(table: Table, names: Sequence[str]) -> list[tuple[str, ...]]:
    return [row for row in texts_of([table.columns[name] for name in names]) if all(row)]


def _rows_with(
    engine: Engine,
    connection: Connection,
    link: Link,
    names: Sequence[str],
    wanted: set[tuple[str, ...]],
) -> Rows:
    """Return a row of the link's target for each of these keys that it has."""
    conditions = []
    for key, texts in zip(link.keys, zip(*wanted, strict=True), strict=True):
        spellings = sorted({*texts, *(f"{text}.0" for text in texts if text.isdigit())})
        literals = ", ".join(map(text_sql, spellings))
        conditions.append(f"CAST({quoted(key)} AS TEXT) IN ({literals})")
    rows = connection.execute(
        f"SELECT {listed(names)} FROM {engine.catalog.relations[link.target].sql} "
        f"WHERE {' AND '.join(conditions)} LIMIT {100 * len(wanted)}"
    ).fetchall()
    keys = [Column.of(key, [row[names.index(key)] for row in rows]) for key in link.keys]
    found = dict(zip(texts_of(keys), rows, strict=True))
    return [found[key] for key in sorted(wanted & found.keys())]
