"""Make one query of some columns and a choice of rows. Its joins and its groups are implied."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from progsmith.data.databases.database import Field
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import (
    PERIODS,
    Call,
    Expression,
    In,
    Ranking,
    Scope,
    Select,
    Sorting,
    Statistic,
    Summary,
    all_of,
    call,
    distinct,
    has_operator,
    statistics_in,
    tables_in,
    terms_of,
)

_NAMES_ROWS = 0.9  # A column of text with so many different cells is a name, and no category.


class Some(NamedTuple):
    """A test of a group: whether some, all or none of these choices have rows of it."""

    operator: str
    """One of or, and, not."""
    choices: tuple["Choice", ...]


class Choice(NamedTuple):
    """Rows, and tests of the groups that they will form once it is known what is asked for."""

    scope: Scope = Scope()
    subject: str | None = None
    """The table that was named. Its rows are then what is counted, or what a group is."""
    having: tuple[Expression, ...] = ()
    tests: tuple[Some, ...] = ()
    ranking: Ranking | None = None
    ranked: Scope | None = None
    """The rows among which a ranking of rows has picked the scope. A ranking of groups has none."""

    @property
    def is_of_groups(self) -> bool:
        return bool(self.having or self.tests or (self.ranking and not self.ranked))


def select_of(
    catalog: Catalog,
    columns: tuple[Expression, ...],
    choice: Choice,
    order: tuple[Sorting, ...] = (),
) -> Select:
    ranking = choice.ranking
    columns = distinct([*ranking.partition, *columns]) if ranking and ranking.partition else columns
    plain = tuple(column for column in columns if not _is_summary(column))
    plain_keys = [key for key, _ in order if not _is_summary(key)]
    scope = catalog.widened(choice.scope, _tables_of([*plain, *plain_keys]))
    group_ranking = None if choice.ranked else ranking
    select = Select(columns, scope, None, choice.having, group_ranking, order)
    statistics = statistics_in(select.expressions())
    if plain and len(plain) < len(columns) and not statistics_in(columns):
        raise Undefined("a statistic of groups cannot be found for each group")
    if choice.is_of_groups and not plain:
        raise Undefined("nothing says what the groups are")
    keys = _group_keys(catalog, plain, choice, statistics) if statistics or choice.tests else ()
    if choice.tests:
        tests = (_tested(catalog, test, _shortest(catalog, keys)) for test in choice.tests)
        select = select._replace(scope=scope.meeting(*tests))
    if statistics or len(plain) < len(columns):
        return _grouped(catalog, select, keys, statistics)
    return _in_ranked_order(catalog, select, choice) if ranking else select


def settled(catalog: Catalog, choice: Choice, keys: Sequence[Expression] = ()) -> Scope:
    """Return the rows of the groups that pass: the subject's rows, or else those of these keys."""
    if not choice.is_of_groups:
        return choice.scope
    if not (keys := catalog.identity(choice.subject) if choice.subject else tuple(keys)):
        raise Undefined("nothing says what the groups are")
    scope = catalog.widened(choice.scope, _tables_of(keys))
    if not (choice.having or choice.ranking):
        return scope.meeting(*(_tested(catalog, test, keys) for test in choice.tests))
    return scope.meeting(In(keys, select_of(catalog, keys, choice)))


def unit_of(catalog: Catalog, tables: frozenset[str]) -> str | None:
    """Return a table that has a row for each row of the join."""
    return next(iter(catalog.links.join(tables).grain), None)


def has_repeats(catalog: Catalog, select: Select) -> bool:
    """Whether its SQL should say DISTINCT. A sorted query cannot, and grouping needs none."""
    if select.groups is not None or select.order or select.ranking:
        return False
    grain = catalog.links.join(select.scope.tables).grain
    return not any(table in grain for table in _identified(catalog, select.columns))


