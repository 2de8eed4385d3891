"""The commands that make data and runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import progsmith
from progsmith.cli import options
from progsmith.cli.output import print_result
from progsmith.cli.progress import showing_progress
from progsmith.common.settings import parse_assignments


def demo(
    language: Annotated[
        str, Argument(help="The language to show, or your own FILE.py.")
    ] = "scenes",
    size: options.Size = None,
    assignments: options.Set = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Make sample data, learn from it, and show the result."""
    settings = parse_assignments(assignments or [])
    with showing_progress() as progress:
        run = progsmith.demo(language, size=size, settings=settings, store=store, progress=progress)
    print_result(run.show(limit=6), as_json)


def generate(
    language: Annotated[str, Argument(help="Such as scenes, or your own FILE.py.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    size: options.Size = None,
    seed: options.Seed = 0,
    store: options.UnusedStore = None,
    as_json: options.Json = False,
) -> None:
    """Write sample data."""
    print_result({"wrote": str(progsmith.generate(language, out, size=size, seed=seed))}, as_json)


def check(
    data: options.Data,
    language: options.Language = None,
    fps: options.Fps = None,
    config: options.Config = None,
    assignments: options.Set = None,
    store: options.UnusedStore = None,
    as_json: options.Json = False,
) -> None:
    """Say what was read, and any problem. Learn nothing."""
    settings = parse_assignments(assignments or [])
    found = progsmith.check(data, language=language, fps=fps, config=config, settings=settings)
    if not as_json:
        found["warnings"] = [{"warning": warning} for warning in found["warnings"]]
    print_result(found, as_json)


def learn(
    data: options.Data,
    valid: options.Valid = None,
    run: Annotated[str | None, Option(metavar="NAME", help="A name for the new run.")] = None,
    language: options.Language = None,
    strategy: options.Strategy = None,
    seed: options.Seed = 0,
    rounds: options.Rounds = None,
    time: options.Time = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    prefect_profile: options.PrefectProfile = None,
    device: options.Device = "auto",
    fps: options.Fps = None,
    programs: Annotated[
        Path | None, Option(metavar="FILE", help="Questions whose programs you know.")
    ] = None,
    start_from: Annotated[
        str | None, Option("--from", metavar="RUN", help="Begin with what this run has learned.")
    ] = None,
    config: options.Config = None,
    assignments: options.Set = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Learn programs. With no budget, stop when validation stops improving."""
    with showing_progress() as progress:
        learned = progsmith.learn(
            data,
            valid=valid,
            run=run,
            language=language,
            strategy=strategy,
            seed=seed,
            rounds=rounds,
            time=time,
            workers=workers,
            cluster=cluster,
            prefect_profile=prefect_profile,
            device=device,
            fps=fps,
            programs=programs,
            start_from=start_from,
            config=config,
            settings=parse_assignments(assignments or []),
            store=store,
            progress=progress,
        )
    print_result(learned.show(limit=3), as_json)


def resume(
    run: options.RunName,
    rounds: options.Rounds = None,
    time: options.Time = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    prefect_profile: options.PrefectProfile = None,
    device: options.Device = "auto",
    data: Annotated[Path | None, Option(help="Where the data has moved to.")] = None,
    valid: Annotated[Path | None, Option(help="Where the validation data has moved to.")] = None,
    language: options.OwnLanguage = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Go on with a run from its last finished round."""
    with showing_progress() as progress:
        learned = progsmith.resume(
            run,
            rounds=rounds,
            time=time,
            workers=workers,
            cluster=cluster,
            prefect_profile=prefect_profile,
            device=device,
            data=data,
            valid=valid,
            language=language,
            store=store,
            progress=progress,
        )
    print_result(learned.show(limit=3), as_json)
