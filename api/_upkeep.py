"""Keep a store small."""

import contextlib
import os
from pathlib import Path
from typing import Any

from progsmith.jobs.registry import open_store
from progsmith.jobs.run import PathLike
from progsmith.store.deletion import delete_run
from progsmith.store.runs import StoredRun
from progsmith.store.sweeping import sweep
from progsmith.store.writer import RunIsLive, open_writer


def compact(*runs: str, store: PathLike | None = None) -> list[dict[str, Any]]:
    """Merge each run's commits into one, and lose no row. A live run that is named is refused.

    With no names, every run that is not live is compacted.
    """
    home = open_store(store)
    chosen = home.select(runs)
    before = {run: _usage(run) for run in chosen}
    live = set()
    for run in chosen:
        try:
            with open_writer(run) as writer:
                writer.compact()
        except RunIsLive:
            if runs:
                raise
            live.add(run)
    sweep(home, chosen, wait=True)
    return [_outcome(run, before[run], run in live) for run in chosen]


def delete(run: str, *, store: PathLike | None = None) -> dict[str, Any]:
    """Remove a run for good, unless it is live. Its data is not touched."""
    stored = open_store(store).find(run)
    files, size = _usage(stored)
    delete_run(stored)
    sweep(stored.store, [])
    return {"deleted": run, "files": files, "bytes": size}


def _outcome(run: StoredRun, before: tuple[int, int], is_live: bool) -> dict[str, Any]:
    result = "compacted"
    if is_live:
        result = "skipped: it is running"
    elif run.superseded():
        result = "old files kept for a reader: close it, and compact again"
    files, size = _usage(run)
    usage = {"files_before": before[0], "files": files, "bytes_before": before[1], "bytes": size}
    return {"run": run.name, **usage, "result": result}


def _usage(run: StoredRun) -> tuple[int, int]:
    """Count a run's files and their bytes."""
    sizes = []
    for folder, _, names in os.walk(run.folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):  # A live run replaces its weights.
                sizes.append(Path(folder, name).lstat().st_size)
    return len(sizes), sum(sizes)
