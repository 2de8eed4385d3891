import contextlib
import os
import pickle
import sqlite3

import duckdb
import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp

from progsmith.common.addresses import passwords_in
from progsmith.data.databases import cache, large, large_files, reading
from progsmith.data.databases.database import ROW, Field
from progsmith.data.databases.opening import open_database

ROWS = 3000
COUNTING = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})"
SHOP = f"""
    CREATE TABLE towns AS {COUNTING} SELECT i AS id, 'Town ' || i AS name FROM n WHERE i <= 900;
    CREATE TABLE customers AS {COUNTING}
        SELECT 'C-' || i AS code, 'Zoë Número ' || i AS name, 1 + i % 900 AS town_id FROM n;
    CREATE TABLE orders AS {COUNTING}
        SELECT i AS id, 'C-' || (1 + i * 7 % {ROWS}) AS customer_code, min(i, {ROWS - 1}) AS batch,
               nullif(i, 2) AS weight, iif(i = 2, 'Gift card', 'Cash') AS paid_by FROM n;
"""


@pytest.fixture(autouse=True)
def low_bounds(monkeypatch):
    for module in reading, large_files:
        monkeypatch.setattr(module, "MOST_ROWS", 2000)
    monkeypatch.setattr(large_files, "MOST_TEXT_BYTES", 10_000)


def shop(kind, make_database, tmp_path):
    if kind in ("sqlite", "duckdb", "postgres"):
        return make_database(SHOP, kind)
    (folder := tmp_path / "it's [a] shop").mkdir()
    with duckdb.connect(make_database(SHOP, "duckdb")) as connection:
        names = "towns", "customers", "orders"
        if kind == "frames":
            return {name: pa.table(connection.table(name)) for name in names}
        for name in names:
            connection.execute(f"COPY {name} TO ?", [str(folder / f"{name}.{kind}")])
    return folder


def cells(database, table, name):
    column = database.tables[table].columns[name]
    return [column.cells[code] for code in column.codes if code >= 0]


def select(database, sql, *field):
    query = sqlglot.parse_one(sql)
    for column in query.find_all(exp.Column):
        column.meta["field"] = Field(*field)
    return database.source.run(query)


@pytest.mark.parametrize("kind", ["sqlite", "duckdb", "postgres", "parquet", "csv", "frames"])
def test_a_sample_is_true_to_the_data_and_gains_the_cells_that_are_named(
    kind, make_database, tmp_path
):
    database = pickle.loads(
        pickle.dumps(open_database(where := shop(kind, make_database, tmp_path)))
    )
    orders = database.tables["orders"]
    assert not database.is_whole and 250 < orders.length < 350 and orders.key == ("id",)
    assert database.lengths == {"towns": 900, "customers": ROWS, "orders": ROWS}
    assert orders.is_ordered == (kind in ("parquet", "csv", "frames"))
    assert [c.is_unique for c in orders.columns.values()] == [True, True, False, False, False]
    assert [c.has_missing for c in orders.columns.values()] == [False, False, False, True, False]
    assert {(k.table, k.target) for k in database.links} == {
        ("orders", "customers"),
        ("customers", "towns"),
    }

    unseen = next(
        i for i in range(1000, ROWS) if f"C-{i}" not in cells(database, "customers", "code")
    )
    question = f"Did ZOE numero {unseen}'s order 2, or c-{unseen}, use gift cards in town 899?"
    excerpt = database.excerpt(question)
    assert 2 in cells(excerpt, "orders", "id") and 2 not in cells(database, "orders", "id")
    assert "Gift card" in cells(excerpt, "orders", "paid_by")
    assert f"Zoë Número {unseen}" in cells(excerpt, "customers", "name")
    assert f"C-{unseen}" in cells(excerpt, "orders", "customer_code")
    assert 899 in cells(excerpt, "customers", "town_id")
    for each in database, excerpt, database.excerpt("?"):
        for table, [column], target, [key], *_ in each.links:
            keys = cells(each, target, key)
            assert {*cells(each, table, column)} <= {*keys} and len(keys) == len({*keys})

    assert select(excerpt, "SELECT count(x) FROM orders", "orders", "weight") == [(ROWS - 1,)]
    assert select(excerpt, "SELECT count(DISTINCT x) FROM orders", "orders", "", ROW) == [(ROWS,)]
    assert excerpt.whole().is_whole and len(cells(excerpt.whole(), "orders", "id")) == ROWS
    if kind == "postgres":
        password = passwords_in(where)["password"].encode()
        assert not any(password in file.read_bytes() for file in (tmp_path / "cache").iterdir())


def test_the_data_is_read_again_only_when_it_has_changed(make_database, tmp_path, monkeypatch):
    first = open_database(file := make_database(SHOP))
    with monkeypatch.context() as patch:
        for reader in "sample", "lengths_of", "_cells_in_engine":
            patch.setattr(large, reader, lambda *_, **__: pytest.fail("The data was read"))
        again = open_database(file)
        assert cells(again, "orders", "id") == cells(first, "orders", "id")
        assert "Gift card" in cells(again.excerpt("gift card"), "orders", "paid_by")
    with contextlib.closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE orders SET paid_by = 'Cheque' WHERE id = 2")
    assert "Cheque" in cells(open_database(file).excerpt("by cheque"), "orders", "paid_by")
    kept = [*(tmp_path / "cache").iterdir()]
    assert len(kept) == 2
    assert os.name != "posix" or not any(p.stat().st_mode & 0o77 for p in [*kept, kept[0].parent])


def test_the_cache_is_bounded_and_what_it_drops_is_made_again(make_database, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 1)
    first = open_database(make_database(SHOP))
    open_database(make_database(SHOP, name="other"))
    assert len([*(tmp_path / "cache").iterdir()]) == 2
    assert "Gift card" in cells(first.excerpt("gift card"), "orders", "paid_by")


def test_many_cells_in_all_are_not_held_whole(make_database, monkeypatch):
    monkeypatch.setattr(reading, "MOST_ROWS", ROWS)
    assert open_database(file := make_database(SHOP)).is_whole
    monkeypatch.setattr(reading, "MOST_CELLS", 20_000)
    assert not open_database(file).is_whole


@pytest.mark.parametrize(
    ("top", "row", "bottom"),
    [
        ("Item,Price\n", "Pen {},2.5\n", ""),
        ("Sales\n\nItem,Price\n", 'Pen {},"$2.50"\n', ""),
        ("Item;Price\n", "Pen {};2,5\n", ""),
        ("Item,Price\n", "Pen {},2.5\n", "Total,7500\n"),
        ("Item,Price\n", "Pen {},2.5\n", ",\n,\n"),
        ("Item,Price\n", "Pen {},2.5\n", "Item,Price\n"),
    ],
)
def test_a_large_untidy_file_gives_the_clean_ones_answers(
    make_database, tmp_path, top, row, bottom
):
    (file := tmp_path / "sales.csv").write_text(
        top + "".join(map(row.format, range(ROWS))) + bottom
    )
    database = open_database(file)
    assert not database.is_whole and database.tables["sales"].columns["Price"].kind == "number"
    query = sqlglot.parse_one("SELECT sum(price), count(*) FROM sales WHERE record")
    for column in query.find_all(exp.Column):
        is_price = column.name == "price"
        column.meta["field"] = Field(
            "sales", *(("Price", "numbers") if is_price else ("", "record"))
        )
    written = duckdb.sql(database.source.written(query)).fetchall()
    assert database.source.run(query) == written == [(7500, ROWS)]
