"""Show what a program did on a table: each step's value, and the cells that it used."""

import heapq
import json
import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import Step
from progsmith.languages.tables.table import Rows, Table

MOST_CELLS = 50
_MOST_DESCRIBED = 8


def name_and_choice(step: Step) -> tuple[str, list[Any]]:
    """Return "where" and ["Town", "Oslo"] for where["Town", "Oslo"]."""
    name, bracket, rest = step.module.name.partition("[")
    try:
        return name, json.loads(bracket + rest)
    except ValueError:  # It has no choice, or one of `each=`.
        return name, []


def describe(value: Any, kind: str, table: Table) -> str | None:
    """Rows are counted from 1, below the header."""
    value = unwrapped(value)
    if kind == "Rows":
        rows = table.positions(value)
        listed = _listed([str(row + 1) for row in rows[:_MOST_DESCRIBED]], len(rows))
        return f"row{'s' * (len(rows) > 1)} {listed}" if value else "no rows"
    if kind == "Cells":
        return _listed(heapq.nsmallest(_MOST_DESCRIBED, map(str, value)), len(value)) or "no cells"
    return str(value.name) if kind in ("Column", "Measure") else None


def cells_used(steps: Sequence[Step], table: Table) -> tuple[list[dict[str, Any]], int]:
    """Return the cells in order, and their number. Of many, the last steps' are kept."""
    used, kept = dict[str, int](), dict[tuple[int, int], dict[str, Any]]()
    for step in reversed(steps):
        rows = _rows_of(step, steps)
        for name in _columns_of(step, steps, table):
            new = table.positions(Rows(rows & ~used.get(name, 0)))[: MOST_CELLS - len(kept)]
            used[name], place = used.get(name, 0) | rows, [*table.columns].index(name)
            for row, text in zip(new.tolist(), table.columns[name].cells(new), strict=True):
                kept[row, place] = {"row": row + 1, "column": name, "text": text}
    return [kept[at] for at in sorted(kept)], sum(rows.bit_count() for rows in used.values())


def _rows_of(step: Step, steps: Sequence[Step]) -> int:
    """Return the rows that a step picked and those it compared them with, or else all it read."""
    picked = step.value if step.module.gives == "Rows" else 0
    given = (steps[at].value for at in step.arguments if steps[at].module.gives == "Rows")
    return int(reduce(operator.or_, (rows for rows in given if not rows & picked), picked))


def _columns_of(step: Step, steps: Sequence[Step], table: Table) -> Iterator[str]:
    name, choice = name_and_choice(step)
    if name in ("where", "containing"):
        yield choice[0]
    elif name in ("header_of_largest", "header_of_smallest"):
        yield from table.series
    for argument in map(steps.__getitem__, step.arguments):
        if argument.module.gives in ("Column", "Measure"):
            yield from (part for part in name_and_choice(argument)[1] if part in table.columns)
            yield from _columns_of(argument, steps, table)


def _listed(first: Sequence[str], count: int) -> str:
    return ", ".join(first) + (f" and {count - len(first):,} more" if count > len(first) else "")
