"""What the Prefect UI shows of a run: its progress, its pools and its best programs."""

import contextlib
import json
import math
import time
from collections.abc import Iterator
from typing import Any
from uuid import UUID

import httpx
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from progsmith.store import views
from progsmith.tasks.session import Progress, Session
from progsmith.tasks.step import ROUND

_LEAST_PAUSE = 5
_TIME_SHARE = 0.01
_ROUNDS = """
    SELECT round, unmet, unsolved, solved, phase, round(training, 4) AS training,
           round(validation, 4) AS validation, round(seconds, 1) AS seconds
    FROM rounds ORDER BY round DESC LIMIT 10
"""


@contextlib.contextmanager
def watching(session: Session) -> Iterator[None]:
    """Name the tasks by their round, and keep the artifacts up to date."""
    dashboard = _Dashboard(session)
    before = ROUND.set(views.round_totals(session.run)["rounds"] + 1)
    session.listeners.append(dashboard.after_round)
    try:
        yield
        dashboard.publish(100)
    finally:
        session.listeners.remove(dashboard.after_round)
        ROUND.reset(before)


class _Dashboard:
    def __init__(self, session: Session) -> None:
        context = FlowRunContext.get()
        assert context and context.flow_run
        self._session, self._client, self._flow_run = session, context.client, context.flow_run.id
        self._artifacts: dict[str, UUID] = {}
        self._due = 0.0

    def after_round(self, progress: Progress) -> None:
        ROUND.set(progress.round + 1)
        budget, now = self._session.budget, time.monotonic()
        if now >= self._due:
            elapsed = now - budget.started
            shares = [progress.round / (budget.rounds or math.inf)]
            shares.append(elapsed / (elapsed + progress.seconds_left))
            self.publish(100 * min(max(shares), 0.99))
            self._due = now + max(_LEAST_PAUSE, (time.monotonic() - now) / _TIME_SHARE)

    def publish(self, percent: float) -> None:
        rounds, programs = self._table(_ROUNDS), self._table(self._session.highlights)
        # The UI is a convenience. Learning goes on without it.
        once = temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0})
        with once, contextlib.suppress(httpx.HTTPError, ObjectNotFound):
            state = self._client.read_flow_run(self._flow_run).state  # type: ignore[union-attr]
            if state and (state.is_cancelling() or state.is_cancelled()):
                self._session.budget.interrupted = True
            self._put("progress", "progress", "Share of the budget", round(percent, 1))
            self._put("pools", "table", "Pools and score, latest round first", rounds)
            self._put("best-programs", "table", "Best programs", programs)

    def _table(self, query: str | None) -> str:
        """Return a query's rows as JSON, without the columns that this run leaves empty."""
        rows = views.query(self._session.run, query) if query else []
        used = {name for row in rows for name, value in row.items() if value is not None}
        return json.dumps([{name: row[name] for name in row if name in used} for row in rows])

    def _put(self, key: str, kind: str, description: str, data: Any) -> None:
        if key in self._artifacts:
            self._client.update_artifact(self._artifacts[key], ArtifactUpdate(data=data))
            return
        artifact = ArtifactCreate(
            key=key, type=kind, description=description, data=data, flow_run_id=self._flow_run
        )
        self._artifacts[key] = self._client.create_artifact(artifact).id  # type: ignore[union-attr]
