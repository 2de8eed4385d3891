"""The modules with no arguments: what a question mentions, and all of the rows."""

from typing import Any

import numpy as np

from progsmith.common.errors import suggest
from progsmith.data.dates import Date
from progsmith.languages.module import Undefined
from progsmith.languages.tables.column import MEASURES, PARTS, Column, Measure
from progsmith.languages.tables.mentions import linked
from progsmith.languages.tables.modules.declaring import Declarations, Number
from progsmith.languages.tables.table import Rows, Table

module = Declarations()


@module(bind=lambda table, question: linked(table, question).columns())
def column(table: Table, *, name: str) -> Column:
    if name not in table.columns:
        raise Undefined(f"the table has no column '{name}'. {suggest(name, table.columns)}")
    return table.columns[name]


def _declare_derived(how: str, gives: type) -> None:
    def read(table: Table, *, name: str) -> Any:
        if (found := getattr(column(table, name=name), how)) is None:
            raise Undefined(f"column '{name}' has no {how.replace('_', ' ')}")
        return found

    read.__annotations__["return"] = gives
    module(name=how, bind=lambda table, question: linked(table, question).columns(how))(read)


for _how in (*MEASURES, *PARTS):
    _declare_derived(_how, Measure if _how in MEASURES else Column)


@module(bind=lambda table, question: linked(table, question).column_pairs())
def gaps(table: Table, *, names: tuple[str, str]) -> Measure:
    """How far apart two columns are in each row: in days for dates, and else by their numbers."""
    one, other = (column(table, name=name) for name in names)
    pair = (one.dates, other.dates) if one.dates else (one.numbers, other.numbers)
    if not (pair[0] and pair[1]):
        raise Undefined(f"columns '{one.name}' and '{other.name}' cannot be subtracted")
    return Measure(f"{pair[0].name} - {pair[1].name}", np.abs(pair[0].values - pair[1].values))


@module(bind=lambda table, question: linked(table, question).cells(whole=True))
def where(table: Table, *, cell: tuple[str, str]) -> Rows:
    return table.rows(column(table, name=cell[0]).equals(cell[1]))


@module(bind=lambda table, question: linked(table, question).cells(whole=False))
def containing(table: Table, *, phrase: tuple[str, str]) -> Rows:
    return table.records_where(column(table, name=phrase[0]).contains(phrase[1]))


@module(bind=lambda table, question: linked(table, question).numbers())
def number(*, value: float) -> Number:
    return Number(float(value))


@module(bind=lambda table, question: linked(table, question).dates())
def date(*, written: str) -> Number:
    year, month, day = written.rsplit("-", 2)
    return Number(Date(int(year) if year != "-" else None, int(month), int(day)).days())


@module(name="all")
def everything(table: Table) -> Rows:
    return table.records
