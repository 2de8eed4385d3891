"""The command that serves the flows."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import progsmith
from progsmith.cli import options
from progsmith.cli.exits import say
from progsmith.common.settings import parse_assignments


def serve(
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="For a scheduled run that is new.")
    ] = None,
    run: Annotated[str | None, Option(metavar="NAME", help="The run to schedule.")] = None,
    cron: Annotated[str | None, Option(help="When, in local time, such as '0 2 * * *'.")] = None,
    interval: Annotated[float | None, Option(metavar="SECONDS", help="How often.")] = None,
    time: Annotated[
        float | None,
        Option(metavar="SECONDS", help="For each turn. By default 90% of --interval, or 3600."),
    ] = None,
    valid: options.Valid = None,
    language: options.OwnLanguage = None,
    strategy: options.Strategy = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same result.")] = None,
    workers: options.Workers = None,
    device: options.Device = "auto",
    cluster: options.Cluster = None,
    config: options.Config = None,
    assignments: options.Set = None,
    port: Annotated[int, Option(help="For the server, on 127.0.0.1. With 0, any free one.")] = 4200,
    prefect_profile: options.PrefectProfile = None,
    store: options.Store = None,
) -> None:
    """Start and watch runs in the Prefect UI, and go on with one on a schedule."""

    def ready(address: str) -> None:
        say(address, flush=True)
        print("Serving. Start a run under Deployments there. Ctrl-C stops.", file=sys.stderr)

    progsmith.serve(
        data,
        run=run,
        cron=cron,
        interval=interval,
        time=time,
        valid=valid,
        language=language,
        strategy=strategy,
        seed=seed,
        workers=workers,
        device=device,
        cluster=cluster,
        config=config,
        settings=parse_assignments(assignments or []),
        port=port,
        prefect_profile=prefect_profile,
        store=store,
        ready=ready,
    )
