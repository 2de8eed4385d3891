"""Make a command of each public function in learning.py, page.py, runs.py and history.py."""

import functools
import logging
import os
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

from progsmith.cli import history, learning, options, output, page, runs
from progsmith.common.process import temporary_environment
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


def _add(command: Callable[..., Any]) -> None:
    """Give a command `--store` and, if it returns a result for us to print, `--json`."""
    returns_result = signature(command).return_annotation is not None

    @functools.wraps(command)
    def run(store: Path | None, **arguments: Any) -> None:
        chosen = {"PROGSMITH_STORE": str(store)} if store else {}
        with output.running_command(), temporary_environment(chosen):
            if returns_result:
                as_json = arguments.pop("as_json")
                output.print_result(command(**arguments), as_json)
            else:
                command(**arguments)

    app.command()(options.taking("store", *["as_json"] * returns_result)(run))


for _module in learning, page, runs, history:
    for _name, _member in vars(_module).items():
        if getattr(_member, "__module__", "") == _module.__name__ and not _name.startswith("_"):
            _add(_member)


def main() -> None:
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("progsmith").addHandler(warnings)
    logging.getLogger("progsmith").propagate = False  # Prefect's handler would print them again.
    connection.own_process()
    app(prog_name="progsmith")
