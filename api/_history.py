"""Take a run's history out of the store, as a page or as a database."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.files import write_text
from progsmith.jobs.registry import job_of, open_store
from progsmith.jobs.run import PathLike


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
    from progsmith._report.page import render

    stored = open_store(store).run(run)
    job = job_of(stored.spec)
    if settings and data is None:
        raise InputError("A report takes settings only for new recordings. Give --data too.")
    fill = partial(job.report_on, data=Path(data), settings=settings or {}) if data else job.report
    return write_text(Path(out), render(stored, fill, job.main_settings))


def snapshot(out: PathLike, *runs: str, store: PathLike | None = None) -> Path:
    """Copy the views of these runs, or of all, into a new file that any DuckDB client opens."""
    from progsmith.store.snapshot import write_snapshot

    home = open_store(store)
    write_snapshot(home, home.select(runs), Path(out))
    return Path(out)
