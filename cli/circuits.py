"""The command that solves one circuit at once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from progsmith.cli import options
from progsmith.cli.responding import respond
from progsmith.common.settings import parse_assignments


def synth(
    file: Annotated[Path, Argument(metavar="FILE", help="A SyGuS file.")],
    strategy: Annotated[str, Option(help="auto, exact or gradient.")] = "auto",
    time: Annotated[float, Option(metavar="SECONDS", help="This command's wall clock.")] = 60,
    seed: options.Seed = 0,
    brackets: Annotated[bool, Option("--brackets", help="Add SyGuS 2.1's outer brackets.")] = False,
    assignments: options.Set = None,
    store: options.UnusedStore = None,
    as_json: options.Json = False,
) -> None:
    """Solve one SyGuS file, with no server or store. Print the circuit, infeasible or fail."""
    settings = parse_assignments(assignments or [])
    respond(
        as_json,
        file=file,
        strategy=strategy,
        time=time,
        seed=seed,
        brackets=brackets,
        settings=settings,
    )
