"""The modules that put columns together, and list, group and sort their cells."""

from progsmith.data.databases.database import Field
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra import executor
from progsmith.languages.tables.algebra.expressions import (
    Constant,
    Expression,
    Headers,
    Lookup,
    Ranking,
    Sorting,
    Statistic,
    contents,
    tables_in,
)
from progsmith.languages.tables.algebra.planning import Choice, are_unique, settled, unit_of
from progsmith.languages.tables.modules.declaring import Declarations
from progsmith.languages.tables.modules.filters import arithmetic, is_filled, rows_only
from progsmith.languages.tables.values import (
    Aggregate,
    Column,
    Groups,
    Measure,
    Names,
    Number,
    Query,
    Role,
    Rows,
)

module = Declarations()
_ALL_ALIKE = "no cell there is commoner than another"

# Columns


@module(synonyms=["and"])
def also(columns: Column | Measure, another: Column | Measure) -> Column | None:
    found = Column(columns.catalog, *columns.expressions, another.expression)
    columns.catalog.links.join(tables_in(*found.expressions))
    return None if another.expression in columns.expressions else found


@module()
def linked(role: Role, column: Column) -> Column | None:
    """The cells of the row that a link points to, as the name of someone's manager."""
    if any(not isinstance(c, Field) or c.table != role.link.target for c in column.expressions):
        return None
    return Column(column.catalog, *(Lookup(role.link, value) for value in column.expressions))


@module()
def plus(one: Measure, other: Measure) -> Measure | None:
    return _across("+", one, other)


@module(synonyms=["difference"])
def minus(one: Measure, other: Measure) -> Measure | None:
    return _across("-", one, other)


@module(synonyms=["multiplied"])
def times(one: Measure, other: Measure | Number) -> Measure | None:
    return _across("*", one, other)


@module(synonyms=["per"])
def divided(one: Measure, other: Measure | Number) -> Measure | None:
    return _across("/", one, other)


# Lists and groups


@module()
def values(columns: Column | Measure | Aggregate, rows: Rows) -> Query | None:
    catalog, choice = rows.catalog, rows.choice
    if not isinstance(columns, Aggregate):
        return Query(catalog, columns.expressions, choice)
    scope = rows_only(rows)
    are_several = len(contents(*columns.columns).statistics) > 1
    return (
        Query(catalog, columns.columns, Choice(scope)) if are_several and scope.conditions else None
    )


@module()
def amount(measure: Measure, rows: Rows) -> Query | None:
    """The one number that the rows share."""
    query = Query(rows.catalog, measure.expressions, rows.choice)
    return query if not rows.catalog.is_whole or len(query.peek(2)) == 1 else None


@module(synonyms=["information", "details"])
def whole_rows(rows: Rows) -> Query | None:
    catalog = rows.catalog
    if not (table := rows.choice.subject or unit_of(catalog, rows.choice.scope.tables)):
        return None
    return Query(
        catalog, tuple(Field(table, name) for name in catalog.tables[table].columns), rows.choice
    )


@module(synonyms=["each", "by"])
def per(keys: Column | Measure, statistics: Aggregate, rows: Rows) -> Groups:
    return Groups(rows.catalog, (*keys.expressions, *statistics.columns), rows.choice)


@module(synonyms=["most"])
def commonest(column: Column | Measure, rows: Rows) -> Query:
    return _by_tally(column, rows, is_descending=True)


@module(synonyms=["least"])
def rarest(column: Column | Measure, rows: Rows) -> Query:
    return _by_tally(column, rows, is_descending=False)


@module(synonyms=["most", "highest"])
def header_of_largest(rows: Rows) -> Names | None:
    return _headers(rows, is_largest=True)


@module(synonyms=["least", "lowest"])
def header_of_smallest(rows: Rows) -> Names | None:
    return _headers(rows, is_largest=False)


@module(synonyms=["number"])
def with_statistic(query: Query) -> Query | None:
    """Also give the statistic by which its groups were picked or sorted."""
    used = contents(*query.select.expressions()).statistics
    if not used or used[0] in contents(*query.columns).statistics:
        return None
    return Query(query.catalog, (*query.columns, used[0]), query.choice, query.order)


# Sorting


@module()
def ascending(query: Query | Groups, key: Column | Aggregate) -> Query | None:
    return _sorted(query, key.expression, is_descending=False)


@module()
def descending(query: Query | Groups, key: Column | Aggregate) -> Query | None:
    return _sorted(query, key.expression, is_descending=True)


@module(synonyms=["alphabetical", "ascending"])
def in_order(query: Query | Groups) -> Query | None:
    """By its one statistic, or else by its one column of text."""
    return None if query.order else _sorted(query, _own_key(query), is_descending=False)


@module(synonyms=["descending"])
def in_reverse(query: Query | Groups) -> Query | None:
    return None if query.order else _sorted(query, _own_key(query), is_descending=True)


def _across(operator: str, one: Measure, other: Measure | float) -> Measure | None:
    right = other.expression if isinstance(other, Measure) else Constant(float(other))
    found = arithmetic(operator, one.expression, right)
    one.catalog.links.join(tables_in(found))
    return None if right == one.expression else Measure(one.catalog, found)


def _by_tally(column: Column, rows: Rows, is_descending: bool) -> Query:
    catalog, tables = rows.catalog, tables_in(*column.expressions)
    is_own = tables == rows.choice.scope.tables
    if is_own and (rows.has_fewer_than(3) or are_unique(catalog, column.expressions)):
        raise Undefined(_ALL_ALIKE)
    scope = catalog.widened(settled(catalog, rows.choice), tables).meeting(*is_filled(column))
    ranking = Ranking(tally := Statistic("count", None, scope), is_descending)
    query = Query(catalog, column.expressions, Choice(scope, ranking=ranking))
    [tallies] = executor.run(catalog, query.select._replace(columns=(tally,), ranking=None))
    if catalog.is_whole and len(query.arrays[0]) == len(tallies):
        raise Undefined(_ALL_ALIKE)
    return query


def _headers(rows: Rows, is_largest: bool) -> Names | None:
    """A row's numbers are compared across all columns but the first, and any of totals."""
    catalog, scope = rows.catalog, rows_only(rows)
    if (
        len(scope.tables) != 1
        or rows.count != 1
        or not (table := catalog.tables[min(scope.tables)]).is_ordered
    ):
        return None
    columns = [c for c in [*table.columns.values()][1:] if not c.name.lower().startswith("total")]
    fields = [
        Field(table.name, c.name, "numbers") for c in columns if c.quantities("numbers") is not None
    ]
    return Names(catalog, Headers(tuple(fields), scope, is_largest)) if fields[1:] else None


def _own_key(query: Query) -> Expression:
    keys = [column for column in query.columns if contents(column).is_summary] or [*query.columns]
    if keys[1:]:
        fields = (key for key in keys if isinstance(key, Field))
        keys = [field for field in fields if query.catalog.column(field).kind == "text"]
    if len(keys) != 1:
        raise Undefined("it has no one statistic, or column of text, to sort by")
    return keys[0]


def _sorted(query: Query, key: Expression, is_descending: bool) -> Query | None:
    sorting = Sorting(query.catalog.sort_key(key), is_descending)
    is_short = query.catalog.is_whole and len(query.arrays[0]) < 2
    if is_short or query.select.groups == () or any(sorting.key == key for key, _ in query.order):
        return None
    return Query(query.catalog, query.columns, query.choice, (*query.order, sorting))
