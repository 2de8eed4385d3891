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
from progsmith.cli.output import Result
from progsmith.common.addresses import is_url
from progsmith.data.databases.places import DATABASE_SUFFIXES, PICTURE_SUFFIXES
from progsmith.data.tables.formats import SUFFIXES
from progsmith.jobs.registry import open_store
from progsmith.store.runs import PRETRAINED


def _load(flags: Mapping[str, Any]) -> "progsmith.Run":
    """Open a command's run, with the row, the problem and the settings that its flags choose."""
    run = progsmith.load(
        flags["run"], device=flags.get("device", "auto"), language=flags["language"]
    )
    run = run.row(flags.get("rules")).problem(flags.get("problem"))
    return run.using(settings) if (settings := options.settings_in(flags)) else run


def show(
    run: options.RunName,
    limit: Annotated[int, Option(help="Programs to show.")] = 10,
    laws: Annotated[bool, Option("--laws", help="List a question run's laws and bans.")] = False,
    rules: options.Rules = None,
    problem: options.Problem = None,
    language: options.OwnLanguage = None,
) -> Result:
    """Show where a run stands, and some of its programs."""
    return _load(locals()).show(limit, laws=laws)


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
    min_confidence: options.MinConfidence = None,
    device: options.Device = "auto",
    language: options.OwnLanguage = None,
    as_json: options.Json = False,
) -> None:
    """Answer a question, and say how it was read. With no question, a prompt opens."""
    flags = dict(locals())
    if _names_data(run, input):
        flags["run"], input = PRETRAINED, run
    conversation = Conversation(_load(flags), input, name, picture, as_json)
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


def pin(
    run: options.RunName,
    question: options.Question,
    program: options.Program = None,
    forget: Annotated[bool, Option("--forget", help="Take back its pin and rejections.")] = False,
    language: options.OwnLanguage = None,
) -> Result:
    """Fix a question's program. The run learns from it when it is resumed."""
    learned = _load(locals())
    return learned.forget(question) if forget else learned.pin(question, program)


def reject(
    run: options.RunName,
    question: options.Question,
    program: options.Program = None,
    language: options.OwnLanguage = None,
) -> Result:
    """Rule out a program for a question."""
    return _load(locals()).reject(question, program)


def predict(
    run: options.RunName,
    data: options.Data,
    out: Annotated[
        Path, Option(metavar="FILE", help="JSON Lines or .csv; for poses, also .parquet.")
    ],
    min_confidence: options.MinConfidence = None,
    rules: options.Rules = None,
    fps: options.Fps = None,
    threshold: options.Threshold = None,
    min_bout: options.MinBout = None,
    config: options.Config = None,
    assignments: options.Set = None,
    device: options.Device = "auto",
    language: options.OwnLanguage = None,
) -> Result:
    """Write a prediction and its program for each example. DATA needs no answers."""
    written = _load(locals()).write_predictions(data, out)
    if written["unanswered"]:
        count = f"{written['unanswered']} of {written['examples']}"
        print(f"{count} could not be answered; see 'reason'.", file=sys.stderr)
    return written


def evaluate(
    run: options.RunName,
    data: options.Data,
    min_confidence: options.MinConfidence = None,
    rules: options.Rules = None,
    fps: options.Fps = None,
    threshold: options.Threshold = None,
    min_bout: options.MinBout = None,
    config: options.Config = None,
    assignments: options.Set = None,
    device: options.Device = "auto",
    language: options.OwnLanguage = None,
) -> Result:
    """Score a run on labelled data."""
    return _load(locals()).evaluate(data)


def export(
    run: options.RunName,
    out: Annotated[Path, Option(metavar="PATH", help="The file to write.")],
    rules: options.Rules = None,
    problem: options.Problem = None,
    language: options.OwnLanguage = None,
) -> Result:
    """Write what was learned as Python, as JSON for questions, or as .sl or .v for circuits."""
    return _load(locals()).export(out)
