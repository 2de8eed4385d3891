"""The commands that read a store."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import progsmith
from progsmith.cli import options, output
from progsmith.cli.exits import say
from progsmith.cli.prompt import answer_each_line
from progsmith.common.settings import gather, parse_assignments
from progsmith.jobs.registry import open_store


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def runs(store: options.Store = None, as_json: options.Json = False) -> None:
    """List the runs."""
    found = progsmith.runs(store)
    if as_json:
        output.print_json(found)
    elif found:
        output.print_records(found)
    else:
        say(f"No runs in {open_store(store).root}. Try: progsmith demo")


def show(
    run: options.RunName,
    limit: Annotated[int, Option(help="Programs to show.")] = 10,
    laws: Annotated[bool, Option("--laws", help="List a question run's laws and bans.")] = False,
    rules: options.Rules = None,
    problem: options.Problem = None,
    language: options.OwnLanguage = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Show where a run stands, and some of its programs."""
    learned = progsmith.load(run, store=store, language=language).row(rules).problem(problem)
    output.print_result(learned.show(limit, laws=laws), as_json)


def ask(
    run: options.RunName,
    question: Annotated[
        str | None, Argument(help="The question, in quotes. With none, a prompt opens.")
    ] = None,
    input: Annotated[Path | None, Option(metavar="FILE", help="What it is about.")] = None,
    name: Annotated[
        str | None, Option(help="Which input, if FILE has several. By default, the first.")
    ] = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE.png", help="Save the chart with each step marked.")
    ] = None,
    min_confidence: options.MinConfidence = None,
    device: options.Device = "auto",
    language: options.OwnLanguage = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Answer a question, and show each step of its program."""
    learned = progsmith.load(run, store=store, device=device, language=language)
    learned = learned.using(gather(None, None, {"min_confidence": min_confidence}))

    def answer(asked: str) -> None:
        _print_reply(learned.ask(asked, input, name=name, picture=picture), as_json)

    if question is None:
        learned._prepare_to_ask(input, name)
        answer_each_line(answer)
    else:
        answer(question)


def _print_reply(reply: dict[str, Any], as_json: bool) -> None:
    if not as_json and not reply.pop("sure"):
        reply["note"] = "I do not know. This is only a guess."
    if not as_json and reply.get("answer") == []:
        reply["answer"] = "(no items)"
    output.print_result(reply, as_json)
    if "answer" not in reply:
        print("To run this program, add --input FILE.", file=sys.stderr)


def predict(
    run: options.RunName,
    data: options.Data,
    out: Annotated[
        Path, Option(metavar="FILE", help="JSON Lines; for poses, also .csv or .parquet.")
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
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Write a prediction and its program for each example. DATA needs no answers."""
    learned = progsmith.load(run, store=store, device=device, language=language).row(rules)
    changes = _for_new_data(config, assignments, fps, threshold, min_bout, min_confidence)
    written = learned.using(changes).write_predictions(data, out)
    if written["unanswered"]:
        count = f"{written['unanswered']} of {written['examples']}"
        print(f"{count} could not be answered; see 'reason'.", file=sys.stderr)
    output.print_result(written, as_json)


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
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Score a run on labelled data."""
    learned = progsmith.load(run, store=store, device=device, language=language).row(rules)
    changes = _for_new_data(config, assignments, fps, threshold, min_bout, min_confidence)
    output.print_result(learned.using(changes).evaluate(data), as_json)


def _for_new_data(
    config: Path | None,
    assignments: list[str] | None,
    fps: float | None,
    threshold: float | None,
    min_bout: float | None,
    min_confidence: float | None,
) -> dict[str, Any]:
    flags = {"poses.fps": fps, "bouts.threshold": threshold, "bouts.min_length": min_bout}
    flags["min_confidence"] = min_confidence
    return gather(config, parse_assignments(assignments or []), flags)


def export(
    run: options.RunName,
    out: Annotated[Path, Option(metavar="PATH", help="The file to write.")],
    rules: options.Rules = None,
    problem: options.Problem = None,
    language: options.OwnLanguage = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Write what was learned as Python, as JSON for questions, or as .sl or .v for circuits."""
    learned = progsmith.load(run, store=store, language=language)
    written = learned.row(rules).problem(problem).export(out)
    output.print_result({"wrote": str(written)}, as_json)


def sql(
    query: Annotated[str, Argument(help="DuckDB SQL, in quotes. SHOW TABLES lists the views.")],
    format: Annotated[Format, Option(case_sensitive=False)] = Format.TABLE,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Query the store, even while a run is learning."""
    if as_json or format is Format.JSON:
        output.print_json(progsmith.sql(query, store=store))
        return
    from progsmith.store.views import user_query

    printer = output.print_csv if format is Format.CSV else output.print_table
    printer(*user_query(open_store(store), query))
