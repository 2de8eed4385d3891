"""Offer functions as Prefect deployments, and run what the UI and the schedules ask for."""

import asyncio
import multiprocessing
import signal
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from prefect import flow
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.flows.run import SERVED

_POLL_SECONDS = 2
_GRACE_SECONDS = 20
_ALONE = ConcurrencyLimitConfig(
    limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW, grace_period_seconds=60
)


@dataclass(frozen=True)
class Offer:
    """The function's signature and docstring make the UI's form."""

    function: Callable[..., str]
    parameters: Mapping[str, Any]
    schedules: list[Schedule] = field(default_factory=list)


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
        timed = [] if cron is None else [Cron(cron, timezone=get_localzone_name() or "UTC")]
    except ValueError:
        raise InputError(f"--cron '{cron}': not a cron schedule, such as '0 2 * * *'.") from None
    return timed if interval is None else [*timed, Interval(interval)]


def serve(offers: list[Offer], ready: Callable[[], None]) -> None:
    """Return after Ctrl-C or SIGTERM, which cancel what is running and pause the schedules."""
    try:
        asyncio.run(_serve(offers, ready))
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise ProgsmithError(
            f"Serving stopped: {type(error).__name__}: {error}. Check that the Prefect server "
            "answers, and serve again. Every finished round is saved."
        ) from None


async def _serve(offers: list[Offer], ready: Callable[[], None]) -> None:
    runner = _Runner("progsmith", query_seconds=_POLL_SECONDS, prefetch_seconds=0)
    for offer in offers:
        title = offer.function.__name__.replace("_", " ")
        await runner.aadd_flow(
            flow(name=title, flow_run_name="{run}", persist_result=False)(offer.function),
            f"scheduled {offer.parameters['run']}" if offer.schedules else title,
            parameters=dict(offer.parameters),
            description=(offer.function.__doc__ or "").partition("\n")[0],
            schedules=list(offer.schedules),
            paused=False,
            concurrency_limit=_ALONE if offer.schedules else None,
            tags=[SERVED],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    ready()
    await runner.start()
