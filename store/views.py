"""An in-memory DuckDB with views over the committed files. It never holds up a writer."""

import contextlib
import json
import os
import re
import weakref
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import duckdb

from progsmith.common.errors import InputError, ProgsmithError, warn
from progsmith.store.catalog import Catalog
from progsmith.store.presence import Presence
from progsmith.store.runs import Store, StoredRun

Connection = duckdb.DuckDBPyConnection

_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}
_BEYOND_NAMES = re.compile(
    r"\b(show|information_schema|duckdb_|sqlite_|pg_|pragma|query|export|database)", re.IGNORECASE
)
_RUNS = (
    "run VARCHAR, language VARCHAR, strategy VARCHAR, status VARCHAR, stop_reason VARCHAR,"
    "created VARCHAR, seed BIGINT, data VARCHAR, settings VARCHAR, other_seconds DOUBLE"
)
TOTALS = """
    SELECT count(*) AS rounds,
           coalesce(sum(seconds), 0) + (SELECT other_seconds FROM runs) AS seconds
    FROM rounds
"""
VALIDATION = """
    coalesce(list(validation ORDER BY round)[max(best_round)], arg_max(validation, round))
"""
"""Over a run's rounds, the score of what answers."""


def connect(
    store: Store,
    runs: Sequence[StoredRun],
    names: Sequence[str] | None = None,
    survey: bool = False,
) -> Connection:
    """Return views of the runs as they are now. Giving `names` leaves the other views out.

    A damaged run is refused, unless this is to `survey` the store. Then it only has no rows.
    """
    connection, presence = _connect(store, runs, names or store.catalog.names, survey)
    weakref.finalize(connection, presence.clear)
    return connection


def connect_for_user(store: Store) -> Connection:
    """Like `connect`, but free the files at `close`, since a user may keep the closed object."""
    connection, presence = _connect(store, store.runs(), store.catalog.names, survey=True)
    # DuckDB has no hook for closing, but that is when it lets go of its functions.
    connection.create_function("progsmith_presence", lambda: len(presence), [], "BIGINT")
    return connection


def select(connection: Connection, sql: str) -> list[dict[str, Any]]:
    """Run one of our own queries on views that are already open."""
    with _reading():
        cursor = connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def query(run: StoredRun, sql: str) -> list[dict[str, Any]]:
    """Run one of our own queries on one run, and open only the views that it needs."""
    with connect(run.store, [run], _needed_by(sql, run.store.catalog)) as connection:
        return select(connection, sql)


def columns(run: StoredRun, table: str) -> dict[str, Any]:
    """Return a whole table as arrays, which is far quicker than as rows."""
    with connect(run.store, [run], [table]) as connection, _reading():
        return connection.sql(f"FROM {table}").fetchnumpy()


def round_totals(run: StoredRun) -> dict[str, Any]:
    """Return the number of a run's committed `rounds`, and its `seconds`, in them or not."""
    return query(run, TOTALS)[0]


def user_query(store: Store, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the rows of a query that a user wrote, under names that are all different."""
    with connect(store, store.runs(), _needed_by(sql, store.catalog), survey=True) as connection:
        try:
            result = connection.sql(sql)
            if result is None:
                return [], []
            return result.project("*").columns, result.fetchall()
        except duckdb.Error as error:
            raise InputError(str(error)) from None


def _connect(
    store: Store, runs: Sequence[StoredRun], names: Sequence[str], survey: bool
) -> tuple[Connection, list[Presence]]:
    """No file is swept away until the list is emptied or dropped, which releases its lock."""
    presence, catalog = [Presence(store)], store.catalog
    runs = [run for run in runs if run.folder.is_dir()]  # One may have just been deleted.
    connection = duckdb.connect(config=_CONFIG)
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"CREATE TABLE runs ({_RUNS})")
    files = {}
    for run in runs:
        if damage := run.damage():
            if not survey:
                raise run.damaged(damage)
            warn([f"Run '{run.name}' is damaged, and its rows are left out: {damage}"])
            row = [run.name, None, None, "damaged", damage, None, None, None, None, 0]
        else:
            row, files[run.name] = _row(run), _files(run)
        connection.execute(f"INSERT INTO runs VALUES ({', '.join(map(literal, row))})")
    with _reading():
        for name in names:
            definition = catalog.views.get(name) or _union(name, catalog.tables[name], files)
            connection.execute(f"CREATE VIEW {name} AS {definition}")
    return connection, presence


def _needed_by(sql: str, catalog: Catalog) -> list[str] | None:
    """Return the views that a query names, and theirs; or None, for all, if it may want more."""
    if _BEYOND_NAMES.search(sql):
        return None
    words = set(re.findall(r"\w+", sql.lower()))
    for view, definition in reversed([*catalog.views.items()]):
        if view in words:
            words.update(re.findall(r"\w+", definition))
    return [view for view in catalog.names if view in words]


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
        state.get("other_seconds", 0),
    ]


def _files(run: StoredRun) -> dict[str, list[str]]:
    """Return the paths that have each file name, with what DuckDB takes for a pattern escaped."""
    files = defaultdict(list)
    for commit in run.commits():
        folder = re.sub(r"([*?\[])", r"[\1]", str(commit))
        for file in commit.iterdir():
            files[file.name].append(folder + os.sep + file.name)
    return files


def _union(table: str, types: Mapping[str, str], files: dict[str, dict[str, list[str]]]) -> str:
    columns = types.items()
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
