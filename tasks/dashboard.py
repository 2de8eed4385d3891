"""What the Prefect UI shows of a run: its log, its progress, its pools and its best programs."""

import contextlib
import json
import logging
import math
import re
import time
from collections.abc import Callable, Iterator
from typing import Any
from uuid import UUID

from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate, LogCreate
from prefect.context import FlowRunContext

from progsmith.common.printable import printable
from progsmith.store import views
from progsmith.tasks import run_log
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
def watching(session: Session, is_seen: bool) -> Iterator[Callable[[str], None]]:
    """Name the tasks by their round and, if anyone can see it, keep the rest up to date.

    What is yielded takes the stop reason.
    """
    dashboard = _Dashboard(session, is_seen)
    before = ROUND.set(views.round_totals(session.run)["rounds"] + 1)
    session.listeners.append(dashboard.after_round)
    try:
        yield dashboard.finish
    except Exception as error:
        dashboard.fail(error)
        raise
    finally:
        session.listeners.remove(dashboard.after_round)
        ROUND.reset(before)


class _Dashboard:
    def __init__(self, session: Session, is_seen: bool) -> None:
        context = FlowRunContext.get()
        assert context and context.flow_run
        self._session, self._client, self._flow_run = session, context.client, context.flow_run.id
        self._is_seen, self._due = is_seen, 0.0
        self._artifacts: dict[str, UUID] = {}
        self._unsent: list[LogCreate] = []

    def after_round(self, progress: Progress) -> None:
        budget, now = self._session.budget, time.monotonic()
        ROUND.set(progress.round + 1)
        if not self._is_seen:
            return
        self._unsent.append(run_log.line(progress.line()))
        if now >= self._due:
            elapsed = now - budget.started
            shares = [progress.share, progress.round / (budget.rounds or math.inf)]
            shares.append(elapsed / (elapsed + progress.seconds_left))
            self._publish(100 * min(max(shares), 0.99))
            self._due = now + max(_LEAST_PAUSE, (time.monotonic() - now) / _TIME_SHARE)

    def finish(self, reason: str) -> None:
        if self._is_seen:
            self._unsent.append(run_log.line(f"Stopped: {reason}"))
            self._publish(100)

    def fail(self, error: Exception) -> None:
        if self._is_seen:
            run_log.send([*self._unsent, run_log.line(f"Failed: {error}", logging.ERROR)])

    def _publish(self, percent: float) -> None:
        run_log.send(self._unsent)
        self._unsent = []
        rounds, programs = self._rows(_ROUNDS), self._rows(self._session.highlights)
        with run_log.if_the_server_answers():
            state = self._client.read_flow_run(self._flow_run).state  # type: ignore[union-attr]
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
        self._artifacts[key] = self._client.create_artifact(artifact).id  # type: ignore[union-attr]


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
