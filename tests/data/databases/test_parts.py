import sqlite3
from datetime import date, timedelta

import duckdb
import psycopg
import pytest
from sqlglot import exp

from progsmith.data.databases.parts import part_sql, row_values
from progsmith.data.tables.column import PIECES, QUANTITIES, Column, as_cell

COLUMNS = {
    "plain": ["12", "3.5", ""],
    "owed": ["$1,200.50", "($80.00)", "$3"],
    "euros": ["1.250,00 €", "-3,50 €", "12,00 €"],
    "clock": ["1:02:03", "30:00:00", "0:00:01.5"],
    "lap": ["1:02.5", "59:00", "0:01"],
    "iso": ["2024-01-05", "2023-12-31", ""],
    "zulu": ["2024-01-05T10:30:00Z", "2023-12-31T01:00:00Z", "2020-02-29T23:59:59Z"],
    "days": ["31/10/2023", "1/2/2024", "5/6/2020"],
    "named": ["4 March 2001", "31 May 1999", "it's unknown"],
    "score": ["3-1", "0-2", "10-10"],
    "place": ["Lima, Peru", "Oslo, Norway", "Ica"],
}
ODD_CELLS = {"plain": 1, "iso": 1, "named": 1}


def assert_gives_every_part(connection, dialect):
    connection.execute(f"CREATE TEMP TABLE t ({', '.join(f'{name} TEXT' for name in COLUMNS)})")
    connection.execute(
        exp.insert(exp.values(zip(*COLUMNS.values(), strict=True)), "t").sql(dialect)
    )
    for name, cells in COLUMNS.items():
        column = Column.of(name, cells)
        parts = [part for part in QUANTITIES if column.quantities(part) is not None]
        parts += [part for part in PIECES if column.pieces(part)]
        for part in parts:
            sql = part_sql(exp.column(name), column, part, dialect).sql(dialect)
            found = [as_cell(v) for [v] in connection.execute(f"SELECT {sql} FROM t").fetchall()]
            assert found == [*map(as_cell, row_values(column, part).to_pylist())], sql
            assert part == "spans" or sql.count("WHEN '") <= ODD_CELLS.get(name, 0), sql
        assert parts


@pytest.mark.parametrize("engine", [sqlite3, duckdb])
def test_an_engine_gives_every_part(engine):
    assert_gives_every_part(engine.connect(":memory:"), engine.__name__.removesuffix("3"))


def test_postgres_gives_every_part(postgres_url):
    with psycopg.connect(postgres_url) as connection:
        assert_gives_every_part(connection, "postgres")


@pytest.mark.parametrize(
    ("value", "part", "dialect", "sql"),
    [
        (3, "numbers", "sqlite", "a"),
        (" x", "", "sqlite", "a"),
        ("2024-01-05 10:00:00", "dates", "sqlite", "a"),
        (date(2024, 1, 5), "dates", "postgres", "a"),
        ("3", "numbers", "sqlite", "CAST(a AS REAL)"),
        (timedelta(1), "", "postgres", "EXTRACT(EPOCH FROM a)"),
    ],
)
def test_a_clean_column_needs_little_or_nothing(value, part, dialect, sql):
    assert part_sql(exp.column("a"), Column.of("a", [value]), part, dialect).sql(dialect) == sql
