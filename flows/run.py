"""Run a loop as a Prefect flow."""

import contextlib
import queue
from collections.abc import Callable
from contextvars import ContextVar

from prefect import flow

from progsmith.common.errors import warn
from progsmith.flows import connection
from progsmith.tasks.budget import Stop
from progsmith.tasks.dashboard import watching
from progsmith.tasks.session import Session

IS_DEPLOYED = ContextVar("is_deployed", default=False)
"""Whether the flow run that is under way was made for this loop, which then needs no other."""


def run_flow(name: str, session: Session, loop: Callable[[], str]) -> str:
    """Return the loop's stop reason. A spent budget ends the flow as completed, not failed."""
    endings: list[str | Exception] = []
    is_seen = not connection.is_temporary()

    def train(run: str, rounds: int | None, seconds: float | None) -> str:
        with watching(session, is_seen) as log_end:
            try:
                reason = loop()
            except Stop as stop:
                reason = str(stop)
            except Exception as error:
                endings.append(error)
                raise
            log_end(reason)
        endings.append(reason)
        return reason

    arguments = session.run.name, session.budget.rounds, session.budget.seconds
    if IS_DEPLOYED.get():
        return train(*arguments)
    with connection.connected(session.budget.check):
        try:
            flow(name=name, flow_run_name="{run}", persist_result=False)(train)(*arguments)
        except Exception as error:
            if connection.fault():
                _drop_unsent_events()
                address = connection.url()
                warn([f"The Prefect server at {address} went away, and missed the run's end."])
            ending = endings[0] if endings else error
            if isinstance(ending, Exception):
                raise ending from ending.__cause__
    return str(endings[0])


def _drop_unsent_events() -> None:
    """At exit, Prefect would spend ten seconds on each. It has no public way to give up.

    If these private names change, all that is lost is that wait.
    """
    with contextlib.suppress(queue.Empty, AttributeError, ImportError):
        from prefect.events.worker import EventsWorker

        while True:
            EventsWorker.instance()._queue.get_nowait()
