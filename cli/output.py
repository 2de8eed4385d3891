"""Results on standard output, as text for people or as JSON and CSV for programs."""

import json
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from progsmith.cli.exits import say
from progsmith.common.printable import csv_line, printable

_SHARES = {"accuracy", "validation", "best_validation", "at_equal_rounds", "at_equal_time"}
_SHARES |= {"coverage", "its_coverage", "frames_seen", "confidence", "training", "surest_half"}
_SHARES |= {"people", "PReFIL", "paper", "validation_interval", "one_answer"}
_LABELS = {"training": "training (before search)", "validation": "validation (held out)"}
_LABELS |= {"validation_interval": "its 95% interval", "one_answer": "always giving one answer"}
_MOST_TOTALS = 40


def print_result(result: Mapping[str, Any], as_json: bool) -> None:
    """Print single values first, one to a line, and then each list of records."""
    if as_json:
        print_json(result)
        return
    listing = result.get("listing", [])
    result = {name: value for name, value in result.items() if name != "listing"}
    lists = {name: value for name, value in result.items() if _is_records(value)}
    fields = {_label(name): _show(name, v) for name, v in result.items() if name not in lists}
    _print_columns([[label, text] for label, text in fields.items() if text])
    for name, records in lists.items():
        say()
        if "question" in records[0]:
            for record in records:
                say(f"{_plain(record['question'])}\n  {_plain(record['program'])}")
        elif "outline" in records[0]:
            print_records([{k: v for k, v in row.items() if k != "program"} for row in records])
        elif name == "totals" and len(records) > _MOST_TOTALS:
            print_records(records[:_MOST_TOTALS])
            say(f"and {len(records) - _MOST_TOTALS:,} more rows, which --json shows")
        else:
            print_records(records)
    if listing:
        say("", *map(_plain, listing))


def print_records(records: Sequence[Mapping[str, Any]]) -> None:
    rows = [[_show(name, value) for name, value in record.items()] for record in records]
    _print_columns([list(map(_plain, records[0])), *rows])


def print_side_by_side(
    records: Sequence[Mapping[str, Any]], exact: Mapping[str, Mapping[str, Any]]
) -> None:
    """Print a column for each record, and below it the `exact` values. Blank rows are left out."""
    rows = [[_label(name), *(_show(name, r[name]) for r in records)] for name in records[0]]
    rows += [list(map(_plain, [name, *row.values()])) for name, row in exact.items()]
    _print_columns([row for row in rows if any(row[1:])])


def print_indented(heading: str, values: Mapping[str, Any]) -> None:
    say(_plain(heading))
    _print_columns([["", _plain(name), _plain(value)] for name, value in values.items()])


def print_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print values exactly, with no rounding."""
    _print_columns([[_plain("NULL" if v is None else v) for v in row] for row in [names, *rows]])


def print_csv(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    for row in [names, *rows]:
        say(csv_line(row))


def print_json(value: Any) -> None:
    say(json.dumps(_json_safe(value), indent=2, default=str))


def _json_safe(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _json_safe(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_json_safe(inner) for inner in value]
    if isinstance(value, Decimal | float):
        return float(value) if math.isfinite(value) else None
    return value


def _print_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)


def _label(name: str) -> str:
    return _LABELS.get(name, _plain(name).replace("_", " "))


def _show(name: str, value: Any) -> str:
    if isinstance(value, float):
        plain = ".4g" if abs(value) < 1e4 else ".0f"
        return format(value, ".1%" if name in _SHARES else plain)
    if isinstance(value, Mapping):
        return "; ".join(f"{_plain(key)}: {_show(key, inner)}" for key, inner in value.items())
    if isinstance(value, list):
        return ", ".join(_show(name, inner) for inner in value)
    return "" if value is None else _plain(value)


def _plain(value: Any) -> str:
    return printable(str(value))
