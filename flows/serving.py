"""Offer functions as Prefect deployments, and run what the UI and the schedules ask for."""

import asyncio
import multiprocessing
import signal
import threading
from collections.abc import Callable
from typing import Any

from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.flows.deployments import SERVED, Offer, Registrar

_POLL_SECONDS = 2
_GRACE_SECONDS = 20


class _Runner(Runner):
    def handle_sigterm(self, *args: Any, **kwargs: Any) -> None:
        # Prefect would wait for the whole of a flow that began just as it was told to stop.
        last_resort = threading.Timer(0 if self.stopping else _GRACE_SECONDS, _kill_flows)
        last_resort.daemon = True
        last_resort.start()
        super().handle_sigterm(*args, **kwargs)


def _kill_flows() -> None:
    for process in multiprocessing.active_children():
        process.kill()


def schedules(cron: str | None, interval: float | None) -> list[Schedule]:
    """Cron's times are this machine's."""
    from tzlocal import get_localzone_name

    try:
        zone = get_localzone_name() or "UTC"
        timed = [] if cron is None else [Cron(cron, timezone=zone, slug=f"{SERVED}-cron")]
    except ValueError:
        raise InputError(f"--cron '{cron}': not a cron schedule, such as '0 2 * * *'.") from None
    return timed if interval is None else [*timed, Interval(interval, slug=f"{SERVED}-interval")]


def serve(offers: list[Offer], registrar: Registrar, ready: Callable[[], None]) -> None:
    """Return after Ctrl-C or SIGTERM, which cancel what is running and pause the schedules."""
    try:
        asyncio.run(_serve(offers, registrar, ready))
    except ProgsmithError:
        raise
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise ProgsmithError(
            f"Serving stopped: {type(error).__name__}: {error}. Check that the Prefect server "
            "answers, and serve again. Every finished round is saved."
        ) from None


async def _serve(offers: list[Offer], registrar: Registrar, ready: Callable[[], None]) -> None:
    runner = _Runner("progsmith", query_seconds=_POLL_SECONDS, prefetch_seconds=0)
    await registrar.register(runner, offers)
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    ready()
    await runner.start()
