"""Look back at runs, and keep a store small."""

import contextlib
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from progsmith._report.page import render
from progsmith.common.errors import InputError
from progsmith.common.files import write_text
from progsmith.jobs.registry import job_of, open_store
from progsmith.jobs.run import PathLike
from progsmith.store import views
from progsmith.store.presence import sweep
from progsmith.store.runs import StoredRun
from progsmith.store.snapshot import write_snapshot
from progsmith.store.writer import RunIsLive, delete_run, open_writer

_PROGRESS = f"""
    WITH timed AS (
        SELECT *, sum(seconds) OVER (PARTITION BY run ORDER BY round) AS elapsed FROM rounds
    ), shortest AS (
        SELECT min(round) AS common_round, min(elapsed) AS common_time
        FROM (SELECT max(round) AS round, max(elapsed) AS elapsed FROM timed GROUP BY run)
    ), progress AS (
        SELECT run, count(*) AS rounds, max(elapsed) AS seconds,
               {views.VALIDATION} AS validation,
               max(validation) AS best_validation,
               arg_max(validation, round) FILTER (round <= common_round) AS at_equal_rounds,
               arg_max(validation, round) FILTER (elapsed <= common_time) AS at_equal_time,
               arg_max(solved, round) AS solved, arg_max(unsolved, round) AS unsolved,
               arg_max(unmet, round) AS unmet
        FROM timed, shortest GROUP BY run
    )
    SELECT run, language, strategy, seed, data, status, coalesce(rounds, 0) AS rounds,
           progress.* EXCLUDE (run, rounds)
    FROM runs LEFT JOIN progress USING (run)
"""


def report(
    run: str,
    out: PathLike,
    *,
    data: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    store: PathLike | None = None,
) -> Path:
    """Write a run's history as one HTML file that works offline. It may still be learning.

    With `data`, a run of poses reports on those recordings instead, under `settings` for them.
    """
    stored = open_store(store).run(run)
    job = job_of(stored.spec)
    if settings and data is None:
        raise InputError("A report takes settings only for new recordings. Give --data too.")
    fill = partial(job.report_on, data=Path(data), settings=settings or {}) if data else job.report
    return write_text(Path(out), render(stored, fill, job.main_settings))


def snapshot(out: PathLike, *runs: str, store: PathLike | None = None) -> Path:
    """Copy the views of these runs, or of all, into a new file that any DuckDB client opens."""
    home = open_store(store)
    write_snapshot(home, home.select(runs), Path(out))
    return Path(out)


def compare(*runs: str, limit: int = 5, store: PathLike | None = None) -> dict[str, Any]:
    """Return how far each run has got, the settings that differ, and where the programs differ.

    `at_equal_rounds` and `at_equal_time` are each run's validation where the shortest one ends.
    """
    home = open_store(store)
    stored = [home.run(name) for name in dict.fromkeys(runs)]
    if len(stored) < 2:
        raise InputError("Name two or more different runs to compare.")
    names = [run.name for run in stored]
    with views.connect(home, stored, ["rounds"]) as connection:
        progress = {row["run"]: row for row in views.select(connection, _PROGRESS)}
    programs: dict[str, dict[str, str]] = {}
    for run in stored:
        rows = views.query(run, query) if (query := job_of(run.spec).programs) else []
        progress[run.name]["rules"] = sum(row["rules"] or 0 for row in rows) or None
        for row in rows:
            programs.setdefault(row["subject"], {})[run.name] = row["program"]
    shared = {subject: found for subject, found in programs.items() if len(found) == len(names)}
    different = sorted(subject for subject in shared if len(set(shared[subject].values())) > 1)
    return {
        "runs": [progress[name] for name in names],
        "settings": _differences({run.name: run.spec["settings"] for run in stored}),
        "solved_by_all": len(shared),
        "same_program": len(shared) - len(different),
        "different": [
            {"subject": subject, "programs": {name: shared[subject][name] for name in names}}
            for subject in different[: max(limit, 0)]
        ],
    }


def _differences(settings: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    first, *others = settings.values()
    keys = [key for key in first if all(key in other for other in others)]
    rows = {key: {run: values[key] for run, values in settings.items()} for key in keys}
    return {key: row for key, row in rows.items() if len(set(map(repr, row.values()))) > 1}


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
