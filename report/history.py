"""What a section of the report may read."""

from functools import cached_property
from typing import Any

from progsmith._report.blocks import counted
from progsmith.store import views
from progsmith.store.runs import StoredRun

Row = dict[str, Any]


class History:
    """The views of one run, as committed at one moment."""

    def __init__(self, run: StoredRun, connection: views.Connection) -> None:
        self.run = run
        self._connection = connection

    def rows(self, sql: str) -> list[Row]:
        return views.select(self._connection, sql)

    @property
    def on_examples(self) -> str:
        """What follows a score, to say how much it rests on."""
        count = self.rounds[-1]["validated"] if self.rounds else None
        return f", on {counted(count, 'example')}" if count else ""

    @cached_property
    def rounds(self) -> list[Row]:
        return self.rows(
            "SELECT * REPLACE (if(isfinite(validation), validation, NULL) AS validation) "
            "FROM rounds ORDER BY round"
        )
