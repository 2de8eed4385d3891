"""Take a run's history out of the store, as a page or as a database."""

from pathlib import Path

from progsmith.common.files import write_text
from progsmith.jobs.run import PathLike
from progsmith.store.runs import Store


def report(run: str, out: PathLike, *, store: PathLike | None = None) -> Path:
    """Write a run's history as one HTML file that works offline. It may still be learning."""
    from progsmith._report.page import render

    page, path = render(Store.at(store).run(run)), Path(out)
    return write_text(path, page)


def snapshot(out: PathLike, *runs: str, store: PathLike | None = None) -> Path:
    """Copy the views of these runs, or of all, into a new file that any DuckDB client opens."""
    from progsmith.store.snapshot import write_snapshot

    write_snapshot(Store.at(store).select(runs), Path(out))
    return Path(out)
