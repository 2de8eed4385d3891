"""The one writer of a run. A commit is a folder, published by a single rename."""

import contextlib
import io
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.common.locks import Lock
from progsmith.store import disk
from progsmith.store.contents import WEIGHTS, span, write_contents
from progsmith.store.presence import Presence, alone_in, sweep
from progsmith.store.runs import BUILT_IN, DRAFT, FORMAT_VERSION, Store, StoredRun

COMMITS_TO_MERGE = 128

Tables = Mapping[str, Sequence[Mapping[str, Any]]]
"""New rows for each table. A column that a row leaves out is NULL."""

Edit = Callable[[str, Any], Any]
"""Takes a table's name and some of its rows in Arrow, and returns the rows to keep."""


class RunIsLive(InputError):
    """Another process is the run's writer."""


def create_run(
    store: Store,
    name: str,
    spec: Mapping[str, Any],
    tables: Tables,
    rounds: int | None,
    weights: Mapping[str, Any] | None = None,
) -> StoredRun:
    """Make a run with its first commit. It appears whole, or not at all."""
    store.check_new_name(name)
    run = StoredRun(store, store.root / "runs" / name)
    created = datetime.now(UTC).isoformat(timespec="seconds")
    with disk.writing(store.root):
        run.folder.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(Presence(store)), disk.drafting(store.draft()) as draft:
            (draft / "commits").mkdir()
            (draft / "lock").touch()
            header = {"format": FORMAT_VERSION, "created": created}
            disk.write_json(draft / "run.json", header | dict(spec))
            writer = Writer(StoredRun(store, draft))
            writer.set_state("running", None, rounds)
            writer.commit(tables, weights)
            store.check_new_name(name)
            disk.publish(draft, run.folder)
    return run


@contextlib.contextmanager
def open_writer(run: StoredRun) -> Iterator["Writer"]:
    """Become the run's one writer, and clear up after those that were killed."""
    with contextlib.closing(lock_run(run)):
        run.require_whole()  # Before anything is touched.
        with disk.writing(run.store.root):
            shutil.rmtree(run.folder / "commits" / DRAFT, ignore_errors=True)
            sweep(run.store, [run])
        writer = Writer(run)
        if run.is_outdated:
            writer.commit({}, run.weights())
            writer.set_spec(run.spec | {"format": FORMAT_VERSION})
        yield writer


def lock_run(run: StoredRun) -> Lock:
    if run.store.root == BUILT_IN:
        raise InputError(
            f"Run '{run.name}' is built in, and cannot be changed. To go on from it, use: "
            f"progsmith learn DATA --from {run.name}"
        )
    with disk.writing(run.store.root):
        lock = Lock(run.folder / "lock", create=True)
        # A reader holds the lock for an instant to see whether the run is alive, hence the wait.
        if not lock.acquire(patience=0.5):
            raise RunIsLive(f"Run '{run.name}' is already running in another process.")
    if not run.folder.is_dir():
        raise InputError(f"Run '{run.name}' has just been deleted.")
    return lock


def delete_run(run: StoredRun) -> None:
    """One rename takes it out of the store, so a kill cannot leave a part of it."""
    store, removed = run.store, run.store.draft()
    with (
        contextlib.closing(lock_run(run)) as lock,
        disk.writing(store.root),
        alone_in(store, wait=True),  # Give queries a moment to finish, and then delete anyway.
    ):
        if sys.platform == "win32":
            lock.close()  # Windows moves no folder with an open file, so a live run is still safe.
        if run.folder.is_symlink():
            run.folder.unlink()  # Only the link: its target is outside the store.
        else:
            disk.publish(run.folder, removed)
    shutil.rmtree(removed, ignore_errors=True)


class Writer:
    def __init__(self, run: StoredRun) -> None:
        self.run = run

    def set_spec(self, spec: Mapping[str, Any]) -> None:
        """Only a migration changes what a run has frozen."""
        with disk.writing(self.run.store.root):
            disk.write_json(self.run.folder / "run.json", spec)
        for cached in ("spec", "stored_spec"):
            vars(self.run).pop(cached, None)

    def set_state(
        self, status: str, stop_reason: str | None, rounds: int | None, other_seconds: float = 0
    ) -> None:
        """`other_seconds` is the time that the run's commands have spent outside its rounds."""
        state: dict[str, Any] = {"status": status, "stop_reason": stop_reason, "rounds": rounds}
        state["other_seconds"] = other_seconds
        with disk.writing(self.run.store.root):
            disk.write_json(self.run.folder / "state.json", state)

    def commit(self, tables: Tables, weights: Mapping[str, Any] | None = None) -> None:
        """Publish rows, and arrays that replace the stored ones."""
        self._keep_files_few()
        earlier = self.run.commits()
        number = span(earlier[-1])[1] + 1 if earlier else 0
        draft = self.run.folder / "commits" / DRAFT
        with disk.writing(self.run.store.root), disk.drafting(draft):
            for table, rows in tables.items():
                if rows:
                    content = _parquet(self.run.store.catalog.tables[table], rows)
                    disk.write_synced(draft / f"{table}.parquet", content)
            if weights:
                disk.write_synced(draft / WEIGHTS, _safetensors(weights))
            write_contents(draft)
            disk.publish(draft, draft.with_name(f"{number:06}"))
        for commit in earlier if weights else ():
            with contextlib.suppress(OSError):  # Windows keeps a file that is being read.
                (commit / WEIGHTS).unlink()

    def compact(self) -> None:
        """Merge all the commits into one."""
        if len(commits := self.run.commits()) > 1:
            self._merge(commits)

    def rewrite(self, edit: Edit) -> None:
        """Replace all the commits with one, whose tables have been edited."""
        self.commit({})  # So that the new commit's name is not in use.
        self._merge(self.run.commits(), edit)

    def _keep_files_few(self) -> None:
        """Every query opens every file of its tables, so a long run merges them as it goes."""
        single = [commit for commit in self.run.commits() if commit.name.isdigit()]
        if len(single) >= COMMITS_TO_MERGE:
            with contextlib.suppress(ProgsmithError):  # There may still be room for a commit.
                self._merge(single[:COMMITS_TO_MERGE])
        if self.run.superseded():
            with contextlib.suppress(OSError):
                sweep(self.run.store, [self.run])

    def _merge(self, commits: Sequence[Path], edit: Edit = lambda _, table: table) -> None:
        from progsmith.store.merging import merge_commits

        merge_commits(self.run, commits, edit)


def _parquet(columns: Mapping[str, str], rows: Sequence[Mapping[str, Any]]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {
        "BIGINT": pa.int64(),
        "BOOLEAN": pa.bool_(),
        "DOUBLE": pa.float64(),
        "FLOAT[]": pa.list_(pa.float32()),
        "VARCHAR": pa.string(),
    }
    schema = pa.schema({column: types[kind] for column, kind in columns.items()})
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows, schema), buffer, compression="zstd")
    return buffer.getvalue()


def _safetensors(arrays: Mapping[str, Any]) -> bytes:
    from safetensors.numpy import save

    return save({name: array.copy(order="C") for name, array in arrays.items()})
