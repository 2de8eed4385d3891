"""Run once what fell due while `serve` was down.

Left to itself, Prefect drops every such turn after Ctrl-C, and runs up to a hundred after a kill.
"""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import DeploymentSchedule, FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import IntervalSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.schedules import Schedule
from pydantic import TypeAdapter

_TICK = timedelta(microseconds=1)


def in_step(schedule: Schedule, saved: DeploymentResponse | None) -> Schedule:
    """Keep an interval's times. Counted from each start, a long one might never fall due."""
    for earlier in saved.schedules if saved else ():
        times = earlier.schedule
        if earlier.slug == schedule.slug and isinstance(times, IntervalSchedule):
            return replace(schedule, anchor_date=times.anchor_date)
    return schedule


async def catch_up(client: PrefectClient, saved: DeploymentResponse) -> None:
    """`saved` is the deployment as it was before `serve` registered it again."""
    now = datetime.now(UTC)
    while late := await _turns(client, saved, now, {"any_": ["SCHEDULED"]}):
        for turn in late:
            await client.delete_flow_run(turn.id)
    latest = (await _turns(client, saved, now, {"not_any_": ["SCHEDULED"]}))[:1]
    served_until = [saved.last_polled, *(turn.expected_start_time for turn in latest)]
    missed = {}
    for schedule in saved.schedules:
        since = max(filter(None, [*served_until, schedule.updated]), default=now)
        if schedule.active and await _falls_due(schedule, since + _TICK, now):
            missed[str(schedule.parameters)] = schedule.parameters
    for name, parameters in missed.items():
        key = f"{saved.id} missed {name} after {saved.last_polled}"
        await client.create_flow_run_from_deployment(
            saved.id, parameters=parameters, tags=["missed"], idempotency_key=key
        )


async def _turns(
    client: PrefectClient, deployment: DeploymentResponse, before: datetime, states: Any
) -> list[FlowRun]:
    """Return a page of the runs that its schedules made, latest first."""
    wanted = {
        "deployment_id": {"any_": [deployment.id]},
        "tags": {"all_": ["auto-scheduled"]},
        "expected_start_time": {"before_": before},
        "state": {"type": states},
    }
    return await client.read_flow_runs(
        flow_run_filter=FlowRunFilter.model_validate(wanted),
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
    )


async def _falls_due(schedule: DeploymentSchedule, start: datetime, end: datetime) -> bool:
    from prefect.server.schemas.schedules import SCHEDULE_TYPES  # Only these can list their dates.

    times: Any = TypeAdapter(SCHEDULE_TYPES).validate_python(schedule.schedule.model_dump())
    return any(date <= end for date in await times.get_dates(n=1, start=start))
