"""The modules that pick rows, or groups, by their place: in a ranking, in time or in a file."""

from progsmith.data.databases.database import ROW, Field
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import (
    Constant,
    Expression,
    In,
    Ranking,
    Scope,
    Select,
    Statistic,
    Streak,
    Summary,
    call,
    tables_in,
)
from progsmith.languages.tables.algebra.planning import Choice, unit_of
from progsmith.languages.tables.modules.declaring import Declarations
from progsmith.languages.tables.modules.filters import about, rows_only, rows_where
from progsmith.languages.tables.values import Aggregate, Column, Measure, Number, Rows

module = Declarations()

# By a key


@module(synonyms=["most", "highest"])
def largest(key: Measure | Aggregate, rows: Rows) -> Rows:
    return _extreme(key, rows, is_descending=True)


@module(synonyms=["least", "lowest", "fewest"])
def smallest(key: Measure | Aggregate, rows: Rows) -> Rows:
    return _extreme(key, rows, is_descending=False)


@module(synonyms=["earliest"])
def first(rows: Rows) -> Rows:
    """By date where the table has dates, and else in the file."""
    return _extreme(_time(rows), rows, is_descending=False)


@module(synonyms=["latest"])
def last(rows: Rows) -> Rows:
    return _extreme(_time(rows), rows, is_descending=True)


@module()
def top(count: Number, rows: Rows) -> Rows | None:
    """So many of the largest, the smallest, the first or the last; or of rows in a file."""
    return _places(rows, 1, count, count + 1)


@module()
def nth(place: Number, rows: Rows) -> Rows | None:
    return _places(rows, int(place), place, place)


@module(synonyms=["each"])
def within(column: Column, rows: Rows) -> Rows | None:
    """Rank again, apart for each of the column's cells."""
    choice = rows.choice
    if not choice.ranking or choice.ranking.partition:
        return None
    ranking = choice.ranking._replace(partition=column.expressions)
    tables = tables_in(*column.expressions)
    ranked = choice.ranked and rows.catalog.widened(choice.ranked, tables)
    return _ranked(rows.catalog, choice._replace(ranking=ranking, ranked=ranked))


# By the order of a file


@module(synonyms=["top", "leftmost"])
def topmost(rows: Rows) -> Rows:
    return _extreme(Measure(rows.catalog, _position(rows)), rows, is_descending=False)


@module(synonyms=["bottom", "rightmost"])
def bottommost(rows: Rows) -> Rows:
    return _extreme(Measure(rows.catalog, _position(rows)), rows, is_descending=True)


@module(name="next", synonyms=["after", "below"])
def following(rows: Rows) -> Rows:
    return _beside(rows, "-")


@module(synonyms=["before", "above"])
def previous(rows: Rows) -> Rows:
    return _beside(rows, "+")


@module()
def after(rows: Rows) -> Rows:
    return rows_where(rows.catalog, [_position(rows)], _beyond(rows, ">", "max"))


@module()
def before(rows: Rows) -> Rows:
    return rows_where(rows.catalog, [_position(rows)], _beyond(rows, "<", "min"))


@module()
def between(one: Rows, other: Rows) -> Rows | None:
    """The rows after all of the one, and before all of the other."""
    conditions = _beyond(one, ">", "max"), _beyond(other, "<", "min")
    if _position(one) != _position(other) or one.flags[other.flags.argmax() :].any():
        return None
    return rows_where(one.catalog, [_position(one)], *conditions)


@module(synonyms=["consecutive"])
def streak(rows: Rows) -> Rows:
    """The first of the longest runs of rows that follow each other."""
    position = _position(rows)
    return rows_where(rows.catalog, [position], Streak(position, rows.choice.scope))


def _extreme(key: Measure | Aggregate, rows: Rows, is_descending: bool) -> Rows:
    catalog, choice, ranking = rows.catalog, rows.choice, Ranking(key.expression, is_descending)
    if isinstance(key, Aggregate):
        if choice.ranking and not choice.ranked:
            raise Undefined("groups can be ranked only once")
        return Rows(catalog, choice._replace(ranking=ranking, ranked=None))
    scope, _ = about(rows, tables_in(key.expression))
    if (
        rows.has_fewer_than(2)
        and scope == choice.scope
        and not catalog.may_be_missing(key.expression)
    ):
        return rows
    return _ranked(catalog, Choice(scope, choice.subject, ranking=ranking, ranked=scope))


def _places(rows: Rows, first: int, last: float, needed: float) -> Rows | None:
    catalog, choice = rows.catalog, rows.choice
    if type(last) is not float or last % 1 or last < 2:
        return None
    if not choice.ranking:
        choice = choice._replace(ranking=Ranking(_position(rows), False), ranked=choice.scope)
        if rows.has_fewer_than(needed):
            return None
    if not choice.ranking or choice.ranking.last > 1:
        return None
    ranking = choice.ranking._replace(first=first, last=int(last), breakers=())
    return _ranked(catalog, choice._replace(ranking=ranking))


def _ranked(catalog: Catalog, choice: Choice) -> Rows:
    """Give a ranking of rows its scope. One of groups waits until they are formed."""
    ranking, ranked = choice.ranking, choice.ranked
    if not (ranking and ranked):
        return Rows(catalog, choice)
    if ranking.breakers is None and not ranking.partition:
        extreme = _summary("max" if ranking.is_descending else "min", ranking.key, ranked)
        return Rows(catalog, choice._replace(scope=ranked.meeting(call("=", ranking.key, extreme))))
    if not (unit := unit_of(catalog, ranked.tables)):
        raise Undefined("those rows are of no one table")
    keys = catalog.identity(unit)
    breakers = None if ranking.breakers is None else tuple(k for k in keys if k != ranking.key)
    ranked = catalog.widened(ranked, frozenset([unit])).meeting(*catalog.filled(ranking.key))
    picked = In(keys, Select(keys, ranked, ranking=ranking._replace(breakers=breakers)))
    return Rows(catalog, choice._replace(scope=Scope(ranked.tables, (picked,)), ranked=ranked))


def _time(rows: Rows) -> Measure:
    catalog, scope = rows.catalog, rows_only(rows)
    tables = (
        [rows.choice.subject] if rows.choice.subject else catalog.links.join(scope.tables).grain
    )
    return Measure(catalog, next(filter(None, map(catalog.clock, tables)), None) or _position(rows))


def _position(rows: Rows) -> Field:
    tables = rows.choice.scope.tables
    if (
        len(tables) != 1
        or rows.choice.is_of_groups
        or not rows.catalog.tables[min(tables)].is_ordered
    ):
        raise Undefined("those rows have no order")
    if rows.has_fewer_than(1):
        raise Undefined("there are no such rows")
    return Field(min(tables), "", ROW)


def _beside(rows: Rows, operator: str) -> Rows:
    position = _position(rows)
    listed = Select((position,), rows.choice.scope)
    is_beside = In((call(operator, position, Constant(1.0)),), listed)
    return rows_where(rows.catalog, [position], is_beside, call("not", In((position,), listed)))


def _beyond(rows: Rows, operator: str, function: str) -> Expression:
    position = _position(rows)
    return call(operator, position, _summary(function, position, rows.choice.scope))


def _summary(function: str, value: Expression, scope: Scope) -> Summary:
    return Summary(Select((Statistic(function, value, scope),), scope, ()))
