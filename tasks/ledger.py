"""Record how a command stands with its run, and the time that it spends outside the rounds."""

import time

from progsmith.common import activity
from progsmith.store import views
from progsmith.store.writer import Writer
from progsmith.tasks.budget import Budget


class Ledger:
    """Reading, starting up, commits and a round that was dropped are the run's time too."""

    def __init__(self, writer: Writer, budget: Budget) -> None:
        self._writer, self._rounds = writer, budget.rounds
        self._earlier: float = views.round_totals(writer.run)["seconds"]
        self._started = activity.STARTED if activity.is_telling() else budget.started

    def record(self, status: str, stop_reason: str | None = None) -> None:
        run = self._writer.run
        uncounted = self._earlier - views.round_totals(run)["seconds"]
        uncounted += time.monotonic() - self._started
        other = run.state().get("other_seconds", 0) + uncounted
        self._writer.set_state(status, stop_reason, self._rounds, other)
