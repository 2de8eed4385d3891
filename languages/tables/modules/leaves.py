"""The modules with no arguments: what a question mentions, and all of the rows."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from progsmith.common.errors import suggest
from progsmith.data.databases.database import Field, Formula
from progsmith.data.tables.column import PIECES, QUANTITIES
from progsmith.data.tables.names import in_any_case
from progsmith.languages.mentions import Question
from progsmith.languages.module import Bind, Undefined
from progsmith.languages.tables.algebra.expressions import (
    Among,
    Constant,
    Expression,
    Like,
    Scope,
    call,
)
from progsmith.languages.tables.algebra.planning import Choice
from progsmith.languages.tables.linking.mentions import mentions_of
from progsmith.languages.tables.linking.terms import spaced, terms
from progsmith.languages.tables.modules.declaring import Declarations
from progsmith.languages.tables.modules.filters import arithmetic, compared, rows_where
from progsmith.languages.tables.periods import Period
from progsmith.languages.tables.tables import Table
from progsmith.languages.tables.values import Column, Measure, Number, Role, Rows, Text

module = Declarations()


def _mentions(name: str, data: Table, question: Question) -> Any:
    return mentions_of(data, question).get(name, ())


def _bound(name: str) -> Callable[[Any], Any]:
    bind: Bind = partial(_mentions, name)
    return module(name=name, bind=bind)


def _declare_column(name: str, gives: type[Column], part: str, operator: str = "") -> None:
    def leaf(data: Table, *, column: str) -> Any:
        field = data.field(column, part)
        return gives(data, call(operator, field) if operator else field)

    leaf.__annotations__["return"] = gives
    _bound(name)(leaf)


_declare_column("column", Column, "")
for _name in (*QUANTITIES, *PIECES):
    _declare_column(_name, Column if _name in PIECES else Measure, _name)


@_bound("sums")
def sums(data: Table, *, column: str) -> Measure:
    parts = (data.field(column, part) for part in ("numbers", "second_numbers"))
    return Measure(data, call("+", *parts))


_declare_column("years", Measure, "dates", "year")
_declare_column("quarters", Column, "dates", "year_quarter")
_declare_column("months", Column, "dates", "year_month")
_declare_column("days", Column, "dates", "day")
_declare_column("weekdays", Column, "dates", "weekday")


@_bound("gaps")
def gaps(data: Table, *, names: tuple[str, str]) -> Measure:
    """How far apart two columns are in each row: in days for dates, and else by their numbers."""
    has_dates = data.column(data.field(names[0])).quantities("dates") is not None
    one, other = (data.field(name, "dates" if has_dates else "numbers") for name in names)
    return Measure(data, call("abs", arithmetic("-", one, other)))


@_bound("measure")
def measure(data: Table, *, name: str) -> Measure:
    """One that the user has defined."""

    def read(formula: Formula | Field | float) -> Expression:
        if isinstance(formula, Formula):
            return arithmetic(formula.operator, read(formula.left), read(formula.right))
        return formula if isinstance(formula, Field) else Constant(formula)

    if cause := data.database.glossary.faults.get(("measures", name)):
        raise Undefined(f"the measure '{name}' cannot be found, as {cause}")
    if name not in (measures := data.database.glossary.measures):
        raise Undefined(f"no measure '{name}' is defined. {suggest(name, measures)}")
    return Measure(data, read(measures[name]))


@_bound("table")
def table(data: Table, *, name: str) -> Rows:
    if (name := in_any_case(name, data.tables)) not in data.tables:
        raise Undefined(f"the data has no table '{name}'. {suggest(name, data.tables)}")
    return Rows(data, Choice(data.records(frozenset([name])), name))


@_bound("link")
def link(data: Table, *, name: str) -> Role:
    field = data.field(name)
    for found in data.database.links:
        if (found.table, found.columns[0]) == field[:2] and found.is_to_one:
            return Role(found)
    raise Undefined(f"column '{name}' links to no one row")


@_bound("where")
def where(data: Table, *, cell: tuple[str, str]) -> Rows:
    """Only this reaches a row of totals, and only by a label that no record has."""
    column = data.column(field := data.field(cell[0]))
    if (text := in_any_case(cell[1], column.texts)) != cell[1]:  # A sample may only lack it.
        excerpt = data.database.excerpt(text).tables[field.table]
        text = in_any_case(cell[1], excerpt.columns[field.column].texts)
    if text in column.texts:
        condition: Expression = Among(field, (column.cells[column.texts.index(text)],))
    elif column.kind == "number" and text.isdecimal() and not column.is_written:
        condition = Among(field, (int(text),))
    elif column.kind == "number" and text.isdecimal():
        condition = call("=", field._replace(part="numbers"), Constant(float(text)))
    else:
        condition = Among(field, (text,))
    records = rows_where(data, [field], condition)
    if records.has_fewer_than(1):
        return Rows(data, Choice(Scope(frozenset([field.table]), (condition,))))
    return records


@_bound("containing")
def containing(data: Table, *, phrase: tuple[str, str]) -> Rows:
    """The cells that have these words. Where LIKE finds the same cells, it says so more plainly."""
    column, wanted = data.column(field := data.field(phrase[0])), spaced(terms(phrase[1]))
    cells = zip(column.cells, column.texts, strict=True)
    found = tuple(cell for cell, text in cells if wanted in spaced(terms(text)))
    alike = tuple(
        cell for cell in column.cells if isinstance(cell, str) and phrase[1].lower() in cell.lower()
    )
    if not (data.is_whole and found):  # The cells cannot be listed.
        words = re.findall(r"[^\W_]+", phrase[1].lower()) or [""]
        return rows_where(data, [field], *(Like(field, word, is_word=True) for word in words))
    is_like = found == alike and phrase[1].isascii()
    return rows_where(data, [field], Like(field, phrase[1]) if is_like else Among(field, found))


@_bound("during")
def during(data: Table, *, period: tuple[str, str]) -> Rows:
    return compared("=", Measure(data, data.field(period[0], "dates")), Period(period[1]))


@_bound("number")
def number(*, value: float) -> Number:
    return Number(float(value))


@_bound("date")
def date(*, written: str) -> Number:
    return Number(Period(written))


@_bound("text")
def text(*, written: str) -> Text:
    return Text(str(written))


@module(name="all")
def everything(data: Table) -> Rows:
    """Of several tables, it is the rows of whichever the rest of the program names."""
    tables = frozenset(data.tables if len(data.tables) == 1 else ())
    rows = Rows(data, Choice(data.records(tables)))
    if rows.has_fewer_than(1):  # Any answer about an empty table would be a guess.
        raise Undefined("the table has no rows")
    return rows
