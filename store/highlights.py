"""A glance at a run while it learns. It reads little, however long the history."""

from typing import Any

from progsmith.store import views
from progsmith.store.runs import StoredRun

Rows = list[dict[str, Any]]

_ROUNDS = """
    SELECT round, unmet, unsolved, solved, phase, round(validation, 4) AS validation,
           round(seconds, 1) AS seconds
    FROM rounds ORDER BY round DESC LIMIT 10
"""
_PROGRAMS = {
    "searches": """
        SELECT question, program, accuracy FROM searches
        WHERE pool = 'solved' AND round = (SELECT max(round) FROM rounds)
        ORDER BY accuracy DESC, search_id LIMIT 10
    """,
    "scored": """
        SELECT * EXCLUDE (run, candidate, penalty) REPLACE (round(score, 4) AS score) FROM scored
        QUALIFY row_number() OVER (PARTITION BY program ORDER BY penalty) = 1
        ORDER BY penalty, candidate DESC LIMIT 10
    """,
}


def read(run: StoredRun) -> tuple[Rows, Rows]:
    """Return the latest rounds, and some of the best programs."""
    with views.connect([run], ["rounds", *_PROGRAMS]) as connection:
        programs = [row for query in _PROGRAMS.values() for row in views.select(connection, query)]
        return _filled(views.select(connection, _ROUNDS)), _filled(programs)


def _filled(rows: Rows) -> Rows:
    """Leave out the columns that this kind of run does not use."""
    used = {name for row in rows for name, value in row.items() if value is not None}
    return [{name: value for name, value in row.items() if name in used} for row in rows]
