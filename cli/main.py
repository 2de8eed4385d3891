"""The list of commands."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from progsmith.cli import advising, circuits, history, learning, reading, serving
from progsmith.cli.exits import with_exit_status
from progsmith.flows import connection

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


for _command in (
    learning.demo,
    learning.generate,
    learning.check,
    learning.learn,
    learning.resume,
    reading.runs,
    reading.show,
    reading.ask,
    advising.pin,
    advising.reject,
    reading.predict,
    reading.evaluate,
    reading.export,
    reading.sql,
    circuits.synth,
    serving.serve,
    history.report,
    history.compare,
    history.snapshot,
    history.compact,
    history.delete,
):
    app.command()(with_exit_status(_command))


def main() -> None:
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("progsmith").addHandler(warnings)
    logging.getLogger("progsmith").propagate = False  # Prefect's handler would print them again.
    connection.own_process()
    app(prog_name="progsmith")
