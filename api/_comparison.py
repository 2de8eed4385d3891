"""Set runs side by side."""

from collections.abc import Mapping
from typing import Any

from progsmith.common.errors import InputError
from progsmith.jobs.registry import job_of, open_store
from progsmith.jobs.run import PathLike
from progsmith.store import views

_STANDING = """
    WITH timed AS (
        SELECT *, sum(seconds) OVER (PARTITION BY run ORDER BY round) AS elapsed FROM rounds
    ), shortest AS (
        SELECT min(round) AS common_round, min(elapsed) AS common_time
        FROM (SELECT max(round) AS round, max(elapsed) AS elapsed FROM timed GROUP BY run)
    ), progress AS (
        SELECT run, count(*) AS rounds, max(elapsed) AS seconds,
               arg_max(validation, round) AS validation,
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
        standing = {row["run"]: row for row in views.select(connection, _STANDING)}
    programs: dict[str, dict[str, str]] = {}
    for run in stored:
        rows = views.query(run, query) if (query := job_of(run.spec).programs) else []
        standing[run.name]["rules"] = sum(row["rules"] or 0 for row in rows) or None
        for row in rows:
            programs.setdefault(row["subject"], {})[run.name] = row["program"]
    shared = {subject: found for subject, found in programs.items() if len(found) == len(names)}
    different = sorted(subject for subject in shared if len(set(shared[subject].values())) > 1)
    return {
        "runs": [standing[name] for name in names],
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
    values = {key: {run: own[key] for run, own in settings.items()} for key in keys}
    return {key: row for key, row in values.items() if len(set(map(repr, row.values()))) > 1}
