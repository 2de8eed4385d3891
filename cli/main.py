"""The `progsmith` command, and its exit statuses."""

import functools
import io
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from progsmith.cli import circuits, history, learning, reading
from progsmith.common.errors import InputError, ProgsmithError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _before_any_command(store: Annotated[Path | None, typer.Option(hidden=True)] = None) -> None:
    """Learn small, readable programs from examples that carry answers but no programs."""
    if store is not None:
        os.environ["PROGSMITH_STORE"] = str(store)


def _with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except KeyboardInterrupt as interruption:
            _exit(130, f"Interrupted. {interruption}".strip())
        except BrokenPipeError:
            raise  # Typer ends quietly when a pager or `head` has had enough.
        except (ProgsmithError, OSError) as error:
            _exit(2 if isinstance(error, InputError) else 1, f"Error: {error}")

    return run


def _exit(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    raise typer.Exit(status)


for _command in (
    learning.demo,
    learning.generate,
    learning.check,
    learning.learn,
    learning.resume,
    reading.runs,
    reading.show,
    reading.ask,
    reading.predict,
    reading.evaluate,
    reading.export,
    reading.sql,
    circuits.synth,
    history.report,
):
    app.command()(_with_exit_status(_command))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("progsmith").addHandler(warnings)
    app(prog_name="progsmith")
