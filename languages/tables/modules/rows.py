"""The modules that pick rows."""

import operator
from functools import reduce

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.module import Undefined
from progsmith.languages.tables.column import Column, Measure
from progsmith.languages.tables.modules.declaring import Declarations, Number
from progsmith.languages.tables.table import Rows, Table

module = Declarations()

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


@module()
def after(table: Table, rows: Rows) -> Rows | None:
    return Rows(table.records >> rows.bit_length() << rows.bit_length()) if rows else None


@module()
def before(table: Table, rows: Rows) -> Rows | None:
    return Rows(table.records & first(rows) - 1) if rows else None


@module()
def between(table: Table, one: Rows, other: Rows) -> Rows | None:
    """The rows after all of the one, and before all of the other."""
    if not one or first(other) <= one:
        return None
    return Rows(table.records & first(other) - (1 << one.bit_length()))


@module()
def top(table: Table, count: Number, rows: Rows) -> Rows | None:
    if count % 1 or not 2 <= count < rows.bit_count():
        return None
    return Rows(rows & (2 << int(table.positions(rows)[int(count) - 1])) - 1)


@module()
def nth(table: Table, place: Number, rows: Rows) -> Rows | None:
    if place % 1 or not 2 <= place <= rows.bit_count():
        return None
    return Rows(1 << int(table.positions(rows)[int(place) - 1]))


@module(synonyms=["consecutive"])
def streak(rows: Rows) -> Rows:
    """The first of the longest runs of rows that follow each other."""
    starts, length, step = int(rows), 1, 1
    while step:  # The step doubles, since a run may have a million rows.
        if longer := starts & starts >> step:
            starts, length, step = longer, length + step, 2 * step
        else:
            step //= 2
    start = starts & -starts
    return Rows((start << length) - start)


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


@module()
def more_than(table: Table, measure: Measure, limit: Number | Rows | Measure) -> Rows:
    return table.records_where(measure.values > _limit(table, measure, limit))


@module()
def less_than(table: Table, measure: Measure, limit: Number | Rows | Measure) -> Rows:
    return table.records_where(measure.values < _limit(table, measure, limit))


@module()
def at_least(table: Table, measure: Measure, limit: Number) -> Rows:
    return table.records_where(measure.values >= limit)


@module()
def at_most(table: Table, measure: Measure, limit: Number) -> Rows:
    return table.records_where(measure.values <= limit)


@module()
def equal_to(table: Table, measure: Measure, other: Number | Measure) -> Rows:
    return table.records_where(measure.values == _limit(table, measure, other))


@module()
def same(table: Table, column: Column, rows: Rows) -> Rows:
    """The other rows that have one of these rows' cells."""
    is_shared = np.zeros(len(column.texts), bool)
    is_shared[column.codes[table.positions(rows)]] = True
    return Rows(table.records_where(is_shared[column.codes]) & ~rows)


@module(synonyms=["no"])
def blank(table: Table, column: Column) -> Rows:
    return table.records_where(column.is_blank[column.codes])


@module()
def filled(table: Table, column: Column) -> Rows:
    return table.records_where(~column.is_blank[column.codes])


def numbers_of(table: Table, measure: Measure, rows: Rows) -> list[float]:
    if found := [n for n in measure.values[table.positions(rows)].tolist() if n == n]:
        return found
    raise Undefined("none of those rows has a number there")


def compared(table: Table, measure: Measure, limit: float | Rows) -> float:
    """Rows stand for their sum. It is added in order, so that SQL agrees to the last bit."""
    if isinstance(limit, float):
        return limit
    return float(reduce(operator.add, numbers_of(table, measure, limit)))


def _limit(table: Table, measure: Measure, limit: Number | Rows | Measure) -> float | Floats:
    return limit.values if isinstance(limit, Measure) else compared(table, measure, limit)


def _extreme(table: Table, measure: Measure, rows: Rows, pick: np.ufunc) -> Rows:
    best = pick.reduce(measure.values[table.positions(rows)], initial=np.nan)
    return Rows(table.rows(measure.values == best) & rows)
