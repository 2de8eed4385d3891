"""The modules that pick rows by their cells, or groups by their statistics."""

from collections.abc import Iterable
from typing import Any

from progsmith.data.databases.database import RECORD, Field
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import (
    Among,
    Constant,
    Expression,
    In,
    Like,
    Lookup,
    Scope,
    Select,
    Statistic,
    Summary,
    all_of,
    call,
    distinct,
    is_date,
    tables_in,
)
from progsmith.languages.tables.algebra.planning import Choice, Some, select_of, settled, unit_of
from progsmith.languages.tables.modules.declaring import Declarations
from progsmith.languages.tables.periods import SLASHED, Period, span_of
from progsmith.languages.tables.values import Aggregate, Column, Measure, Number, Role, Rows, Text

module = Declarations()

# Comparisons


@module(synonyms=["over", "above", "greater"])
def more_than(value: Measure | Aggregate, limit: Number | Rows | Measure | Aggregate) -> Rows:
    return compared(">", value, limit)


@module(synonyms=["under", "below", "fewer"])
def less_than(value: Measure | Aggregate, limit: Number | Rows | Measure | Aggregate) -> Rows:
    return compared("<", value, limit)


@module(synonyms=["since"])
def at_least(value: Measure | Aggregate, limit: Number | Aggregate) -> Rows:
    return compared(">=", value, limit)


@module(synonyms=["until"])
def at_most(value: Measure | Aggregate, limit: Number | Aggregate) -> Rows:
    return compared("<=", value, limit)


@module(synonyms=["exactly"])
def equal_to(value: Measure | Aggregate, other: Number | Measure | Aggregate) -> Rows:
    return compared("=", value, other)


@module(synonyms=["between"])
def in_range(value: Measure | Aggregate, low: Number, high: Number) -> Rows | None:
    return both(compared(">=", value, low), compared("<=", value, high)) if low < high else None


@module(synonyms=["contain", "substring"])
def with_text(column: Column, text: Text) -> Rows:
    return _like(column, text, False, False)


@module(synonyms=["begin"])
def starting(column: Column, text: Text) -> Rows:
    return _like(column, text, True, False)


@module()
def ending(column: Column, text: Text) -> Rows:
    return _like(column, text, False, True)


@module(synonyms=["no"])
def blank(column: Column) -> Rows:
    catalog, value = column.catalog, column.expression
    return rows_where(catalog, [value], call("or", call("missing", value), *catalog.blank(value)))


@module()
def filled(column: Column) -> Rows:
    return rows_where(column.catalog, column.expressions, *is_filled(column))


@module()
def same(column: Column, rows: Rows) -> Rows | None:
    """The other rows that have one of these rows' cells."""
    catalog, scope = rows.catalog, rows_only(rows)
    shared = In(column.expressions, select_of(catalog, column.expressions, Choice(scope)))
    found = rows_where(catalog, column.expressions, shared)
    rest = others(rows) if scope.tables == found.choice.scope.tables else None
    return rest and both(found, rest)


@module()
def via(role: Role, rows: Rows) -> Rows | None:
    """The rows whose link points to one of these."""
    catalog, link = rows.catalog, role.link
    if link.target not in (scope := rows_only(rows)).tables or not scope.conditions:
        return None
    keys = tuple(Field(link.target, key) for key in link.keys)
    pointed_to = tuple(Lookup(link, key) for key in keys)
    return rows_where(catalog, pointed_to, In(pointed_to, Select(keys, scope)))


# Logic


@module(name="and")
def both(one: Rows, other: Rows) -> Rows:
    first, second = one.choice, other.choice
    rankings = [
        choice.ranking for choice in (first, second) if choice.ranking and not choice.ranked
    ]
    if rankings[1:]:
        raise Undefined("groups can be ranked only once")
    scope, subject = first.scope.merged(second.scope), first.subject or second.subject
    having, tests = distinct(first.having + second.having), first.tests + second.tests
    return Rows(one.catalog, Choice(scope, subject, having, tests, next(iter(rankings), None)))


@module(name="or")
def either(one: Rows, other: Rows) -> Rows | None:
    """Rows of different tables are not joined, which would lose those that have no partner."""
    first, second = one.choice.scope, other.choice.scope
    if one.choice.is_of_groups or other.choice.is_of_groups or first.tables != second.tables:
        return _of_groups("or", one, other)
    shared = tuple(c for c in first.conditions if c in second.conditions)
    rests = [[c for c in scope.conditions if c not in shared] for scope in (first, second)]
    conditions = (*shared, call("or", *map(all_of, rests))) if all(rests) else shared
    subject = one.choice.subject or other.choice.subject
    return Rows(one.catalog, Choice(Scope(first.tables, conditions), subject))


@module(name="not", synonyms=["other", "besides"])
def others(rows: Rows) -> Rows | None:
    catalog, (scope, subject, *_) = rows.catalog, rows.choice
    if rows.choice.is_of_groups:
        return none(rows)
    tests = [c for c in scope.conditions if not (isinstance(c, Field) and c.part == RECORD)]
    records = catalog.records(scope.tables)
    return (
        Rows(catalog, Choice(records.meeting(call("not", all_of(tests))), subject))
        if tests
        else None
    )


