"""An in-memory DuckDB with views over the committed files. It never holds up a writer."""

import contextlib
import json
import os
import re
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.store.presence import Presence
from progsmith.store.runs import StoredRun
from progsmith.store.tables import TABLES, VIEWS

Connection = duckdb.DuckDBPyConnection

_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}
_BEYOND_NAMES = re.compile(
    r"\b(show|information_schema|duckdb_|sqlite_|pg_|pragma|query|export|database)", re.IGNORECASE
)
_RUNS = (
    "run VARCHAR, language VARCHAR, strategy VARCHAR, status VARCHAR, stop_reason VARCHAR,"
    "created VARCHAR, seed BIGINT, data VARCHAR, settings VARCHAR"
)


def connect(runs: Sequence[StoredRun], tables: Sequence[str] | None = None) -> Connection:
    """Return views of the runs as they are now. Naming `tables` leaves the other views out."""
    connection, presence = _connect(runs, tables or [*TABLES, *VIEWS])
    weakref.finalize(connection, presence.clear)
    return connection


def lend(runs: Sequence[StoredRun]) -> Connection:
    """Like `connect`, for a user who may keep the connection after closing it."""
    connection, presence = _connect(runs, [*TABLES, *VIEWS])
    # DuckDB has no hook for closing, but that is when it lets go of its functions.
    connection.create_function("progsmith_presence", lambda: len(presence), [], "BIGINT")
    return connection


def select(connection: Connection, sql: str) -> list[dict[str, Any]]:
    """Run one of our own queries."""
    with _reading():
        cursor = connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def round_totals(run: StoredRun) -> dict[str, Any]:
    """Return the number of a run's committed `rounds`, and their `seconds`."""
    totals = "SELECT count(*) AS rounds, coalesce(sum(seconds), 0) AS seconds FROM rounds"
    with connect([run], ["rounds"]) as connection:
        return select(connection, totals)[0]


def user_query(runs: Sequence[StoredRun], sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the rows of a query that a user wrote, under names that are all different."""
    with connect(runs, _needed_by(sql)) as connection:
        try:
            result = connection.sql(sql)
            if result is None:
                return [], []
            return result.project("*").columns, result.fetchall()
        except duckdb.Error as error:
            raise InputError(str(error)) from None


def _connect(runs: Sequence[StoredRun], views: Sequence[str]) -> tuple[Connection, list[Presence]]:
    """The files stay in place for as long as the list is kept."""
    presence = [Presence(store) for store in {run.store for run in runs}]
    runs = [run for run in runs if run.folder.is_dir()]  # One may have just been deleted.
    connection = duckdb.connect(config=_CONFIG)
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"CREATE TABLE runs ({_RUNS})")
    for run in runs:
        connection.execute(f"INSERT INTO runs VALUES ({', '.join(map(literal, _row(run)))})")
    files = {run.name: _files(run) for run in runs}
    with _reading():
        for view in views:
            connection.execute(f"CREATE VIEW {view} AS {VIEWS.get(view) or _union(view, files)}")
    return connection, presence


def _needed_by(sql: str) -> list[str] | None:
    """Return the views that a query names, and theirs; or None, for all, if it may want more."""
    if _BEYOND_NAMES.search(sql):
        return None
    words = set(re.findall(r"\w+", sql.lower()))
    for view, definition in reversed(VIEWS.items()):
        if view in words:
            words.update(re.findall(r"\w+", definition))
    return [view for view in (*TABLES, *VIEWS) if view in words]


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.IOException) as error:
        cause = str(error).splitlines()[0]
        raise ProgsmithError(f"A committed file cannot be read. {cause}") from None


def _row(run: StoredRun) -> list[Any]:
    spec, state = run.spec, run.state()
    return [
        *(run.name, spec["language"], spec["strategy"], state["status"], state["stop_reason"]),
        *(spec["created"], spec["seed"], spec["data"]["path"], json.dumps(spec["settings"])),
    ]


def _files(run: StoredRun) -> dict[str, list[str]]:
    """Return the paths that have each file name, with what DuckDB takes for a pattern escaped."""
    files = defaultdict(list)
    for commit in run.commits():
        folder = re.sub(r"([*?\[])", r"[\1]", str(commit))
        for file in commit.iterdir():
            files[file.name].append(folder + os.sep + file.name)
    return files


def _union(table: str, files: dict[str, dict[str, list[str]]]) -> str:
    columns = TABLES[table].items()
    nulls = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in columns)
    parts = [f"SELECT NULL::VARCHAR AS run, {nulls} WHERE false"]
    # A column that is newer than a file is NULL there. `union_by_name` would open them all twice.
    schema = ", ".join(
        f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}"
        for name, kind in columns
    )
    for run, found in files.items():
        if paths := ", ".join(map(literal, found.get(f"{table}.parquet", []))):
            options = f"schema = MAP {{{schema}}}, hive_partitioning = false"
            parts.append(f"SELECT {literal(run)} AS run, * FROM read_parquet([{paths}], {options})")
    return " UNION ALL ".join(parts)


def literal(value: Any) -> str:
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"