def _grouped(
    catalog: Catalog, select: Select, keys: tuple[Expression, ...], statistics: list[Statistic]
) -> Select:
    """What all the statistics share decides which groups there are, as a WHERE would."""
    scope, scopes = select.scope, [statistic.scope for statistic in statistics]
    joins = {catalog.links.join(scope.tables | other.tables) for other in scopes}
    if len(joins) == 1 and not has_operator(select.expressions(), ["even_none"]):
        shared = [c for c in scopes[0].conditions if all(c in s.conditions for s in scopes[1:])]
        scope = scope.merged(Scope(scopes[0].tables, tuple(shared)))
    sortable = [*map(catalog.sort_key, keys)]
    sorted_by = [key for key, _ in select.order if not _is_summary(key)]
    if not set(sorted_by) <= set(sortable):
        raise Undefined("groups can be sorted only by their own keys and statistics")
    ranking, order = select.ranking, select.order
    if ranking and ranking.breakers is not None:
        ranking = ranking._replace(breakers=keys)
    if keys and not (order or ranking or select.having) and any(map(_is_period, keys)):
        order = tuple(map(Sorting, keys))
    return Select(select.columns, scope, distinct([*sorted_by, *keys]), select.having, ranking, order)


def _group_keys(
    catalog: Catalog, plain: tuple[Expression, ...], choice: Choice, statistics: list[Statistic]
) -> tuple[Expression, ...]:
    """Two customers of one name are two groups. A period comes last, as growth runs along it."""
    about = frozenset[str]().union(*(s.scope.tables for s in statistics), *map(_tested_tables, choice.tests))
    named = [column.table for column in plain if isinstance(column, Field) and _is_name(catalog, column)]
    owners = [table for table in ([choice.subject] if plain else []) + named if table]
    owner = next((table for table in owners if about - {table}), None)
    if owner and owner not in _identified(catalog, plain):
        plain = (*catalog.identity(owner), *plain)
    return tuple(sorted(distinct(plain), key=_is_period))


def _shortest(catalog: Catalog, keys: tuple[Expression, ...]) -> tuple[Expression, ...]:
    """Keys that tell one table's rows apart say no more than its identity."""
    tables = _tables_of(keys)
    is_one_row = len(tables) == 1 and tables <= _identified(catalog, keys)
    return catalog.identity(*tables) if is_one_row and catalog.tables[min(tables)].key else keys


def _tested(catalog: Catalog, test: Some, keys: tuple[Expression, ...]) -> Expression:
    found = []
    for choice in test.choices:
        select = select_of(catalog, keys, choice)
        are_there = (there for key in keys for there in catalog.filled(key))
        found.append(In(keys, select._replace(scope=select.scope.meeting(*are_there))))
    return call("not", all_of(found)) if test.operator == "not" else call(test.operator, *found)


def _tested_tables(test: Some) -> frozenset[str]:
    scopes = [c.scope for c in test.choices]
    scopes += [s.scope for c in test.choices for s in statistics_in(c.having)]
    return frozenset[str]().union(*(scope.tables for scope in scopes))


def _in_ranked_order(catalog: Catalog, select: Select, choice: Choice) -> Select:
    """Where the columns add no rows, the query can rank them itself, as with LIMIT."""
    ranking, ranked = choice.ranking, choice.ranked
    assert ranking and ranked
    if ranking.breakers is None and not ranking.partition:
        return select
    scope = catalog.widened(ranked, select.scope.tables)
    if unit_of(catalog, ranked.tables) not in catalog.links.join(scope.tables).grain:
        return select._replace(order=select.order or (Sorting(ranking.key, ranking.is_descending),))
    is_by_place = isinstance(ranking.key, Field) and not ranking.key.column
    breakers = () if is_by_place else tuple(c for c in select.columns if c != ranking.key)
    return select._replace(
        scope=scope, ranking=ranking._replace(breakers=None if ranking.breakers is None else breakers)
    )


def _identified(catalog: Catalog, columns: Sequence[Expression]) -> set[str]:
    """Return the tables whose rows these columns tell apart."""
    fields = [column for column in columns if isinstance(column, Field)]
    unique = {f.table for f in fields if f.column and not f.part and catalog.column(f).is_unique}
    return unique | {f.table for f in fields if set(catalog.identity(f.table)) <= set(fields)}


def _is_name(catalog: Catalog, field: Field) -> bool:
    if field.part:
        return False
    column = catalog.column(field)
    return column.kind == "text" and len(column.cells) >= _NAMES_ROWS * len(column.codes)


def _is_summary(expression: Expression) -> bool:
    if type(expression) is Field:
        return False
    return any(isinstance(term, Statistic | Summary) for term in terms_of(expression))


def _is_period(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.operator in (*PERIODS, "year")


def _tables_of(expressions: Iterable[Expression]) -> frozenset[str]:
    return frozenset[str]().union(*map(tables_in, expressions))
