"""What the Prefect UI shows of a run: its log, its progress, its pools and its best programs."""

import contextlib
import json
import logging
import math
import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import httpx
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from progsmith.common.printable import printable
from progsmith.store import views
from progsmith.tasks.session import Progress, Session

_LEAST_PAUSE = 5
_TIME_SHARE = 0.01
_ROUNDS = """
    SELECT round, unmet, unsolved, solved, phase, round(training, 4) AS training,
           round(validation, 4) AS validation, round(seconds, 1) AS seconds
    FROM rounds ORDER BY round DESC LIMIT 10
"""


class RunLog(logging.Handler):
    """The Logs tab of the flow run under way. Prefect's loggers would also print each line."""

    def __init__(self) -> None:
        super().__init__()
        context = FlowRunContext.get()
        assert context and context.flow_run
        self.client: Any = context.client
        self.flow_run = context.flow_run
        self._unsent: list[dict[str, Any]] = []

    def add(self, message: str, level: int = logging.INFO) -> None:
        """Keep a line for the next `flush`. A warning or an error is sent at once."""
        place = {"timestamp": datetime.now(UTC).isoformat(), "flow_run_id": str(self.flow_run.id)}
        self._unsent.append({"name": "progsmith", "level": level, "message": message, **place})
        if level >= logging.WARNING:
            self.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.add(record.getMessage(), record.levelno)

    def flush(self) -> None:
        lines, self._unsent = self._unsent, []
        if lines:
            with _if_the_server_answers():
                self.client.create_logs(lines)


class Dashboard:
    def __init__(self, session: Session) -> None:
        self._session, self._log, self._due = session, RunLog(), 0.0
        self._client, self._flow_run = self._log.client, self._log.flow_run.id
        self._artifacts: dict[str, UUID] = {}

    def watch(self, loop: Callable[[], str]) -> str:
        """Keep the UI up to date while a loop runs, and return its stop reason."""
        self._session.listeners.append(self._after_round)
        try:
            reason = loop()
        except Exception as error:
            self._log.add(f"Failed: {error}", logging.ERROR)
            raise
        finally:
            self._log.flush()  # After a cancellation, the client is closed by the time of exit.
        self._log.add(f"Stopped: {reason}")
        self._publish(100)
        return reason

    def _after_round(self, progress: Progress) -> None:
        budget, now = self._session.budget, time.monotonic()
        self._log.add(progress.line())
        if now >= self._due:
            elapsed = now - budget.started
            shares = [progress.share, progress.round / (budget.rounds or math.inf)]
            shares.append(elapsed / (elapsed + progress.seconds_left))
            self._publish(100 * min(max(shares), 0.99))
            self._due = now + max(_LEAST_PAUSE, (time.monotonic() - now) / _TIME_SHARE)

    def _publish(self, percent: float) -> None:
        self._log.flush()
        rounds, programs = self._rows(_ROUNDS), self._rows(self._session.highlights)
        with _if_the_server_answers():
            state = self._client.read_flow_run(self._flow_run).state
            if state and (state.is_cancelling() or state.is_cancelled()):
                self._session.budget.interrupted = True
            self._put("progress", "progress", "Share of the budget", round(percent, 1))
            self._put("pools", "table", "Pools and score, latest round first", json.dumps(rounds))
            self._put("best-programs", "markdown", "Best programs", _listing(programs))

    def _rows(self, query: str | None) -> list[dict[str, Any]]:
        """Leave out the columns that this run leaves empty."""
        rows = views.query(self._session.run, query) if query else []
        used = {name for row in rows for name, value in row.items() if value is not None}
        return [{name: row[name] for name in row if name in used} for row in rows]

    def _put(self, key: str, kind: str, description: str, data: Any) -> None:
        if key in self._artifacts:
            self._client.update_artifact(self._artifacts[key], ArtifactUpdate(data=data))
            return
        artifact = ArtifactCreate(
            key=key, type=kind, description=description, data=data, flow_run_id=self._flow_run
        )
        self._artifacts[key] = self._client.create_artifact(artifact).id


@contextlib.contextmanager
def _if_the_server_answers() -> Iterator[None]:
    """The UI is a convenience. Learning goes on without it."""
    once = temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0})
    with once, contextlib.suppress(httpx.HTTPError, ObjectNotFound):
        yield


def _listing(rows: list[dict[str, Any]]) -> str:
    """The UI cuts a table's cells short. In a fenced block, text is whole, and is never markup."""
    blocks = []
    for row in rows:
        facts = ", ".join(f"{name}: {value}" for name, value in row.items() if name != "program")
        program = printable(row["program"]).replace(" where ", "\nwhere ").replace("; ", ";\n  ")
        text = f"{printable(facts)}\n{program}"
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        blocks.append(f"{fence}text\n{text}\n{fence}")
    return "\n\n".join(blocks) or "None yet."
