"""What a section of the report may read."""

from functools import cached_property
from typing import Any

from progsmith.store import views
from progsmith.store.runs import StoredRun

Row = dict[str, Any]


class History:
    """The views of one run, as committed at one moment."""

    def __init__(self, run: StoredRun, connection: views.Connection) -> None:
        self.run = run
        self._connection = connection
        # Several sections read this view, and it is slow to derive.
        self.rows("CREATE TEMP TABLE questions AS FROM memory.main.questions")

    def rows(self, sql: str) -> list[Row]:
        return views.select(self._connection, sql)

    @cached_property
    def rounds(self) -> list[Row]:
        return self.rows(
            "SELECT * REPLACE (if(isfinite(validation), validation, NULL) AS validation) "
            "FROM rounds ORDER BY round"
        )

    @cached_property
    def pools(self) -> dict[str, int]:
        """The size of each pool that is not empty."""
        sizes = self.rows("SELECT pool, count(*) AS size FROM questions GROUP BY pool")
        return {row["pool"]: row["size"] for row in sizes}

    @cached_property
    def problems(self) -> list[Row]:
        return self.rows("FROM problems")

    @cached_property
    def candidates(self) -> list[Row]:
        """Those that are rivals, unlike the proposals for different circuit problems."""
        return self.rows(
            "FROM candidates WHERE isfinite(score) AND problem IS NULL ORDER BY candidate"
        )

    @property
    def chosen(self) -> Row | None:
        """The chosen candidate, in a run that has just one."""
        chosen = [row for row in self.candidates if row["chosen"]]
        return chosen[0] if len(chosen) == 1 else None

    @property
    def classes(self) -> list[Any]:
        """The labels that a classifier tells apart."""
        return list((self.run.spec.get("schema") or {}).get("classes", []))

    @property
    def metric(self) -> str:
        """What `rounds.validation` measures."""
        if self.pools:
            return "Validation accuracy"
        if "metric" in self.run.spec:
            return f"Validation {self.run.spec['metric']}"
        return "Validation F1" if self.classes or "design" in self.run.spec else "Score"
