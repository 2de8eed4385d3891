"""Run a loop as a Prefect flow, or within the flow run that a deployment has made for it."""

import contextlib
import logging
import os
import queue
import sys
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any

from prefect import Flow, flow
from prefect.runtime import flow_run
from prefect.states import Completed

from progsmith.common.errors import warn
from progsmith.flows import connection
from progsmith.tasks.budget import Stop
from progsmith.tasks.dashboard import Dashboard, RunLog
from progsmith.tasks.session import Session
from progsmith.tasks.workers import exit_with

SERVED = "progsmith"
"""The tag of a flow run that `serve` has started, and the slug of its schedules."""

_IS_DEPLOYED = ContextVar("is_deployed", default=False)


def as_flow(function: Callable[..., Any], name: str) -> Flow[..., Any]:
    return flow(name=name, flow_run_name=_run_name, persist_result=False)(function)


def _run_name() -> str:
    return subject_of(flow_run.parameters)


def subject_of(parameters: Mapping[str, Any]) -> str:
    """Return the name of the run, or of the review, that a flow is given."""
    return str(parameters.get("run") or Path(parameters.get("file", "")).stem).strip() or "unnamed"


def run_flow(name: str, session: Session, loop: Callable[[], str]) -> str:
    """Return the loop's stop reason. A spent budget ends the flow as completed, not failed."""
    endings: list[str | Exception] = []
    is_seen = not connection.is_temporary()

    def until_it_stops() -> str:
        try:
            endings.append(copy_context().run(loop))  # Its round's number must not outlive it.
        except Stop as stop:
            endings.append(str(stop))
        except Exception as error:
            endings.append(error)
            raise
        return str(endings[0])

    def train(run: str, rounds: int | None, seconds: float | None) -> str:
        return Dashboard(session).watch(until_it_stops) if is_seen else until_it_stops()

    arguments = session.run.name, session.budget.rounds, session.budget.seconds
    if _IS_DEPLOYED.get():
        return train(*arguments)
    with connection.connected(session.budget.check):
        try:
            as_flow(train, name)(*arguments)
        except Exception as error:
            if connection.fault():
                _drop_unsent_events()
                address = connection.url()
                warn([f"The Prefect server at {address} went away, and missed the run's end."])
            ending = endings[0] if endings else error
            if isinstance(ending, Exception):
                raise ending from ending.__cause__
    return str(endings[0])


@contextlib.contextmanager
def deployed() -> Iterator[RunLog]:
    """Let a loop run as the flow run that is under way, with our warnings in its log."""
    log, logger = RunLog(), logging.getLogger("progsmith")
    if SERVED in log.flow_run.tags:
        exit_with(os.getppid())
        if sys.platform != "win32":
            os.setpgid(0, 0)  # Ctrl-C is for `serve`, which then cancels this flow.
    token = _IS_DEPLOYED.set(True)
    logger.addHandler(log)
    try:
        yield log
    finally:
        logger.removeHandler(log)
        _IS_DEPLOYED.reset(token)


def skipped(reason: str) -> Any:
    """Return the state of a flow run that had nothing to do."""
    RunLog().add(reason, logging.WARNING)
    return Completed(name="Skipped", message=reason)


def _drop_unsent_events() -> None:
    """At exit, Prefect would spend ten seconds on each. It has no public way to give up.

    If these private names change, all that is lost is that wait.
    """
    with contextlib.suppress(queue.Empty, AttributeError, ImportError):
        from prefect.events.worker import EventsWorker

        while True:
            EventsWorker.instance()._queue.get_nowait()
