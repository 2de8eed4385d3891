"""What a command prints, as text for people or as JSON for programs, and its exit status."""

import contextlib
import json
import math
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from progsmith.common import activity
from progsmith.common.addresses import without_password
from progsmith.common.errors import InputError, ProgsmithError
from progsmith.common.printable import printable

if TYPE_CHECKING:
    from progsmith.jobs.reply import Reply

Result = Mapping[str, Any] | list[dict[str, Any]] | Path
"""Named values, a record for each of some runs, or the path that was written."""

_RESULTS: ContextVar[TextIO] = ContextVar("results")
_SHARES = {"accuracy", "validation", "best_validation", "at_equal_rounds", "at_equal_time"}
_SHARES |= {"coverage", "its_coverage", "frames_seen", "confidence", "training", "surest_half"}
_SHARES |= {"people", "PReFIL", "paper", "validation_interval", "one_answer"}
_LABELS = {"training": "training (before search)", "validation": "validation (held out)"}
_LABELS |= {"validation_interval": "its 95% interval", "one_answer": "always giving one answer"}
_MOST_TOTALS = 40
_GIST, _GIST_WIDTH, _FEW_CELLS = 3, 90, 8


@contextlib.contextmanager
def running_command() -> Iterator[None]:
    """End a fault with one line and an exit status, and keep standard output for `say`."""
    _RESULTS.set(sys.stdout)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt as interruption:
        _exit(130, f"Interrupted. {interruption}".strip())
    except BrokenPipeError:
        raise  # Typer ends quietly when a pager or `head` has had enough.
    except (ProgsmithError, OSError) as error:
        _exit(2 if isinstance(error, InputError) else 1, f"Error: {without_password(str(error))}")


def say(*lines: str) -> None:
    """Print part of the result. Any other print, as by a user's module, goes to standard error."""
    activity.said_something()
    print(*lines, sep="\n", file=_RESULTS.get(sys.stdout), flush=True)


def print_result(result: Result, as_json: bool) -> None:
    result = {"wrote": str(result)} if isinstance(result, Path) else result
    if as_json:
        say(json.dumps(_json_safe(result), indent=2, default=str))
    elif isinstance(result, Mapping):
        _print_values(result)
    elif result:
        _print_records(result)
    else:
        from progsmith.jobs.registry import open_store

        say(f"No runs in {open_store(None).root}. Try: progsmith demo")


def print_reply(reply: "Reply", with_steps: bool) -> None:
    """A reply that has a reading leads with any doubt, and then with that reading."""
    fields = dict(reply)
    if not fields.pop("sure") and "reading" not in reply:
        fields["note"] = "I do not know. This is only a guess."
    if fields.get("answer") == []:
        fields["answer"] = "(no items)"
    if "reading" not in reply:
        _print_values(fields)
        return
    lead = (
        [reply.caution, f"My best guess: {reply['reading']}"]
        if reply.caution
        else [reply["reading"]]
    )
    say(*map(printable, [*lead, *reply.get("notes", ())]), "")
    if reply.rows[1:] or reply.columns[1:]:
        print_columns([reply.columns, *reply.rows])
        say()
        del fields["answer"]
    names = ["answer", "confidence", "sql", "no_sql", "left_out", "program", "others"]
    names += ["steps", *["cells"] * (len(reply.get("cells", ())) <= _FEW_CELLS)] * with_steps
    _print_values({name: fields[name] for name in names if name in fields})


def print_verdict(result: Mapping[str, Any], as_json: bool = False) -> None:
    """Print the response to a SyGuS file."""
    if as_json:
        print_result(result, as_json)
    else:
        say(result["response"])
    if result["verdict"] == "fail":
        _exit(1, f"No verdict: {result['reason']}.")


def print_comparison(result: Mapping[str, Any]) -> None:
    """Print a column for each run, without blank rows, and then the programs that differ."""
    runs = result["runs"]
    rows = [[_label(name), *(_show(name, run[name]) for run in runs)] for name in runs[0]]
    rows += [[name, *by_run.values()] for name, by_run in result["settings"].items()]
    print_columns([row for row in rows if any(map(str, row[1:]))])
    if result["solved_by_all"]:
        say(f"\nOf {result['solved_by_all']} solved by all, {result['same_program']} are alike.")
    for row in result["different"]:
        say("", printable(row["subject"]))
        print_columns([["", run, program] for run, program in row["programs"].items()])


def print_columns(rows: Sequence[Sequence[Any]]) -> None:
    """Print values exactly, with no rounding."""
    texts = [["NULL" if value is None else printable(str(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    if texts:
        say(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in texts))


def _print_values(result: Mapping[str, Any]) -> None:
    """Print single values first, one to a line, and then each list of records."""
    values = dict(result)
    listing = values.pop("listing", [])
    if _is_rows(values.get("answer")):
        print_columns(values.pop("answer"))
        say()
    lists = {name: value for name, value in values.items() if _is_records(value)}
    fields = {_label(name): _show(name, v) for name, v in values.items() if name not in lists}
    print_columns([[label, text] for label, text in fields.items() if text])
    for name, records in lists.items():
        say()
        if name == "others":
            say("other readings")
            for number, record in enumerate(records, 2):
                lines = f"{number}  {record['reading']}", f"     {_gist(record['answer'])}"
                say(*map(printable, lines))
        elif "question" in records[0]:
            for record in records:
                say(printable(record["question"]), printable(f"  {record['program']}"))
        elif "outline" in records[0]:
            _print_records([{k: v for k, v in row.items() if k != "program"} for row in records])
        elif name == "totals" and len(records) > _MOST_TOTALS:
            _print_records(records[:_MOST_TOTALS])
            say(f"and {len(records) - _MOST_TOTALS:,} more rows, which --json shows")
        else:
            _print_records(records)
    if listing:
        say("", *map(printable, listing))


def _print_records(records: Sequence[Mapping[str, Any]]) -> None:
    rows = [[_show(name, value) for name, value in record.items()] for record in records]
    print_columns([list(records[0]), *rows])


def _gist(answer: Any) -> str:
    if answer is None:
        return "(not run)"
    rows = answer if isinstance(answer, list) else [answer]
    text = "; ".join(_show("answer", row) for row in rows[:_GIST]) or "nothing"
    return textwrap.shorten(text, _GIST_WIDTH) + f" ({len(rows):,} rows)" * (len(rows) > _GIST)


def _json_safe(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _json_safe(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_json_safe(inner) for inner in value]
    if isinstance(value, Decimal | float):
        return float(value) if math.isfinite(value) else None
    return value


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " "))


def _show(name: str, value: Any) -> str:
    if name == "answer" and not isinstance(value, list):
        return "" if value is None else str(value)  # A total is not rounded.
    if isinstance(value, float):
        plain = ".4g" if abs(value) < 1e4 else ".0f"
        return format(value, ".1%" if name in _SHARES else plain)
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_show(key, inner)}" for key, inner in value.items())
    if isinstance(value, list):
        return ", ".join(_show(name, inner) for inner in value) or "nothing" * (name == "answer")
    return "" if value is None else str(value)


def _exit(status: int, message: str) -> NoReturn:
    print(printable(message, keep="\n\t"), file=sys.stderr)
    sys.exit(status)
