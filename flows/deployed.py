"""Make a flow of a function that learns, for a deployment to run."""

import contextlib
import logging
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from prefect import Flow, flow
from prefect.context import FlowRunContext
from prefect.states import Completed

from progsmith.flows.deployments import SERVED
from progsmith.flows.run import IS_DEPLOYED
from progsmith.tasks import run_log
from progsmith.tasks.workers import exit_with


def as_flow(function: Callable[..., Any]) -> Flow[..., Any]:
    title = function.__name__.replace("_", " ")
    return flow(name=title, flow_run_name="{run}", persist_result=False)(function)


@contextlib.contextmanager
def hosting_loop() -> Iterator[None]:
    """Let a loop run as the flow run that is under way, with our warnings in its log."""
    context = FlowRunContext.get()
    if context and context.flow_run and SERVED in context.flow_run.tags:
        exit_with(os.getppid())
        if sys.platform != "win32":
            os.setpgid(0, 0)  # Ctrl-C is for `serve`, which then cancels this flow.
    token = IS_DEPLOYED.set(True)
    try:
        with run_log.with_warnings():
            yield
    finally:
        IS_DEPLOYED.reset(token)


def log_error(message: str) -> None:
    run_log.send([run_log.line(message, logging.ERROR)])


def skipped(reason: str) -> Any:
    """Return the state of a flow run that had nothing to do."""
    run_log.send([run_log.line(reason, logging.WARNING)])
    return Completed(name="Skipped", message=reason)
