"""The modules of questions about tables."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NewType

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.errors import suggest
from progsmith.data.tables.formats import SUFFIXES
from progsmith.languages.language import Language
from progsmith.languages.module import Undefined
from progsmith.languages.tables.answers import same_answer
from progsmith.languages.tables.column import Column, Measure
from progsmith.languages.tables.mentions import linked
from progsmith.languages.tables.quantities import Date
from progsmith.languages.tables.table import Rows, Table, read_table
from progsmith.languages.tables.terms import terms

Number = NewType("Number", float)
Cells = NewType("Cells", frozenset)


class Tables(Language):
    def same_answer(self, given: Any, wanted: Any) -> bool:
        return same_answer(given, wanted)

    def traits(self, value: Any, kind: str, input: Table) -> tuple[str, ...]:
        if kind != "Rows":
            return ()
        count = value.bit_count()
        if value == input.records:
            return ("all rows",)
        return (("empty", "single", "pair")[count] if count < 3 else "several",)


language = Tables(
    "tables", input=Table, answers=[int, float, bool, Cells], settings={"builder.size": 4}
)
language.reader(*SUFFIXES)(read_table)
module = language.module

# What a question mentions


@module(bind=lambda table, question: linked(table, question).columns())
def column(table: Table, *, name: str) -> Column:
    if name not in table.columns:
        raise Undefined(f"the table has no column '{name}'. {suggest(name, table.columns)}")
    return table.columns[name]


def _declare_reading(reading: str, gives: type) -> None:
    def read(table: Table, *, name: str) -> Any:
        if (found := getattr(column(table, name=name), reading)) is None:
            raise Undefined(f"column '{name}' has no {reading.replace('_', ' ')}")
        return found

    read.__annotations__["return"] = gives
    module(name=reading, bind=lambda table, question: linked(table, question).columns(reading))(
        read
    )


for _reading in "numbers", "dates", "years", "second_numbers", "spans", "sums":
    _declare_reading(_reading, Measure)
for _reading in "first_parts", "last_parts":
    _declare_reading(_reading, Column)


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
    own = column(table, name=cell[0])
    return table.rows(np.array([text == cell[1] for text in own.texts], bool)[own.codes])


@module(bind=lambda table, question: linked(table, question).cells(whole=False))
def containing(table: Table, *, phrase: tuple[str, str]) -> Rows:
    own, wanted = column(table, name=phrase[0]), f" {' '.join(terms(phrase[1]))} "
    holds = np.array([wanted in f" {' '.join(cell)} " for cell in own.terms], bool)
    return table.records_where(holds[own.codes])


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


# Rows by their order


@module(synonyms=["top"])
def first(rows: Rows) -> Rows:
    return Rows(rows & -rows)


@module(synonyms=["bottom"])
def last(rows: Rows) -> Rows:
    return Rows(1 << rows.bit_length() >> 1)


@module(name="next", synonyms=["after", "below"])
def following(table: Table, rows: Rows) -> Rows:
    return Rows(rows << 1 & table.records & ~rows)


@module(synonyms=["before", "above"])
def previous(table: Table, rows: Rows) -> Rows:
    return Rows(rows >> 1 & table.records & ~rows)


@module
def after(table: Table, rows: Rows) -> Rows | None:
    return Rows(table.records >> rows.bit_length() << rows.bit_length()) if rows else None


@module
def before(table: Table, rows: Rows) -> Rows | None:
    return Rows(table.records & first(rows) - 1) if rows else None


@module
def between(table: Table, one: Rows, other: Rows) -> Rows | None:
    """The rows after all of the one, and before all of the other."""
    if not one or first(other) <= one:
        return None
    return Rows(table.records & first(other) - (1 << one.bit_length()))


@module
def top(table: Table, count: Number, rows: Rows) -> Rows | None:
    positions = table.positions(rows)
    return (
        Rows(rows & (2 << int(positions[int(count) - 1])) - 1)
        if count in range(2, len(positions))
        else None
    )


@module
def nth(table: Table, place: Number, rows: Rows) -> Rows | None:
    positions = table.positions(rows)
    return (
        Rows(1 << int(positions[int(place) - 1])) if place in range(2, len(positions) + 1) else None
    )


@module(synonyms=["consecutive"])
def streak(rows: Rows) -> Rows:
    """The first of the longest runs of rows that follow each other."""
    starts, length = rows, 1
    while longer := starts & starts >> 1:
        starts, length = longer, length + 1
    return Rows(first(starts) * ((1 << length) - 1))


# Rows as sets


@module(name="and")
def both(one: Rows, other: Rows) -> Rows:
    return Rows(one & other)


@module(name="or")
def either(one: Rows, other: Rows) -> Rows:
    return Rows(one | other)


@module(name="not", synonyms=["other", "besides"])
def others(table: Table, rows: Rows) -> Rows:
    return Rows(table.records & ~rows)


# Rows by their cells


@module(synonyms=["most", "highest"])
def largest(table: Table, measure: Measure, rows: Rows) -> Rows:
    return _extreme(table, measure, rows, np.fmax)


@module(synonyms=["least", "lowest"])
def smallest(table: Table, measure: Measure, rows: Rows) -> Rows:
    return _extreme(table, measure, rows, np.fmin)


@module
def more_than(table: Table, measure: Measure, limit: Number | Rows | Measure) -> Rows:
    return table.records_where(measure.values > _limit(table, measure, limit))


@module
def less_than(table: Table, measure: Measure, limit: Number | Rows | Measure) -> Rows:
    return table.records_where(measure.values < _limit(table, measure, limit))


@module
def at_least(table: Table, measure: Measure, limit: Number) -> Rows:
    return table.records_where(measure.values >= limit)


@module
def at_most(table: Table, measure: Measure, limit: Number) -> Rows:
    return table.records_where(measure.values <= limit)


@module
def equal_to(table: Table, measure: Measure, other: Number | Measure) -> Rows:
    return table.records_where(measure.values == _limit(table, measure, other))


@module
def same(table: Table, column: Column, rows: Rows) -> Rows:
    """The other rows that have one of these rows' cells."""
    is_shared = np.zeros(len(column.texts), bool)
    is_shared[column.codes[table.positions(rows)]] = True
    return Rows(table.records_where(is_shared[column.codes]) & ~rows)


