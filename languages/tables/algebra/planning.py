"""Make one query of some columns and a choice of rows. Its joins and its groups are implied."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from progsmith.data.databases.database import Field
from progsmith.data.tables.column import PIECES
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import (
    PERIODS,
    Call,
    Contents,
    Expression,
    In,
    Ranking,
    Scope,
    Select,
    Sorting,
    all_of,
    call,
    contents,
    distinct,
    tables_in,
)
from progsmith.languages.tables.linking.terms import name_words, term, terms

_NAMING = frozenset(terms("name title first last full given family surname fname lname"))
_SHARED_NAMES = 0.3  # The share of repeats above which a name is a category.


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

    @property
    def tests_a_statistic(self) -> bool:
        """With nothing to form groups, that is a test of it overall."""
        return bool(self.having and not (self.subject or self.tests or self.ranking))


def select_of(
    catalog: Catalog,
    columns: tuple[Expression, ...],
    choice: Choice,
    order: tuple[Sorting, ...] = (),
) -> Select:
    ranking = choice.ranking
    if ranking and ranking.partition:
        columns = distinct([*ranking.partition, *columns])
    ranks_groups = ranking is not None and not choice.ranked
    select = Select(
        columns, choice.scope, None, choice.having, ranking if ranks_groups else None, order
    )
    held = contents(*select.expressions())
    scope, plain = catalog.widened(choice.scope, held.tables), columns
    if held.is_summary:
        plain = tuple([column for column in columns if not contents(column).is_summary])
        if plain and not held.statistics:
            raise Undefined("a statistic of groups cannot be found for each group")
    if not plain and choice.is_of_groups:
        raise Undefined("nothing says what the groups are")
    keys = (
        _group_keys(catalog, plain, choice, held)
        if plain and (held.is_summary or choice.tests)
        else ()
    )
    if choice.tests:
        scope = scope.meeting(
            *(_tested(catalog, t, _shortest(catalog, keys)) for t in choice.tests)
        )
    if held.is_summary:
        return _grouped(catalog, select, scope, keys, held)
    select = Select(columns, scope, order=order)
    return _in_ranked_order(catalog, select, choice) if ranking else select


def settled(catalog: Catalog, choice: Choice, keys: Sequence[Expression] = ()) -> Scope:
    """Return the rows of the groups that pass: the subject's rows, or else those of these keys."""
    if not choice.is_of_groups:
        return choice.scope
    if not (keys := catalog.identity(choice.subject) if choice.subject else tuple(keys)):
        raise Undefined("nothing says what the groups are")
    scope = catalog.widened(choice.scope, tables_in(*keys))
    if not (choice.having or choice.ranking):
        return scope.meeting(*(_tested(catalog, test, keys) for test in choice.tests))
    return scope.meeting(In(keys, select_of(catalog, keys, choice)._replace(columns=keys)))


def unit_of(catalog: Catalog, tables: frozenset[str]) -> str | None:
    """Return a table that has a row for each row of the join."""
    return next(iter(catalog.links.join(tables).grain), None)


def has_repeats(catalog: Catalog, select: Select) -> bool:
    """Whether its SQL should say DISTINCT. Grouping needs none, and it allows no hidden order."""
    is_sorted_by_other = any(key not in select.columns for key, _ in select.order)
    if select.groups is not None or is_sorted_by_other or select.ranking:
        return False
    return not are_unique(catalog, select.columns, select.scope.tables)


def are_unique(
    catalog: Catalog, columns: Sequence[Expression], tables: frozenset[str] | None = None
) -> bool:
    """Whether no two rows of a join, by default their own, can have the same cells there."""
    grain = catalog.links.join(tables or tables_in(*columns)).grain
    return not _identified(catalog, columns).isdisjoint(grain)


def _grouped(
    catalog: Catalog, select: Select, scope: Scope, keys: tuple[Expression, ...], held: Contents
) -> Select:
    """What all the statistics share decides which groups there are, as a WHERE would."""
    if held.statistics and "even_none" not in held.operators:
        shared, *others = (statistic.scope for statistic in held.statistics)
        for other in others:
            joins = (catalog.links.join(scope.tables | s.tables) for s in (shared, other))
            if other.tables != shared.tables and len(set(joins)) > 1:
                break
            shared = Scope(
                shared.tables, tuple(c for c in shared.conditions if c in other.conditions)
            )
        else:
            scope = scope.merged(shared)
    columns, _, _, having, ranking, order = select
    if not keys:
        return Select(columns, scope, ())
    if "previous" in held.operators and not _runs_in_order(catalog, keys[-1]):
        raise Undefined("growth needs groups that are periods or numbers")
    if ranking and ranking.breakers is not None:
        ranking = ranking._replace(breakers=keys)
    if sorted_by := [key for key, _ in order if not contents(key).is_summary]:
        if not set(sorted_by) <= set(map(catalog.sort_key, keys)):
            raise Undefined("groups can be sorted only by their own keys and statistics")
        keys = distinct([*sorted_by, *keys])
    elif not (order or ranking or having) and _is_period(keys[-1]):
        order = tuple(map(Sorting, keys))
    return Select(columns, scope, keys, having, ranking, order)


