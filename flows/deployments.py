"""Register a store's deployments, keeping what people have changed in the UI."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import (
    ConcurrencyLimitConfig,
    ConcurrencyLimitStrategy,
    State,
    StateType,
)
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Schedule
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from progsmith.common.files import read_json
from progsmith.store import disk

SERVED = "progsmith"
"""The tag of a flow run that `serve` has started, and the slug of its own schedules."""

_OFFERED = "served.json"
_KILLED = "Its process was killed. Every finished round is saved."
_UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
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
        return f"scheduled {self.parameters['run']}" if self.schedules else self.flow.name


@dataclass(frozen=True)
class Registrar:
    store: Path
    shares_server: bool
    is_live: Callable[[str], bool]
    """Says whether some process is learning the run of this name."""

    async def register(self, runner: Runner, offers: list[Offer]) -> None:
        """The store notes what was offered, to tell that from what was changed afterwards."""
        notes = self.store / _OFFERED
        offered = read_json(notes) if notes.exists() else {}
        async with get_client() as client:
            for offer in offers:
                name, existing = await self._place(client, offer)
                before = offered.get(offer.name)
                deployment = await runner.aadd_flow(
                    offer.flow,
                    name,
                    parameters=_merged(offer.parameters, before, existing),
                    description=(offer.flow.description or "").partition("\n")[0],
                    schedules=[*offer.schedules, *_added_schedules(offer, before, existing)],
                    paused=False,
                    concurrency_limit=_ALONE if offer.schedules else None,
                    tags=list({SERVED, self._tag, *(existing.tags if existing else ())}),
                    entrypoint_type=EntrypointType.MODULE_PATH,
                )
                offered[offer.name] = dict(offer.parameters)
                await self._end_dead_runs(client, deployment)
        with disk.writing(self.store):
            self.store.mkdir(parents=True, exist_ok=True)
            disk.write_json(notes, offered)

    @property
    def _tag(self) -> str:
        return f"{self.store.name}-{hashlib.sha256(bytes(self.store)).hexdigest()[:6]}"

    async def _place(
        self, client: PrefectClient, offer: Offer
    ) -> tuple[str, DeploymentResponse | None]:
        """Take the plain name, unless another store on this server has it."""

        async def read(name: str) -> DeploymentResponse | None:
            try:
                return await client.read_deployment_by_name(f"{offer.flow.name}/{name}")
            except ObjectNotFound:
                return None

        apart = f"{offer.name} ({self._tag})"
        if self.shares_server and (found := await read(apart)):
            return apart, found
        found = await read(offer.name)
        if found and self.shares_server and self._tag not in found.tags:
            return (
                (offer.name, found)
                if found.parameters.get("store") == str(self.store)
                else (apart, None)
            )
        return offer.name, found

    async def _end_dead_runs(self, client: PrefectClient, deployment: Any) -> None:
        """After `kill -9`, nothing has told the server."""
        wanted = filters.FlowRunFilter(
            deployment_id=filters.FlowRunFilterDeploymentId(any_=[deployment]),
            state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=_UNDER_WAY)),
        )
        for flow_run in await client.read_flow_runs(flow_run_filter=wanted):
            if not self.is_live(str(flow_run.parameters.get("run", "")).strip()):
                ended: State[None] = Crashed(message=_KILLED)
                await client.set_flow_run_state(flow_run.id, ended, force=True)


def _merged(
    ours: Mapping[str, Any], before: Mapping[str, Any] | None, existing: DeploymentResponse | None
) -> dict[str, Any]:
    """What was saved in the UI stays, unless the command line has changed that parameter since."""
    saved = existing.parameters if existing else ours
    before = {} if before is None else before
    changed = {name for name in {*ours, *before} if ours.get(name) != before.get(name)}
    kept = {name: value for name, value in saved.items() if name not in changed}
    return kept | {
        name: value for name, value in ours.items() if name in changed or name not in kept
    }


def _added_schedules(
    offer: Offer, before: Mapping[str, Any] | None, existing: DeploymentResponse | None
) -> list[Any]:
    """Return those that people made. Older versions did not mark their own, or keep any others."""
    return [
        DeploymentScheduleCreate(
            schedule=own.schedule, active=own.active, parameters=own.parameters, slug=own.slug
        )
        for own in (existing.schedules if existing else ())
        if not (own.slug or "").startswith(SERVED) and (before is not None or not offer.schedules)
    ]
