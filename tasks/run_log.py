"""Lines for the Logs tab of a flow run. Prefect's loggers would also print them."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import cast

import httpx
from prefect.client.schemas.actions import LogCreate
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings
from prefect.types import DateTime


def line(message: str, level: int = logging.INFO) -> LogCreate:
    context = FlowRunContext.get()
    assert context and context.flow_run
    return LogCreate(
        name="progsmith",
        level=level,
        message=message,
        timestamp=cast(DateTime, datetime.now(UTC)),
        flow_run_id=context.flow_run.id,
    )


def send(lines: Sequence[LogCreate]) -> None:
    if lines and (context := FlowRunContext.get()):
        with if_the_server_answers():
            context.client.create_logs(lines)


@contextlib.contextmanager
def if_the_server_answers() -> Iterator[None]:
    """The UI is a convenience. Learning goes on without it."""
    once = temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0})
    with once, contextlib.suppress(httpx.HTTPError, ObjectNotFound):
        yield


@contextlib.contextmanager
def with_warnings() -> Iterator[None]:
    """Send each of our warnings there too."""

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if FlowRunContext.get():
                send([line(record.getMessage(), record.levelno)])

    logging.getLogger("progsmith").addHandler(handler := Forward())
    try:
        yield
    finally:
        logging.getLogger("progsmith").removeHandler(handler)