@module(synonyms=["no"])
def blank(table: Table, column: Column) -> Rows:
    return table.records_where(column.is_blank[column.codes])


@module
def filled(table: Table, column: Column) -> Rows:
    return table.records_where(~column.is_blank[column.codes])


# Answers


@module
def values(table: Table, column: Column, rows: Rows) -> Cells:
    texts = column.texts
    return Cells(
        frozenset([texts[code] for code in column.codes[table.positions(rows)].tolist()]) - {""}
    )


@module
def amount(table: Table, measure: Measure, rows: Rows) -> float | None:
    found = _numbers(table, measure, rows)
    return found[0] if min(found) == max(found) else None


@module(synonyms=["how many", "number"])
def count(rows: Rows) -> int:
    return rows.bit_count()


@module(synonyms=["different"])
def distinct(table: Table, column: Column, rows: Rows) -> int:
    return len(_tally(table, column, rows))


@module(name="sum", synonyms=["total"])
def total(table: Table, measure: Measure, rows: Rows) -> float:
    return sum(_numbers(table, measure, rows))


@module
def average(table: Table, measure: Measure, rows: Rows) -> float | None:
    found = _numbers(table, measure, rows)
    return sum(found) / len(found) if found[1:] else None


@module(synonyms=["most"])
def commonest(table: Table, column: Column, rows: Rows) -> Cells:
    return _by_tally(table, column, rows, max)


@module(synonyms=["least"])
def rarest(table: Table, column: Column, rows: Rows) -> Cells:
    return _by_tally(table, column, rows, min)


@module(synonyms=["most", "highest"])
def header_of_largest(table: Table, rows: Rows) -> Cells | None:
    return _header(table, rows, max)


@module(synonyms=["least", "lowest"])
def header_of_smallest(table: Table, rows: Rows) -> Cells | None:
    return _header(table, rows, min)


@module
def difference(table: Table, measure: Measure, one: Rows, other: Rows) -> float | None:
    if one & other:
        return None
    return abs(total(table, measure, one) - total(table, measure, other))


@module(synonyms=["more"])
def count_difference(one: Rows, other: Rows) -> int | None:
    return abs(count(one) - count(other)) if one and other and one != other else None


@module(synonyms=["difference"])
def spread(table: Table, measure: Measure, rows: Rows) -> float | None:
    found = _numbers(table, measure, rows)
    return max(found) - min(found) if found[1:] else None


@module
def exists(rows: Rows) -> bool:
    return bool(rows)


@module
def exceeds(table: Table, measure: Measure, one: Rows, other: Rows | Number) -> bool:
    return total(table, measure, one) > _limit(table, measure, other)


@module(synonyms=["more"])
def outnumbers(rows: Rows, other: Rows | Number) -> bool:
    return count(rows) > (other if isinstance(other, float) else count(other))


def _numbers(table: Table, measure: Measure, rows: Rows) -> list[float]:
    if found := [n for n in measure.values[table.positions(rows)].tolist() if n == n]:
        return found
    raise Undefined("none of those rows has a number there")


def _extreme(table: Table, measure: Measure, rows: Rows, pick: np.ufunc) -> Rows:
    best = pick.reduce(measure.values[table.positions(rows)], initial=np.nan)
    return Rows(table.rows(measure.values == best) & rows)


def _limit(table: Table, measure: Measure, limit: Any) -> float | Floats:
    if isinstance(limit, Measure):
        return limit.values
    return limit if isinstance(limit, float) else total(table, measure, limit)


def _tally(table: Table, column: Column, rows: Rows) -> Counter[int]:
    """Count the cells of these rows, by their codes. Blank ones are left out."""
    codes = column.codes[table.positions(rows)]
    return Counter(codes[~column.is_blank[codes]].tolist())


def _by_tally(table: Table, column: Column, rows: Rows, pick: Callable[..., int]) -> Cells:
    tally = _tally(table, column, rows) if rows & rows - 1 else Counter()
    if len(set(tally.values())) < 2:
        raise Undefined("no cell there is commoner than another")
    wanted = pick(tally.values())
    return Cells(frozenset([column.texts[code] for code in tally if tally[code] == wanted]))


def _header(table: Table, rows: Rows, pick: Callable[..., float]) -> Cells | None:
    if count(rows) != 1:
        return None
    row, series = rows.bit_length() - 1, table.series
    found = {name: n for name, measure in series.items() if (n := measure.values[row]) == n}
    best = pick(found.values(), default=None)
    return (
        Cells(frozenset(name for name in found if found[name] == best)) if len(found) > 1 else None
    )
