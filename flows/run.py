"""Run a loop as a Prefect flow."""

import logging
from collections.abc import Callable

import httpx
from prefect import flow
from prefect.context import FlowRunContext
from prefect.settings import PREFECT_API_URL, temporary_settings

from progsmith.flows import server
from progsmith.tasks.budget import Stop
from progsmith.tasks.dashboard import watching
from progsmith.tasks.session import Session

SERVED = "progsmith"
"""The tag of a flow run that `serve` has started."""

_log = logging.getLogger("progsmith")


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

    arguments = session.writer.run.name, session.budget.rounds, session.budget.seconds
    around = FlowRunContext.get()
    if around and around.flow_run and SERVED in around.flow_run.tags:
        return train(*arguments)
    url = server.api_url(session.budget.check)
    try:
        with temporary_settings({PREFECT_API_URL: url}):
            flow(name=name, flow_run_name="{run}", persist_result=False)(train)(*arguments)
    except Exception as error:
        if not endings:
            raise
        if isinstance(endings[0], Exception):
            raise endings[0] from None
        if isinstance(error, httpx.HTTPError | RuntimeError):
            _log.warning("The Prefect server at %s went away. Learning went on without it.", url)
    return str(endings[0])
