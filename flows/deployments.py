"""Offer a store's flows as Prefect deployments, and run what the UI and the schedules ask for."""

import asyncio
import hashlib
import multiprocessing
import signal
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy, State
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType
from tzlocal import get_localzone_name

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.common.files import read_json
from progsmith.flows.missed_turns import catch_up, in_step
from progsmith.flows.run import SERVED, subject_of
from progsmith.store import disk
from progsmith.store.runs import Store

_POLL_SECONDS = 2
_GRACE_SECONDS = 20
_UNDER_WAY = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}
_ALONE = ConcurrencyLimitConfig(
    limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW, grace_period_seconds=60
)


@dataclass(frozen=True)
class Offer:
    """The flow's signature and docstring make the UI's form."""

    flow: Flow[..., Any]
    parameters: Mapping[str, Any]
    schedules: list[Schedule] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"scheduled {subject_of(self.parameters)}" if self.schedules else self.flow.name


def schedules(cron: str | None, interval: float | None) -> list[Schedule]:
    """Cron's times are this machine's."""
    try:
        zone = get_localzone_name() or "UTC"
        timed = [] if cron is None else [Cron(cron, timezone=zone, slug=f"{SERVED}-cron")]
    except ValueError:
        raise InputError(f"--cron '{cron}': not a cron schedule, such as '0 2 * * *'.") from None
    return timed if interval is None else [*timed, Interval(interval, slug=f"{SERVED}-interval")]


def serve(offers: list[Offer], store: Store, is_shared: bool, ready: Callable[[], None]) -> None:
    """Return after Ctrl-C or SIGTERM, which cancel what is running and pause the schedules.

    A server that `is_shared` may hold other stores' deployments too.
    """

    async def run() -> None:
        runner = _Runner("progsmith", query_seconds=_POLL_SECONDS, prefetch_seconds=0)
        async with get_client() as client:
            await _register(client, runner, offers, store, is_shared)
        signal.signal(signal.SIGINT, runner.handle_sigterm)
        ready()
        await runner.start()

    try:
        asyncio.run(run())
    except ProgsmithError:
        raise
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise ProgsmithError(
            f"Serving stopped: {type(error).__name__}: {error}. Check that the Prefect server "
            "answers, and serve again. Every finished round is saved."
        ) from None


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


async def _register(
    client: PrefectClient, runner: Runner, offers: list[Offer], store: Store, is_shared: bool
) -> None:
    """Keep what people saved in the UI. The store notes what was offered, to tell the two apart."""
    notes = store.root / "served.json"
    offered = read_json(notes) if notes.exists() else {}
    tag = f"{store.root.name}-{hashlib.sha256(bytes(store.root)).hexdigest()[:6]}"
    for offer in offers:
        name, saved = offer.name, await _read(client, offer, offer.name)
        if is_shared:  # Take the plain name, unless another store on this server has it.
            apart = await _read(client, offer, f"{name} ({tag})")
            if apart or (saved and tag not in saved.tags):
                name, saved = f"{name} ({tag})", apart
        timed = [in_step(schedule, saved) for schedule in offer.schedules]
        deployment = await runner.aadd_flow(
            offer.flow,
            name,
            parameters=_parameters(offer, offered.get(offer.name, {}), saved),
            description=(offer.flow.description or "").partition("\n")[0],
            schedules=[*timed, *_schedules_from_the_ui(saved)],
            paused=False,
            concurrency_limit=_ALONE if offer.schedules else None,
            tags=list({SERVED, tag, *(saved.tags if saved else ())}),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        offered[offer.name] = dict(offer.parameters)
        await _end_dead_runs(client, deployment, store)
        if saved:
            await catch_up(client, saved)
    with disk.writing(store.root):
        store.root.mkdir(parents=True, exist_ok=True)
        disk.write_json(notes, offered)


async def _read(client: PrefectClient, offer: Offer, name: str) -> DeploymentResponse | None:
    try:
        return await client.read_deployment_by_name(f"{offer.flow.name}/{name}")
    except ObjectNotFound:
        return None


def _parameters(
    offer: Offer, before: Mapping[str, Any], saved: DeploymentResponse | None
) -> dict[str, Any]:
    """What was saved in the UI stays, unless the command line has changed that parameter since."""
    now, theirs = dict(offer.parameters), saved.parameters if saved else {}
    return now | {name: theirs[name] for name in theirs if now.get(name) == before.get(name)}


def _schedules_from_the_ui(saved: DeploymentResponse | None) -> list[Any]:
    return [
        DeploymentScheduleCreate(
            schedule=made.schedule, active=made.active, parameters=made.parameters, slug=made.slug
        )
        for made in (saved.schedules if saved else ())
        if not (made.slug or "").startswith(SERVED)
    ]


async def _end_dead_runs(client: PrefectClient, deployment: UUID, store: Store) -> None:
    """After `kill -9`, nothing has told the server."""
    wanted = {"deployment_id": {"any_": [deployment]}, "state": _UNDER_WAY}
    for run in await client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted)):
        if not store.is_live(str(run.parameters.get("run", "")).strip()):
            why = "Its process was killed. Every finished round is saved."
            crashed: State[None] = Crashed(message=why)
            await client.set_flow_run_state(run.id, crashed, force=True)
