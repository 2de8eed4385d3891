"""The commands that look back at runs, and that keep a store small."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

import progsmith
from progsmith.cli import options, output
from progsmith.cli.exits import say
from progsmith.common.settings import gather, parse_assignments
from progsmith.jobs.registry import open_store

_SomeRuns = Annotated[list[str] | None, Argument(metavar="[RUN]...", help="By default, all.")]


def report(
    run: options.RunName,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="For poses: report on these recordings.")
    ] = None,
    fps: options.Fps = None,
    config: options.Config = None,
    assignments: options.Set = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Write a run's history as one HTML file that works offline."""
    settings = gather(config, parse_assignments(assignments or []), {"poses.fps": fps})
    written = progsmith.report(run, out, data=data, settings=settings, store=store)
    output.print_result({"wrote": str(written)}, as_json)


def compare(
    runs: Annotated[list[str], Argument(metavar="RUN RUN...", help="Two or more runs.")],
    limit: Annotated[int, Option(help="Differing programs to show.")] = 5,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Set runs side by side: their progress, and the settings and programs that differ."""
    result = progsmith.compare(*runs, limit=limit, store=store)
    if as_json:
        output.print_json(result)
        return
    output.print_side_by_side(result["runs"], result["settings"])
    if result["solved_by_all"]:
        say(f"\nOf {result['solved_by_all']} solved by all, {result['same_program']} are alike.")
    for row in result["different"]:
        say()
        output.print_indented(row["subject"], row["programs"])


def snapshot(
    out: Annotated[Path, Option(metavar="FILE.duckdb", help="The new file to write.")],
    runs: _SomeRuns = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Copy the SQL views into one file that any DuckDB client opens."""
    written = progsmith.snapshot(out, *runs or [], store=store)
    output.print_result({"wrote": str(written)}, as_json)


def compact(
    runs: _SomeRuns = None, store: options.Store = None, as_json: options.Json = False
) -> None:
    """Merge each run's many small files into a few. No row is lost."""
    results = progsmith.compact(*runs or [], store=store)
    if as_json:
        output.print_json(results)
    elif results:
        output.print_records(results)
    else:
        say(f"No runs in {open_store(store).root}.")


def delete(
    run: options.RunName,
    yes: Annotated[bool, Option("--yes", "-y", help="On a terminal, do not ask first.")] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Remove a run for good. Its data is not touched."""
    name = open_store(store).run(run).name
    if not yes and sys.stdin.isatty() and sys.stderr.isatty():
        confirm(f"Delete run {name!r} and all its history?", abort=True, err=True)
    output.print_result(progsmith.delete(name, store=store), as_json)