@module(synonyms=["never", "without", "not", "no"])
def none(rows: Rows) -> Rows | None:
    """Whatever is asked for has none of these rows."""
    return _of_groups("not", rows)


@module(name="both")
def some_of_each(one: Rows, other: Rows) -> Rows | None:
    """Whatever is asked for has some of the one, and some of the other."""
    return _of_groups("and", one, other)


def compared(operator: str, value: Measure | Aggregate, limit: Any) -> Rows:
    catalog, left = value.catalog, value.expression
    if is_date(left) and type(limit) is float and limit % 1 == 0 and 1000 <= limit < 3000:
        limit = Period(str(int(limit)))
    if isinstance(limit, Period):
        conditions = _within(catalog, operator, left, limit)
    else:
        right = _limit(value, limit)
        if is_date(left) != is_date(right) or left == right:
            raise Undefined("those two cannot be compared")
        conditions = (call(operator, left, right),)
    if isinstance(value, Aggregate):
        return Rows(catalog, Choice(having=conditions))
    return rows_where(catalog, conditions[:1], *conditions)


def rows_where(catalog: Catalog, values: Iterable[Expression], *conditions: Expression) -> Rows:
    """Return the records, of the tables that have these values, that meet the conditions."""
    return Rows(catalog, Choice(catalog.records(tables_in(*values)).meeting(*conditions)))


def rows_only(rows: Rows) -> Scope:
    return settled(rows.catalog, rows.choice)


def is_filled(column: Column) -> list[Expression]:
    catalog = column.catalog
    blanks = [call("not", blank) for value in column.expressions for blank in catalog.blank(value)]
    return [*(there for value in column.expressions for there in catalog.filled(value)), *blanks]


def statistic(function: str, measure: Column, rows: Rows) -> Statistic:
    """Each of the measure's own rows counts once, so that a join never multiplies a sum."""
    value = measure.expression
    scope, unit = about(rows, tables_in(value))
    if function in ("min", "max"):
        return Statistic(function, value, scope)
    return Statistic(function, call("days", value) if is_date(value) else value, scope, unit)


def about(rows: Rows, tables: frozenset[str]) -> tuple[Scope, str | None]:
    """Join these tables to the rows, and name the one that their own join does not repeat."""
    catalog = rows.catalog
    if (unit := unit_of(catalog, tables)) is None:
        return catalog.widened(rows_only(rows), tables), None
    scope = settled(catalog, rows.choice, catalog.identity(unit))
    return catalog.widened(scope, tables | {unit}), unit


def arithmetic(operator: str, *values: Expression) -> Expression:
    """Dates are reckoned in days."""
    return call(operator, *(call("days", value) if is_date(value) else value for value in values))


def _limit(value: Measure | Aggregate, limit: Any) -> Expression:
    """Rows stand for their sum, or for their latest date."""
    if isinstance(limit, float):
        return Constant(limit)
    if isinstance(limit, Rows) and isinstance(value, Measure):
        function = "max" if is_date(value.expression) else "sum"
        limit = Aggregate(value.catalog, statistic(function, value, limit))
    if isinstance(limit, Aggregate) and limit.expression:
        if value.catalog.is_whole and limit.arrays[0][0] != limit.arrays[0][0]:
            raise Undefined("none of those rows has a number there")
        return Summary(limit.select)
    if isinstance(limit, Measure) and isinstance(value, Measure):
        return limit.expression
    raise Undefined("a statistic cannot be compared with rows")


def _within(
    catalog: Catalog, operator: str, dates: Expression, period: Period
) -> tuple[Expression, ...]:
    if not is_date(dates):
        raise Undefined("only dates can be compared with a period")
    is_day_first = False
    if SLASHED.fullmatch(period.written) and isinstance(dates, Field):
        is_day_first = bool(catalog.column(dates).day_first)
    return span_of(period.written, is_day_first).compared(operator, dates)


def _like(column: Column, text: str, at_start: bool, at_end: bool) -> Rows:
    catalog, field = column.catalog, column.expression
    if not isinstance(field, Field) or catalog.column(field).kind != "text":
        raise Undefined("only a column of text can be searched")
    rows = rows_where(catalog, [field], Like(field, text, at_start, at_end))
    if catalog.is_whole and rows == rows_where(catalog, [field], Among(field, (text,))):
        raise Undefined("no cell has that text as a part")
    return rows


def _of_groups(operator: str, *parts: Rows) -> Rows | None:
    choices = tuple(rows.choice._replace(subject=None) for rows in parts)
    is_idle = operator != "not" and any(rows.has_fewer_than(1) for rows in parts)
    if len(set(parts)) < len(parts) or is_idle:
        return None
    if not all(choice.scope.tables or choice.is_of_groups for choice in choices):
        return None
    return Rows(parts[0].catalog, Choice(tests=(Some(operator, choices),)))
