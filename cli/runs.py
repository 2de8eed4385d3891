"""The commands that show, ask, correct and apply a run."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import progsmith
from progsmith.cli import options, output
from progsmith.cli.output import Result
from progsmith.common.activity import doing
from progsmith.common.errors import InputError
from progsmith.common.printable import printable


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
    run: options.RunName,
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
    """Answer a question, and show each step of its program."""
    learned = _load(locals())

    def answer(asked: str) -> None:
        reply = learned.ask(asked, input, name=name, picture=picture)
        if not as_json and not reply.pop("sure"):
            reply["note"] = "I do not know. This is only a guess."
        if not as_json and reply.get("answer") == []:
            reply["answer"] = "(no items)"
        output.print_result(reply, as_json)
        if "answer" not in reply:
            print("To run this program, add --input FILE.", file=sys.stderr)

    if question is None:
        learned._prepare_to_ask(input, name)
        _answer_each_line(answer)
    else:
        answer(question)


def _answer_each_line(answer: Callable[[str], None]) -> None:
    """Return at the end of the input. A person may try again after a question that is refused."""
    is_person = sys.stdin.isatty()
    if is_person:
        print("Type a question. An empty line ends.", file=sys.stderr)
    while True:
        print("> " if is_person else "", end="", file=sys.stderr, flush=True)
        with doing(None):
            line = sys.stdin.readline()
        if not line or (is_person and line.isspace()):
            return
        if line.isspace():
            continue
        try:
            with doing("answering"):
                answer(line.strip())
        except InputError as error:
            if not is_person:
                raise
            print(printable(f"Error: {error}"), file=sys.stderr)
        output.say()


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
