"""The commands that make data, runs and circuits."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import progsmith
from progsmith.cli import options, output
from progsmith.cli.options import MACHINES, SETTINGS, for_python, taking
from progsmith.cli.output import Result
from progsmith.cli.progress import showing_progress
from progsmith.common.errors import InputError
from progsmith.common.files import write_csv
from progsmith.common.printable import csv_line


@taking("assignments")
def demo(
    language: Annotated[
        str | None, Argument(help="A language to learn from sample data, or your FILE.py.")
    ] = None,
    size: options.Size = None,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Ask and teach about a small database. Or make sample data, learn, and show the result."""
    if language is not None:
        output.print_result(_train(progsmith.demo, for_python(locals()), shown=6), as_json)
    elif size is not None or flags["assignments"]:
        raise InputError("--size and --set are for learning. Name a language, such as scenes.")
    else:
        from progsmith.cli.tour import tour

        tour(as_json)


def generate(
    language: Annotated[str, Argument(help="Such as scenes, or your own FILE.py.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    size: options.Size = None,
    seed: options.Seed = 0,
) -> Result:
    """Write sample data."""
    return progsmith.generate(language, out, size=size, seed=seed)


@taking("fps", *SETTINGS)
def check(
    data: Annotated[str, Argument(metavar="DATA", help="A data folder, or tables or a database.")],
    language: options.Language = None,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Say what was read, and any problem. Learn nothing."""
    found = progsmith.check(**for_python(locals()))
    if not as_json:
        found["warnings"] = [{"warning": warning} for warning in found["warnings"]]
    output.print_result(found, as_json)


def table(
    picture: Annotated[Path, Argument(metavar="PICTURE", help="A chart, as a PNG or a JPEG.")],
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="By default, it is printed.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Read a chart's data: a row for each bar, slice or point."""
    if out and (out.suffix.lower() != ".csv" or out.resolve() == picture.resolve()):
        raise InputError(f"{out}: the data is written to a new file whose name ends in .csv")
    content = progsmith.read_table(picture)
    names, rows = content.column_names, content.to_pylist()
    if out:
        write_csv(out, names, rows)
    if out or as_json:
        output.print_result({"wrote": str(out), "rows": len(rows)} if out else rows, as_json)
    else:
        output.say(*map(csv_line, [names, *(row.values() for row in rows)]))


@taking("valid", "strategy", "rounds", "time", *MACHINES, "fps", *SETTINGS)
def learn(
    data: options.Data,
    run: Annotated[str | None, Option(metavar="NAME", help="A name for the new run.")] = None,
    language: options.Language = None,
    seed: options.Seed = 0,
    programs: Annotated[
        Path | None, Option(metavar="FILE", help="Questions whose programs you know.")
    ] = None,
    start_from: Annotated[
        str | None, Option("--from", metavar="RUN", help="Begin with what this run has learned.")
    ] = None,
    **flags: Any,
) -> Result:
    """Learn programs. With no budget, stop when validation stops improving."""
    return _train(progsmith.learn, for_python(locals()))


@taking("rounds", "time", *MACHINES, "language")
def resume(
    run: options.RunName,
    data: Annotated[Path | None, Option(help="Where the data has moved to.")] = None,
    valid: Annotated[Path | None, Option(help="Where the validation data has moved to.")] = None,
    **flags: Any,
) -> Result:
    """Go on with a run from its last finished round."""
    return _train(progsmith.resume, flags | {"run": run, "data": data, "valid": valid})


@taking("assignments")
def synth(
    file: Annotated[Path, Argument(metavar="FILE", help="A SyGuS file.")],
    strategy: Annotated[str, Option(help="auto, exact or gradient.")] = "auto",
    time: Annotated[float, Option(metavar="SECONDS", help="This command's wall clock.")] = 60,
    seed: options.Seed = 0,
    brackets: Annotated[bool, Option("--brackets", help="Add SyGuS 2.1's outer brackets.")] = False,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Solve one SyGuS file, with no server or store. Print the circuit, infeasible or fail."""
    output.print_verdict(progsmith.synth(**for_python(locals())), as_json)


@taking("valid", "language", "strategy", *MACHINES, *SETTINGS)
def serve(
    data: Annotated[
        Path | None,
        Argument(metavar="[DATA]", help="For a scheduled run that is new; or a review."),
    ] = None,
    run: Annotated[str | None, Option(metavar="NAME", help="The run to schedule.")] = None,
    cron: Annotated[str | None, Option(help="When, in local time, such as '0 2 * * *'.")] = None,
    interval: Annotated[float | None, Option(metavar="SECONDS", help="How often.")] = None,
    time: Annotated[
        float | None,
        Option(metavar="SECONDS", help="For each turn. By default 90% of --interval, or 3600."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="What a review writes.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same result.")] = None,
    port: Annotated[int, Option(help="For the server, on 127.0.0.1. With 0, any free one.")] = 4200,
    **flags: Any,
) -> None:
    """Start and watch runs in the Prefect UI, and go on with one on a schedule."""
    progsmith.serve(**for_python(locals()), ready=_announce)


def _announce(address: str) -> None:
    output.say(address)
    print("Serving. Start a run under Deployments there. Ctrl-C stops.", file=sys.stderr)


def _train(learn: Callable[..., Any], arguments: Mapping[str, Any], shown: int = 3) -> Result:
    with showing_progress() as progress:
        run: progsmith.Run = learn(**arguments, progress=progress)
    return run.show(limit=shown)
