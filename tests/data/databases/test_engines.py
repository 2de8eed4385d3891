import contextlib
import os
import pickle
import sqlite3
import subprocess
import sys

import duckdb
import psycopg
import pyarrow as pa
import pytest
import sqlglot
from database_copies import new_database
from sqlglot import exp

from progsmith.common.addresses import passwords_in, without_password
from progsmith.common.errors import InputError
from progsmith.data.databases.database import ROW, Field
from progsmith.data.databases.opening import open_database
from progsmith.data.databases.places import version_of

ENGINES = ["sqlite", "duckdb", "postgres"]
SHOP = """
    CREATE TABLE "user" (id INTEGER PRIMARY KEY, "Full name" TEXT, town TEXT);
    CREATE TABLE "order" (buyer INT REFERENCES "user", placed DATE, price TEXT, "group" REAL);
    INSERT INTO "user" VALUES (1, 'Ada O''Neil', 'Oslo'), (2, 'Bo', NULL);
    INSERT INTO "order" VALUES (1, '2024-01-31', '$1,200', 1.5), (1, '2024-02-01', '$5', 2),
                               (2, '2024-02-29', '$70', NULL), (2, '2024-02-29', '$70', NULL);
"""


def query(sql, **fields):
    """Each keyword stands in the SQL for a field."""
    parsed = sqlglot.parse_one(sql)
    for column in parsed.find_all(exp.Column):
        column.meta["field"] = field = Field(*fields[column.name])
        column.set("table", column.args.get("table") or exp.to_identifier(field.table))
    return parsed


def client(where, read_only=False):
    if isinstance(where, str):
        return psycopg.connect(where, autocommit=True)
    if where.suffix == ".duckdb":
        return duckdb.connect(where, read_only)
    return contextlib.closing(sqlite3.connect(where, isolation_level=None))


@pytest.mark.parametrize("kind", ENGINES)
def test_every_engine_gives_the_same_tables_and_sql_that_its_client_runs(make_database, kind):
    database = open_database(where := make_database(SHOP, kind))
    user, order = database.tables["user"], database.tables["order"]
    assert (user.key, order.key, order.length, order.is_ordered) == (("id",), (), 4, False)
    assert [c.kind for c in order.columns.values()] == ["number", "date", "number", "number"]
    assert database.links == [("order", ("buyer",), "user", ("id",), True, True)]

    spent = query(
        'SELECT name, sum(price), count(DISTINCT n), max(g) FROM "order" JOIN "user" ON buyer = id '
        "WHERE placed >= '2024-02-01' GROUP BY name ORDER BY name",
        name=("user", "Full name"),
        id=("user", "id"),
        buyer=("order", "buyer"),
        price=("order", "price", "numbers"),
        placed=("order", "placed", "dates"),
        n=("order", "", ROW),
        g=("order", "group"),
    )
    source, wanted = pickle.loads(pickle.dumps(database)).source, [("Ada O'Neil", 5, 1, 2)]
    assert source.run(spent) == [*wanted, ("Bo", 140, 2, None)]
    assert '"order".buyer = ' in (sql := source.written(spent))
    with client(where, read_only=True) as connection:
        assert connection.execute(sql).fetchall() == source.run(spent)


@pytest.mark.parametrize("kind", ENGINES)
def test_a_view_is_a_table_and_a_broken_one_is_noted(make_database, kind):
    where = make_database(SHOP, kind)
    with client(where) as connection:
        connection.execute('CREATE VIEW prices AS SELECT price FROM "order"')
        if kind == "postgres":
            connection.execute('CREATE VIEW broken AS SELECT 1 / (id - 1) AS x FROM "user"')
        else:
            for sql in "CREATE TABLE t (x INT)", "CREATE VIEW broken AS SELECT x FROM t":
                connection.execute(sql)
            connection.execute("DROP TABLE t")
        blob = "BYTEA" if kind == "postgres" else "BLOB"
        connection.execute(f"CREATE TABLE photos AS SELECT 1 AS id, CAST('a' AS {blob}) AS image")
    database = open_database(where)
    assert {*database.tables} == {"user", "order", "prices", "photos"}
    assert [*database.tables["photos"].columns] == ["id"]
    assert sorted("'broken" in note for note in database.notes) == [False, True]
    rows = query("SELECT count(DISTINCT p.n) FROM prices AS p", n=("prices", "", ROW))
    assert database.source.run(rows) == [(4,)]


