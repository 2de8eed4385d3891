"""Take a run's history out of the store, as a page or as a database."""

from pathlib import Path

from progsmith.common.files import write_text
from progsmith.jobs.registry import job_of, open_store
from progsmith.jobs.run import PathLike


def report(run: str, out: PathLike, *, store: PathLike | None = None) -> Path:
    """Write a run's history as one HTML file that works offline. It may still be learning."""
    from progsmith._report.page import render

    stored = open_store(store).run(run)
    job = job_of(stored.spec)
    return write_text(Path(out), render(stored, job.report, job.main_settings))


def snapshot(out: PathLike, *runs: str, store: PathLike | None = None) -> Path:
    """Copy the views of these runs, or of all, into a new file that any DuckDB client opens."""
    from progsmith.store.snapshot import write_snapshot

    home = open_store(store)
    write_snapshot(home, home.select(runs), Path(out))
    return Path(out)
