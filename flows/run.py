"""Run a loop as a Prefect flow."""

import contextlib
import queue
from collections.abc import Callable

from prefect import flow
from prefect.context import FlowRunContext
from prefect.events.worker import EventsWorker
from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from progsmith.common.errors import warn
from progsmith.flows import server
from progsmith.tasks.budget import Stop
from progsmith.tasks.dashboard import watching
from progsmith.tasks.session import Session

SERVED = "progsmith"
"""The tag of a flow run that `serve` has started."""

_RETRIES = 3


def run_flow(name: str, session: Session, loop: Callable[[], str]) -> str:
    """Return the loop's stop reason. A spent budget ends the flow as completed, not failed."""
    endings: list[str | Exception] = []

    def train(run: str, rounds: int | None, seconds: float | None) -> str:
        with watching(session):
            try:
                reason = loop()
            except Stop as stop:
                reason = str(stop)
            except Exception as error:
                endings.append(error)
                raise
        endings.append(reason)
        return reason

    arguments = session.run.name, session.budget.rounds, session.budget.seconds
    around = FlowRunContext.get()
    if around and around.flow_run and SERVED in around.flow_run.tags:
        return train(*arguments)
    url = server.api_url(session.budget.check)
    with temporary_settings({PREFECT_API_URL: url}, {PREFECT_CLIENT_MAX_RETRIES: _RETRIES}):
        try:
            flow(name=name, flow_run_name="{run}", persist_result=False)(train)(*arguments)
        except Exception as error:
            if server.fault(url):
                _drop_unsent_events()
                warn([f"The Prefect server at {url} went away, and missed the run's end."])
            ending = endings[0] if endings else error
            if isinstance(ending, Exception):
                raise ending from ending.__cause__
    return str(endings[0])


def _drop_unsent_events() -> None:
    """At exit, Prefect would spend ten seconds on each. It has no public way to give up."""
    with contextlib.suppress(queue.Empty, AttributeError):
        while True:
            EventsWorker.instance()._queue.get_nowait()
