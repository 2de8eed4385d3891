"""Notice a period that the data covers only in part, whose total would look too small."""

import datetime
import weakref
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.data.databases.database import Field
from progsmith.data.dates import EPOCH
from progsmith.languages.library import Step
from progsmith.languages.module import read_choice
from progsmith.languages.tables.algebra.expressions import Statistic, call
from progsmith.languages.tables.periods import SLASHED, span_of
from progsmith.languages.tables.tables import Tables
from progsmith.languages.tables.values import Aggregate, Query

_FEWEST_DATES, _USUAL = 6, 0.99
_GROUPS = ("years", "quarters", "months")


class Extent(NamedTuple):
    """That of a column of dates, in days since 1970 began."""

    first: int
    last: int
    gap: float
    """A stretch with no date that is no longer than this is usual there."""


_extents = weakref.WeakKeyDictionary[object, dict[Field, Extent | None]]()


def partial_periods(steps: Sequence[Step], data: Tables) -> list[str]:
    """Return a sentence for each period that is named, or is among the answer's groups."""
    notes, answer = list[str](), steps[-1].value
    is_short = isinstance(answer, Query) and answer.most_rows < 1000
    shown = {str(cell) for row in answer.rows for cell in row} if is_short else None
    for step in steps:
        leaf, bracket, detail = step.module.name.partition("[")
        if leaf not in ("during", *_GROUPS) or not bracket:
            continue
        choice = read_choice(bracket + detail)
        field = data.field(choice[0] if leaf == "during" else choice, "dates")
        if extent := _extent(field, data):
            ends = [period_of(day, leaf) for day in extent[:2]] if leaf != "during" else []
            periods = [p for p in ends if shown is None or {p, f"{p}.0"} & shown]
            for period in periods if ends else [choice[1]]:
                notes += _shortfalls(period, extent)
    return [*dict.fromkeys(notes)]


def period_of(day: float, leaf: str) -> str:
    """Write the year, quarter or month of a day, as programs and answers do."""
    date = _date(day)
    ending = {"years": "", "quarters": f"-Q{(date.month + 2) // 3}", "months": f"-{date.month:02}"}
    return f"{date.year}{ending[leaf]}"


def _shortfalls(period: str, extent: Extent) -> Iterator[str]:
    if SLASHED.fullmatch(period) or (span := span_of(period)).of or span.end - span.start <= 1:
        return
    begins, ends = (f"{_date(day):%Y-%m-%d}" for day in extent[:2])
    if span.start > extent.last or span.end <= extent.first:
        yield f"The data has nothing for {period}: it runs from {begins} to {ends}."
        return
    if extent.first - span.start >= extent.gap:
        yield f"The data covers only part of {period}: it begins on {begins}."
    if span.end - extent.last > extent.gap:
        yield f"The data covers only part of {period}: it ends on {ends}."


def _extent(field: Field, data: Tables) -> Extent | None:
    known = _extents.setdefault(data.database, {})
    if field not in known:
        days = np.unique(np.floor(data.coded(field).values))
        days, known[field] = days[~np.isnan(days)], None
        if len(days) >= _FEWEST_DATES:
            first, last = days[[0, -1]] if data.is_whole else _ends_in_source(field, data)
            gap = np.quantile(np.diff(days), _USUAL, method="higher")
            known[field] = Extent(int(first // 1), int(last // 1), float(gap))
    return known[field]


def _ends_in_source(field: Field, data: Tables) -> tuple[float, float]:
    records = data.records(frozenset([field.table]))
    ends = (Statistic(function, call("days", field), records) for function in ("min", "max"))
    [(first, last)] = Aggregate(data.live(), *ends).rows
    return first, last


def _date(day: float) -> datetime.date:
    return EPOCH + datetime.timedelta(day // 1)
