"""An in-memory DuckDB with views over the committed files. It takes no lock and writes nothing."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.store.runs import StoredRun
from progsmith.store.tables import TABLES, VIEWS

Connection = duckdb.DuckDBPyConnection

_RUNS = (
    "run VARCHAR, language VARCHAR, strategy VARCHAR, status VARCHAR, stop_reason VARCHAR,"
    "created VARCHAR, seed BIGINT, data VARCHAR, settings VARCHAR"
)


def connect(runs: Sequence[StoredRun], tables: Sequence[str] | None = None) -> Connection:
    """Return views of the runs as they are now. Naming `tables` leaves the other views out."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"CREATE TABLE runs ({_RUNS})")
    for run in runs:
        connection.execute(f"INSERT INTO runs VALUES ({', '.join(map(_literal, _row(run)))})")
    commits = {run.name: run.commits() for run in runs}
    with _reading():
        for table in tables or TABLES:
            connection.execute(f"CREATE VIEW {table} AS {_union(table, commits)}")
        for view, definition in ({} if tables else VIEWS).items():
            connection.execute(f"CREATE VIEW {view} AS {definition}")
    return connection


def select(connection: Connection, sql: str) -> list[dict[str, Any]]:
    """Run one of our own queries."""
    with _reading():
        cursor = connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def user_query(runs: Sequence[StoredRun], sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the rows of a query that a user wrote, under names that are all different."""
    with connect(runs) as connection:
        try:
            result = connection.sql(sql)
            if result is None:
                return [], []
            return result.project("*").columns, result.fetchall()
        except duckdb.Error as error:
            raise InputError(str(error)) from None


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


def _union(table: str, commits: dict[str, list[Path]]) -> str:
    # The empty first part gives every column, even one that is newer than all the files.
    columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in TABLES[table].items())
    parts = [f"SELECT NULL::VARCHAR AS run, {columns} WHERE false"]
    for name, folders in commits.items():
        paths = (folder / f"{table}.parquet" for folder in folders)
        if files := ", ".join(_literal(_no_glob(path)) for path in paths if path.exists()):
            options = "union_by_name = true, hive_partitioning = false"
            parts.append(
                f"SELECT {_literal(name)} AS run, * FROM read_parquet([{files}], {options})"
            )
    return " UNION ALL BY NAME ".join(parts)


def _no_glob(path: Path) -> str:
    return re.sub(r"([*?\[])", r"[\1]", str(path))


def _literal(value: Any) -> str:
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"
