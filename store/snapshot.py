"""Copy the views into one DuckDB file, which any client can open with no progsmith and no store."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.common.files import writing_to
from progsmith.store import views
from progsmith.store.runs import Store, StoredRun

_OLDEST_CLIENT = "v1.0.0"


def write_snapshot(store: Store, runs: Sequence[StoredRun], path: Path) -> None:
    if path.exists():  # It may be a database with the user's own tables.
        raise InputError(f"{path}: already exists. Delete it, or choose another name.")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent)
    with folder:
        draft = Path(folder.name, "snapshot.duckdb").absolute()
        with views.connect(store, runs) as connection:
            try:
                _copy(connection, ["runs", *store.catalog.names], draft)
            except duckdb.Error as error:
                cause = str(error).splitlines()[0]
                raise ProgsmithError(f"{path}: the snapshot failed. {cause}") from None
        draft.replace(path)


def _copy(connection: views.Connection, names: Sequence[str], path: Path) -> None:
    connection.execute(
        f"ATTACH {views.literal(path)} AS snapshot (STORAGE_VERSION '{_OLDEST_CLIENT}')"
    )
    for view in names:
        connection.execute(f"CREATE TABLE snapshot.{view} AS FROM {view}")
    connection.execute("CHECKPOINT snapshot")
    connection.execute("DETACH snapshot")
