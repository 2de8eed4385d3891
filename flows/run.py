"""Run a loop as a Prefect flow."""

from collections.abc import Callable

from prefect import flow
from prefect.settings import PREFECT_API_URL, temporary_settings

from progsmith.flows import server
from progsmith.tasks.budget import Stop
from progsmith.tasks.session import Session


def run_flow(name: str, session: Session, loop: Callable[[], str]) -> str:
    """Return the loop's stop reason. A spent budget ends the flow as completed, not failed."""

    @flow(name=name, flow_run_name="{run}", persist_result=False)
    def train(run: str, rounds: int | None, seconds: float | None) -> str:
        try:
            return loop()
        except Stop as reason:
            return str(reason)

    budget = session.budget
    with temporary_settings({PREFECT_API_URL: server.api_url(budget.check)}):
        return train(session.writer.run.name, budget.rounds, budget.seconds)
