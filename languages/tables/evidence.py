"""Show what a program did on the data: each step's value, and the cells that it used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.data.databases.database import Field
from progsmith.languages.library import Step
from progsmith.languages.tables.algebra.expressions import (
    Among,
    Expression,
    Like,
    terms_of,
)
from progsmith.languages.tables.periods import SLASHED, Period
from progsmith.languages.tables.tables import Tables
from progsmith.languages.tables.values import Column, Names, Query, Role, Rows

MOST_CELLS = 50
_MOST_DESCRIBED = 8


def describe(value: Any, data: Tables) -> str | None:
    if isinstance(value, Rows):
        return _rows_in_words(value)
    if isinstance(value, Column):
        fields = (field for field in _fields_in(value.expressions) if field.column)
        return ", ".join(dict.fromkeys(data.name_of(*field[:2]) for field in fields))
    if isinstance(value, Role):
        return f"to {value.link.target}"
    if isinstance(value, Query | Names):
        if not data.is_whole:
            return "a query"
        rows = value.peek(_MOST_DESCRIBED + 1)
        texts = [" | ".join(map(_cell_in_words, row)) for row in rows[:_MOST_DESCRIBED]]
        return ", ".join([*texts, *["and more"] * (len(rows) > len(texts))]) or "nothing"
    return value.written if isinstance(value, Period) else None


def cells_used(steps: Sequence[Step], data: Tables) -> tuple[list[dict[str, Any]], int]:
    """Return the cells in order, and their number. Of many, the last steps' are kept."""
    used = defaultdict[Field, set[int]](set)
    kept: dict[tuple[str, int, int], dict[str, Any]] = {}
    for step in reversed(steps):
        for field, rows in _read_by(step, steps):
            column, names = data.column(field), [*data.tables[field.table].columns]
            for row in sorted(set(rows.tolist()) - used[field])[: MOST_CELLS - len(kept)]:
                text = column.texts[code] if (code := column.codes[row]) >= 0 else ""
                cell = {"row": row + 1, "column": data.name_of(*field[:2]), "text": text}
                kept[field.table, row, names.index(field.column)] = cell
            used[field].update(rows.tolist())
    return [kept[at] for at in sorted(kept)], sum(map(len, used.values()))


def totals_left_out(steps: Sequence[Step], data: Tables) -> list[str]:
    """Return the labels of the rows that were not counted, as they are totals or headers."""
    labels = []
    for table in (data.tables[name] for name in sorted({field.table for field in _fields(steps)})):
        for row in (
            np.flatnonzero(~table.records)[:_MOST_DESCRIBED] if table.records is not None else ()
        ):
            texts = (c.texts[c.codes[row]] for c in table.columns.values() if c.codes[row] >= 0)
            labels.append(next(texts, ""))
    return labels


def unsettled_dates(steps: Sequence[Step], data: Tables) -> str | None:
    """Say so if the answer rests on dates whose day and month could be swapped."""
    slashed = [found[0] for step in steps if (found := SLASHED.search(step.module.name))]
    for field in _fields(steps):
        if field.part == "dates" and data.column(field).has_ambiguous_dates:
            return (
                f"nothing says whether the dates of '{field.column}' have their day or month first"
            )
        if field.part == "dates" and slashed and data.column(field).day_first is None:
            return f"nothing says whether {slashed[0]} has its day or month first"
    return None


def _fields(steps: Sequence[Step]) -> Iterator[Field]:
    """Yield all that the steps have read."""
    for value in (step.value for step in steps):
        if isinstance(value, Column):
            yield from _fields_in(value.expressions)
        elif isinstance(value, Rows):
            yield from _fields_in(value.choice.scope.conditions)
        elif isinstance(value, Query):
            yield from _fields_in(key for key, _ in value.order)


def _fields_in(expressions: Iterable[Expression]) -> Iterator[Field]:
    for term in chain.from_iterable(map(terms_of, expressions)):
        leaf = term.field if isinstance(term, Among | Like) else getattr(term, "value", term)
        if isinstance(leaf, Field):
            yield leaf


def _read_by(step: Step, steps: Sequence[Step]) -> Iterator[tuple[Field, Integers]]:
    """A step reads its columns in the rows that it picked and compared with, or else was given."""
    values = [step.value, *(steps[at].value for at in step.arguments)]
    read = [e for value in values[1:] if isinstance(value, Column) for e in value.expressions]
    if isinstance(step.value, Names):
        read += step.value.key.fields
    sets = [value for value in values if isinstance(value, Rows)]
    if isinstance(picked := step.value, Rows):
        read += picked.choice.scope.conditions if not step.arguments else ()
        sets = [rows for rows in sets if rows is picked or not rows.overlaps(picked)]
    for field in (field._replace(part="") for field in _fields_in(read) if field.column):
        for rows in sets:
            if rows.frame and field.table in rows.frame.rows:
                yield field, rows.frame.rows[field.table][rows.flags]


def _rows_in_words(rows: Rows) -> str:
    """A file's rows are counted from 1, below the header."""
    tables = sorted(rows.choice.scope.tables)
    if rows.choice.is_of_groups:
        return "the groups that pass"
    if not tables:
        return "all rows"
    if not rows.catalog.is_whole:
        return f"rows of {' and '.join(tables)}"
    if tables[1:] or not rows.catalog.tables[tables[0]].is_ordered:
        return f"{rows.count:,} row{'s' * (rows.count != 1)} of {' and '.join(tables)}"
    first = ", ".join(str(row + 1) for row in np.flatnonzero(rows.flags)[:_MOST_DESCRIBED])
    more = f" and {rows.count - _MOST_DESCRIBED:,} more" * (rows.count > _MOST_DESCRIBED)
    return f"row{'s' * (rows.count > 1)} {first}{more}" if rows.count else "no rows"


def _cell_in_words(cell: Any) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return f"{cell:.10g}" if isinstance(cell, float) else "" if cell is None else str(cell)
