"""The one writer of a run. A commit is a folder, published by a single rename."""

import contextlib
import io
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.store import disk
from progsmith.store.locks import Lock
from progsmith.store.runs import FORMAT_VERSION, WEIGHTS, Store, StoredRun
from progsmith.store.tables import TABLES

Tables = Mapping[str, Sequence[Mapping[str, Any]]]
"""New rows for each table. A column that a row leaves out is NULL."""


def create_run(
    store: Store, name: str, spec: Mapping[str, Any], tables: Tables, rounds: int | None
) -> StoredRun:
    """Make a run with its first commit. It appears whole, or not at all."""
    store.check_new_name(name)
    run = StoredRun(store.root / "runs" / name)
    draft = run.folder.with_name(f".draft-{uuid.uuid4().hex}")
    created = datetime.now(UTC).isoformat(timespec="seconds")
    with disk.writing(store.root):
        try:
            (draft / "commits").mkdir(parents=True)
            (draft / "lock").touch()
            header = {"format": FORMAT_VERSION, "created": created}
            disk.write_json(draft / "run.json", header | dict(spec))
            writer = Writer(StoredRun(draft))
            writer.set_state("running", None, rounds)
            writer.commit(tables)
            store.check_new_name(name)
            disk.publish(draft, run.folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return run


@contextlib.contextmanager
def open_writer(run: StoredRun) -> Iterator["Writer"]:
    """Hold the run's lock. The system drops it when the process dies, so it is never stale."""
    with disk.writing(run.store.root):
        lock = Lock(run.folder / "lock", create=True)
    with contextlib.closing(lock):
        # A reader holds the lock for an instant to see whether the run is alive, hence the wait.
        if not lock.acquire(patience=0.5):
            raise InputError(f"Run '{run.name}' is already running in another process.")
        yield Writer(run)


class Writer:
    def __init__(self, run: StoredRun) -> None:
        self.run = run

    def set_state(self, status: str, stop_reason: str | None, rounds: int | None) -> None:
        state = {"status": status, "stop_reason": stop_reason, "rounds": rounds}
        with disk.writing(self.run.store.root):
            disk.write_json(self.run.folder / "state.json", state)

    def commit(self, tables: Tables, weights: Mapping[str, Any] | None = None) -> None:
        """Publish rows, and arrays that replace the stored ones."""
        earlier = self.run.commits()
        number = int(earlier[-1].name) + 1 if earlier else 0
        draft = self.run.folder / "commits" / ".draft"
        with disk.writing(self.run.store.root):
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            for table, rows in tables.items():
                if rows:
                    disk.write_synced(draft / f"{table}.parquet", _parquet(table, rows))
            if weights:
                disk.write_synced(draft / WEIGHTS, _safetensors(weights))
            disk.publish(draft, draft.with_name(f"{number:06}"))
        if weights:
            _discard([commit / WEIGHTS for commit in earlier])


def _discard(paths: Sequence[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):  # Windows keeps a file that is being read.
            path.unlink()


def _parquet(table: str, rows: Sequence[Mapping[str, Any]]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {
        "BIGINT": pa.int64(),
        "BOOLEAN": pa.bool_(),
        "DOUBLE": pa.float64(),
        "FLOAT[]": pa.list_(pa.float32()),
        "VARCHAR": pa.string(),
    }
    schema = pa.schema({column: types[kind] for column, kind in TABLES[table].items()})
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows, schema), buffer, compression="zstd")
    return buffer.getvalue()


def _safetensors(arrays: Mapping[str, Any]) -> bytes:
    from safetensors.numpy import save

    return save({name: array.copy(order="C") for name, array in arrays.items()})
