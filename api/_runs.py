"""Open, list and query a store's runs. Nothing here starts a server or holds up a run."""

from typing import Any

from progsmith.jobs.registry import Named, adopt_for, job_of, open_store
from progsmith.jobs.run import PathLike, Run
from progsmith.store import views

_RUNS = f"""
    SELECT run, language, strategy, status, stop_reason, count(round) AS rounds,
           {views.VALIDATION} AS validation,
           coalesce(sum(seconds), 0) + any_value(other_seconds) AS seconds
    FROM runs LEFT JOIN rounds USING (run)
    GROUP BY run, language, strategy, status, stop_reason, created ORDER BY created, run
"""


def load(
    run: str,
    *,
    store: PathLike | None = None,
    device: str = "auto",
    language: Named | None = None,
) -> Run:
    """Open a run. It may still be learning. To run programs of your own language, name it."""
    stored = open_store(store).run(run)
    adopt_for(stored, language)
    return job_of(stored.spec).load(stored, device)


def connect(store: PathLike | None = None) -> views.Connection:
    """Return a DuckDB connection with views of all that is committed at this moment."""
    return views.connect_for_user(open_store(store))


def sql(query: str, *, store: PathLike | None = None) -> list[dict[str, Any]]:
    """Run one query on the views, and return its rows."""
    names, rows = views.user_query(open_store(store), query)
    return [dict(zip(names, row, strict=True)) for row in rows]


def runs(store: PathLike | None = None) -> list[dict[str, Any]]:
    """List the runs, oldest first."""
    home = open_store(store)
    with views.connect(home, home.runs(), ["rounds"], survey=True) as connection:
        return views.select(connection, _RUNS)
