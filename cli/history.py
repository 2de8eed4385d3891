"""The commands that look back at runs."""

from pathlib import Path
from typing import Annotated

from typer import Option

import progsmith
from progsmith.cli import options, output


def report(
    run: options.RunName,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Write a run's history as one HTML file that works offline."""
    output.print_result({"wrote": str(progsmith.report(run, out, store=store))}, as_json)