@pytest.mark.parametrize("kind", ENGINES)
def test_it_cannot_write_and_holds_no_lock_and_sees_a_change(make_database, kind):
    source = open_database(where := make_database(SHOP, kind)).source
    with pytest.raises(InputError, match=r"read.?only"), source.connected() as connection:
        connection.execute('DELETE FROM "order"')
    before = version_of(where)
    assert version_of(where) == before
    with client(where) as connection:
        connection.execute("UPDATE \"order\" SET price = '$6'")
    assert version_of(where) != before


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
def test_schemas_qualify_names_and_text_joins_numbers(make_database, kind):
    with client(where := make_database(SHOP, kind)) as connection:
        connection.execute(
            'CREATE SCHEMA old; CREATE TABLE old."user" (id INT);'
            "CREATE TYPE mood AS ENUM ('sad', 'glad');"
            "CREATE TABLE old.notes (buyer_id TEXT, mood mood, code CHAR(4), tags TEXT[]);"
            "INSERT INTO old.notes VALUES ('1', 'sad', 'A', NULL), ('x', 'glad', 'B', NULL);"
            'INSERT INTO old."user" VALUES (1)'
        )
    database = open_database(where)
    assert {*database.tables} == {"user", "order", "old.user", "notes"}
    assert database.tables["notes"].columns["code"].cells == ["A", "B"]
    joined = query(
        "SELECT code FROM notes JOIN \"old.user\" ON buyer = id WHERE lower(mood) LIKE 's%'",
        code=("notes", "code"),
        mood=("notes", "mood"),
        buyer=("notes", "buyer_id"),
        id=("old.user", "id"),
    )
    assert "FROM old.notes JOIN" in database.source.written(joined)
    assert database.source.run(joined) == [("A",)]


def test_changes_in_a_write_ahead_log_are_read_and_noticed(make_database):
    with client(file := make_database(SHOP + "PRAGMA journal_mode = wal")) as writer:
        before = version_of(file)
        assert open_database(file).tables["order"].length == 4
        assert version_of(file) == before
        writer.execute('DELETE FROM "order" WHERE buyer = 1')
        assert version_of(file) != before
        assert open_database(file).tables["order"].length == 2
        # Had the writer lost its lock, the next program to close the file would remove the log.
        script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('PRAGMA page_count')"
        subprocess.run([sys.executable, "-c", script, file], check=True)
        assert file.with_name("shop.sqlite-wal").exists()


@pytest.mark.skipif(os.name != "posix", reason="It needs folders that cannot be written")
def test_a_database_in_wal_mode_opens_in_a_folder_that_cannot_be_written(make_database, tmp_path):
    make_database(SHOP + "PRAGMA journal_mode = wal")
    script = (
        "import os, pathlib; from progsmith.data.databases.opening import open_database\n"
        "os.getuid() or os.chroot('.') or os.setuid(65534)\n"
        "assert open_database('shop.sqlite').tables['order'].length == 4"
    )
    tmp_path.chmod(0o555)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert os.listdir(tmp_path) == ["shop.sqlite"]  # noqa: PTH208


def test_a_database_is_told_by_its_content_and_a_bad_one_by_name(make_database, tmp_path):
    odd = make_database(SHOP).rename(tmp_path / "what? #1 100%.data")
    assert [*open_database(odd).tables] == [*open_database(tmp_path).tables] == ["user", "order"]
    (tmp_path / "a.db").write_text("hello")
    (tmp_path / "cut.db").write_bytes(odd.read_bytes()[:1000])
    for where, cause in [
        (tmp_path / "a.db", "not a SQLite or DuckDB database"),
        (tmp_path / "cut.db", "malformed"),
        (tmp_path / "none.db", "no such file"),
        (tmp_path, "which of cut.db, "),
        (make_database("CREATE TABLE t (x); DROP TABLE t"), "it has no tables"),
        ([1, 2], "and not list"),
        ({}, "no tables"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_database(where)


def test_frames_are_tables():
    towns, people = pa.table({"id": [1.0, 2.0]}), pa.table({"town_id": ["2", "2"]})
    assert [*open_database(towns).tables] == ["data"]
    [link] = open_database({"towns": towns, "people": people.to_reader()}).links
    assert link == ("people", ("town_id",), "towns", ("id",), True, False)


@pytest.mark.parametrize(
    ("url", "clean", "password"),
    [
        ("postgresql://ann:s%40t@host:5432/db", "postgresql://ann@host:5432/db", "s@t"),
        (
            "postgres://ann@corp:a@b/c#d?e:f g@host/db",
            "postgres://ann@corp@host/db",
            "a@b/c#d?e:f g",
        ),
        ("postgresql://host/db?password=x@y&user=ann", "postgresql://host/db?user=ann", "x@y"),
        ("postgresql://host/db?user=ann&password=x", "postgresql://host/db?user=ann", "x"),
        ("postgresql://host:5432/db?user=a@b", "postgresql://host:5432/db?user=a@b", None),
        ("postgresql:/ann:secret@host/db", "postgresql:/ann@host/db", "secret"),
    ],
)
def test_a_password_is_taken_out_of_a_url(url, clean, password):
    assert (without_password(url), passwords_in(url).get("password")) == (clean, password)


def test_no_error_has_the_password(postgres_url):
    password = passwords_in(postgres_url)["password"]
    for url, cause in [
        (postgres_url.replace(password, f"{password}@x/y"), "authentication failed"),
        (postgres_url + "_none", "does not exist"),
        (postgres_url + "?colour=red", "colour"),
        (postgres_url.replace("postgresql", "mysql"), "only a postgresql"),
        (new_database(postgres_url).replace("postgresql", "postgresql+psycopg2"), "no tables"),
    ]:
        with pytest.raises(InputError, match=cause) as caught:
            open_database(url)
        assert password not in str(caught.value)
