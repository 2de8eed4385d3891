"""The commands that show, ask, correct and apply a run."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import progsmith
from progsmith.cli import options
from progsmith.cli.conversation import Conversation
from progsmith.cli.options import SETTINGS, taking
from progsmith.cli.output import Result
from progsmith.common.addresses import is_url
from progsmith.data.databases.places import DATABASE_SUFFIXES, PICTURE_SUFFIXES
from progsmith.data.tables.formats import SUFFIXES
from progsmith.jobs.registry import open_store
from progsmith.store.runs import PRETRAINED

_FOR_POSES = "fps", "threshold", "min_bout"
_FOR_NEW_DATA = "min_confidence", "rules", *_FOR_POSES, *SETTINGS, "device", "language"


def _load(name: str, flags: Mapping[str, Any]) -> "progsmith.Run":
    """Open a command's run, with the row, the problem and the settings that its flags choose."""
    run = progsmith.load(name, device=flags.get("device", "auto"), language=flags["language"])
    run = run.row(flags.get("rules")).problem(flags.get("problem"))
    return run.using(settings) if (settings := options.settings_in(flags)) else run


@taking("rules", "problem", "language")
def show(
    run: options.RunName,
    limit: Annotated[int, Option(help="Programs to show.")] = 10,
    laws: Annotated[bool, Option("--laws", help="List a question run's laws and bans.")] = False,
    **flags: Any,
) -> Result:
    """Show where a run stands, and some of its programs."""
    return _load(run, flags).show(limit, laws=laws)


@taking("min_confidence", "device", "language")
def ask(
    run: Annotated[
        str,
        Argument(
            metavar="FILE|RUN",
            help="Tables, a database or a chart, for the built-in run; or a run.",
        ),
    ],
    question: Annotated[
        str | None, Argument(help="The question, in quotes. With none, a prompt opens.")
    ] = None,
    input: Annotated[
        str | None,
        Option(metavar="FILE", help="What it is about. Tables may be a folder or a URL."),
    ] = None,
    name: Annotated[
        str | None, Option(help="Which input, if FILE has several. By default, the first.")
    ] = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE.png", help="Save the chart with each step marked.")
    ] = None,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Answer a question, and say how it was read. With no question, a prompt opens."""
    if _names_data(run, input):
        run, input = PRETRAINED, run
    conversation = Conversation(_load(run, flags), input, name, picture, as_json)
    if question is None:
        conversation.hold()
    else:
        conversation.ask(question, with_steps=True)


def _names_data(name: str, input: str | None) -> bool:
    """A run's name wins over a file's. `Path.exists` would fail on a name that is too long."""
    if name in (PRETRAINED, *(stored.name for stored in open_store(None).runs())):
        return False
    endings = *SUFFIXES, *DATABASE_SUFFIXES, *PICTURE_SUFFIXES
    looks_like_data = is_url(name) or name.lower().endswith(endings)
    return input is None and (looks_like_data or os.path.exists(name))  # noqa: PTH110


@taking("language")
def pin(
    run: options.RunName,
    question: options.Question,
    program: options.Program = None,
    forget: Annotated[bool, Option("--forget", help="Take back its pin and rejections.")] = False,
    **flags: Any,
) -> Result:
    """Fix a question's program. The run learns from it when it is resumed."""
    learned = _load(run, flags)
    return learned.forget(question) if forget else learned.pin(question, program)


@taking("language")
def reject(
    run: options.RunName, question: options.Question, program: options.Program = None, **flags: Any
) -> Result:
    """Rule out a program for a question."""
    return _load(run, flags).reject(question, program)


@taking(*_FOR_NEW_DATA)
def predict(
    run: options.RunName,
    data: options.Data,
    out: Annotated[
        Path, Option(metavar="FILE", help="JSON Lines or .csv; for poses, also .parquet.")
    ],
    **flags: Any,
) -> Result:
    """Write a prediction and its program for each example. DATA needs no answers."""
    written = _load(run, flags).write_predictions(data, out)
    if written["unanswered"]:
        count = f"{written['unanswered']} of {written['examples']}"
        print(f"{count} could not be answered; see 'reason'.", file=sys.stderr)
    return written


@taking(*_FOR_NEW_DATA)
def evaluate(run: options.RunName, data: options.Data, **flags: Any) -> Result:
    """Score a run on labelled data."""
    return _load(run, flags).evaluate(data)


@taking("rules", "problem", "language")
def export(
    run: options.RunName,
    out: Annotated[Path, Option(metavar="PATH", help="The file to write.")],
    **flags: Any,
) -> Result:
    """Write what was learned as Python, as JSON for questions, or as .sl or .v for circuits."""
    return _load(run, flags).export(out)
