"""The commands that look back at runs, and that keep a store small."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, confirm

import progsmith
from progsmith.cli import options, output
from progsmith.cli.options import SETTINGS, taking
from progsmith.cli.output import Result
from progsmith.common.printable import csv_line
from progsmith.jobs.registry import open_store

_SomeRuns = Annotated[list[str] | None, Argument(metavar="[RUN]...", help="By default, all.")]


def runs() -> Result:
    """List the runs."""
    return progsmith.runs()


def sql(
    query: Annotated[str, Argument(help="DuckDB SQL, in quotes. SHOW TABLES lists the views.")],
    format: Annotated[Literal["table", "csv", "json"], Option(case_sensitive=False)] = "table",
    as_json: options.Json = False,
) -> None:
    """Query the store, even while a run is learning."""
    from progsmith.store.views import user_query

    names, rows = user_query(open_store(None), query)
    if as_json or format == "json":
        output.print_result([dict(zip(names, row, strict=True)) for row in rows], as_json=True)
    elif format == "csv":
        output.say(*map(csv_line, [names, *rows]))
    else:
        output.print_columns([names, *rows])


@taking("fps", *SETTINGS)
def report(
    run: options.RunName,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="For poses: report on these recordings.")
    ] = None,
    **flags: Any,
) -> Result:
    """Write a run's history as one HTML file that works offline."""
    return progsmith.report(run, out, data=data, settings=options.settings_in(flags))


def compare(
    runs: Annotated[list[str], Argument(metavar="RUN RUN...", help="Two or more runs.")],
    limit: Annotated[int, Option(help="Differing programs to show.")] = 5,
    as_json: options.Json = False,
) -> None:
    """Set runs side by side: their progress, and the settings and programs that differ."""
    result = progsmith.compare(*runs, limit=limit)
    if as_json:
        output.print_result(result, as_json)
    else:
        output.print_comparison(result)


def snapshot(
    out: Annotated[Path, Option(metavar="FILE.duckdb", help="The new file to write.")],
    runs: _SomeRuns = None,
) -> Result:
    """Copy the SQL views into one file that any DuckDB client opens."""
    return progsmith.snapshot(out, *runs or [])


def compact(runs: _SomeRuns = None) -> Result:
    """Merge each run's many small files into a few. No row is lost."""
    return progsmith.compact(*runs or [])


def delete(
    run: options.RunName,
    yes: Annotated[bool, Option("--yes", "-y", help="On a terminal, do not ask first.")] = False,
) -> Result:
    """Remove a run for good. Its data is not touched."""
    name = open_store(None).find(run).name
    if not yes and sys.stdin.isatty() and sys.stderr.isatty():
        confirm(f"Delete run {name!r} and all its history?", abort=True, err=True)
    return progsmith.delete(name)
