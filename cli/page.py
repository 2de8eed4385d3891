"""The commands of the page, and of its reviews."""

import sys
import tempfile
from html import escape
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, launch

import progsmith
from progsmith.cli import options, output


def open(
    data: Annotated[str, Argument(metavar="FILE", help="Tables, a folder of them, or a database.")],
    run: Annotated[
        str | None, Option(help="By default, the last that learned its lessons, or the built-in.")
    ] = None,
    port: Annotated[int, Option(help="On 127.0.0.1. With 0, any free one.")] = 0,
) -> None:
    """Ask, check and teach in a local page, and keep answers for a review."""
    with tempfile.TemporaryDirectory() as private:

        def announce(address: str) -> None:
            output.say(address)
            print("Open that address. Ctrl-C stops.", file=sys.stderr)
            if sys.stdin.isatty() and sys.stderr.isatty():
                # Other users can read a command line, so the token goes by way of a file.
                (door := Path(private, "open.html")).write_text(
                    f'<meta http-equiv="refresh" content="0; url={escape(address)}">'
                )
                launch(door.as_uri())

        progsmith.open_page(data, run=run, port=port, ready=announce)


def review(
    file: Annotated[Path, Argument(metavar="FILE.review.toml", help="The answers that were kept.")],
    out: Annotated[Path, Option(metavar="FILE", help="An .xlsx workbook, or an .html page.")],
    input: Annotated[
        str | None, Option(metavar="FILE", help="New data. By default, the review's own.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Run a review's programs, with no model and no search, and write their answers."""
    done = progsmith.review(file, out, input=input)
    output.print_result(done if as_json else done | {"items": len(done["items"])}, as_json)