def _group_keys(
    catalog: Catalog, plain: tuple[Expression, ...], choice: Choice, held: Contents
) -> tuple[Expression, ...]:
    """Two customers of one name are two groups. A period comes last, as growth runs along it."""
    about = {table for statistic in held.statistics for table in statistic.scope.tables}
    about.update(*map(_tested_tables, choice.tests))
    named = (c.table for c in plain if type(c) is Field and _is_name(catalog, c))
    owner = next(
        (table for table in chain([choice.subject], named) if table and about - {table}), None
    )
    if owner and owner not in _identified(catalog, plain):
        plain = distinct([*catalog.identity(owner), *plain])
    return tuple(sorted(plain, key=_is_period)) if plain[1:] else plain


def _shortest(catalog: Catalog, keys: tuple[Expression, ...]) -> tuple[Expression, ...]:
    """Keys that tell one table's rows apart say no more than its identity."""
    tables = tables_in(*keys)
    is_one_row = len(tables) == 1 and tables <= _identified(catalog, keys)
    return catalog.identity(*tables) if is_one_row and catalog.tables[min(tables)].key else keys


def _tested(catalog: Catalog, test: Some, keys: tuple[Expression, ...]) -> Expression:
    found = []
    for choice in test.choices:
        select = select_of(catalog, keys, choice)._replace(columns=keys)
        are_there = (there for key in keys for there in catalog.filled(key))
        found.append(In(keys, select._replace(scope=select.scope.meeting(*are_there))))
    return call("not", all_of(found)) if test.operator == "not" else call(test.operator, *found)


def _tested_tables(test: Some) -> frozenset[str]:
    scopes = [c.scope for c in test.choices]
    scopes += [s.scope for c in test.choices for s in contents(*c.having).statistics]
    return frozenset[str]().union(*(scope.tables for scope in scopes))


def _in_ranked_order(catalog: Catalog, select: Select, choice: Choice) -> Select:
    """Where the columns add and lose no rows, the query can rank them itself, as with LIMIT."""
    ranking, ranked = choice.ranking, choice.ranked
    assert ranking and ranked
    if ranking.breakers is None and not ranking.partition:
        return select
    scope = catalog.widened(ranked, select.scope.tables)
    join, joined = catalog.links.join(scope.tables), catalog.links.join(ranked.tables).tables
    added = (step.link for step in join.steps if not {step.start, step.end} <= joined)
    may_lose = any(catalog.may_be_missing(Field(link.table, link.columns[0])) for link in added)
    if may_lose or unit_of(catalog, ranked.tables) not in join.grain:
        return select._replace(order=select.order or (Sorting(ranking.key, ranking.is_descending),))
    is_by_place = isinstance(ranking.key, Field) and not ranking.key.column
    breakers = () if is_by_place else tuple(c for c in select.columns if c != ranking.key)
    return select._replace(
        scope=scope,
        ranking=ranking._replace(breakers=None if ranking.breakers is None else breakers),
    )


def _identified(catalog: Catalog, columns: Sequence[Expression]) -> set[str]:
    """Return the tables whose rows these columns tell apart."""
    fields = [column for column in columns if isinstance(column, Field)]
    unique = {f.table for f in fields if f.column and not f.part and catalog.column(f).is_unique}
    return unique | {f.table for f in fields if set(catalog.identity(f.table)) <= set(fields)}


def _is_name(catalog: Catalog, field: Field) -> bool:
    """It is called the name of its own table's rows, and few of those share one."""
    if field.part or not _is_called_a_name(field.table, field.column):
        return False
    column = catalog.column(field)
    repeats = len(column.codes) - len(column.cells)
    return column.kind == "text" and repeats <= max(1, _SHARED_NAMES * len(column.codes))


@lru_cache(2**12)
def _is_called_a_name(table: str, column: str) -> bool:
    return set(map(term, name_words(column))) - set(map(term, name_words(table))) <= _NAMING


def _runs_in_order(catalog: Catalog, key: Expression) -> bool:
    if not isinstance(key, Field):
        return _is_period(key)
    is_text = key.part in PIECES or (not key.part and catalog.column(key).kind == "text")
    return not is_text and catalog.sort_key(key) == key


def _is_period(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.operator in PERIODS
