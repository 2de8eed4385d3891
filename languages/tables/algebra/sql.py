"""Write a query as the SQL that a person would, for its source to fill in with its own names."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sqlglot import Dialect, exp

from progsmith.data.databases.database import Field, Link
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import (
    WINDOWS,
    WORD_END,
    Among,
    Call,
    Constant,
    Expression,
    Headers,
    In,
    Like,
    Lookup,
    Scope,
    Select,
    Sorting,
    Statistic,
    Streak,
    Summary,
    contents,
    distinct,
    tables_in,
    terms_of,
)
from progsmith.languages.tables.algebra.operators import LABELS, as_iso
from progsmith.languages.tables.algebra.sql_operators import (
    applied,
    fill,
    has_match,
    literal,
    median_of,
    negated,
    statistic_of,
)

Sql = Any
"""A node of sqlglot's."""

_LONGEST_RUN = """
    SELECT unnest(places) FROM (
        SELECT list(n) AS places
        FROM (SELECT n, n - row_number() OVER (ORDER BY n) AS run FROM :rows)
        GROUP BY run ORDER BY count(*) DESC, run LIMIT 1
    )
"""


def sql_of(catalog: Catalog, query: Select | Headers, is_distinct: bool = False) -> exp.Select:
    if isinstance(query, Headers):
        return _headers(catalog, query)
    written = Writer(catalog, query).select(is_distinct)
    if isinstance(first := query.columns[0], Call) and LABELS.get(first.operator) is bool:
        verdict = exp.case().when(written.selects[0], literal("yes")).else_(literal("no"))
        return written.select(verdict, append=False)
    return written


class Writer:
    """For one SELECT. A subquery never refers to the query around it, so it has its own."""

    def __init__(self, catalog: Catalog, select: Select) -> None:
        self._catalog, self._select, self._scope = catalog, select, select.scope
        self._dialect = catalog.database.source.dialect
        self._join = catalog.links.join(select.scope.tables) if select.scope.tables else None
        self._joined: dict[Link | Statistic, tuple[Sql, Sql]] = {}
        """What is joined besides the scope's tables, each with its condition."""
        self._outer: dict[Expression, str] = {}
        """Once the query has been wrapped in another, the name of each of its values."""
        self._needs_rows = select.groups != ()

    def select(self, is_distinct: bool = False, names: Sequence[str] = ()) -> exp.Select:
        select, ranking = self._select, self._select.ranking
        query, having = exp.Select(), select.having
        if contents(*select.expressions()).operators & WINDOWS and (having or ranking):
            query = self._wrapped(query).where(*map(self.write, having))
        elif having:
            query = query.having(*map(self.write, having))
        order = select.order
        if ranking:
            keys = (
                Sorting(ranking.key, ranking.is_descending),
                *map(Sorting, ranking.breakers or ()),
            )
            if ranking.breakers is None or ranking.partition or order:
                query = self._ranked(query, keys)
                order = order or (*map(Sorting, ranking.partition), *keys[: ranking.last > 1])
            else:
                query, order = query.limit(ranking.last - ranking.first + 1), keys
                query = query.offset(ranking.first - 1) if ranking.first > 1 else query
        columns = [*map(self.write, select.columns)]
        query = query.select(*(map(exp.alias_, columns, names) if names else columns))
        query = query.order_by(*map(self._ordered, order)) if order else query
        return self._completed(query.distinct() if is_distinct else query)

    def write(self, expression: Expression, alias: str = "") -> Sql:
        if expression in self._outer:
            return exp.column(self._outer[expression])
        match expression:
            case Field(table, column):
                written = exp.column(column or expression.part, table=alias or table)
                written.meta["field"] = expression
                return written
            case Constant(value, is_a_date):
                return literal(as_iso(value) if is_a_date else value)
            case Call():
                return self._call(expression, alias)
            case Among(field, (cell,)):
                return self.write(field).eq(literal(cell))
            case Among(field, cells):
                return self.write(field).isin(*map(literal, cells))
            case Like():
                return self._like(expression)
            case Lookup(link, value):
                return self.write(value, self._looked_up(link))
            case Statistic():
                return self._statistic(expression)
            case Summary():
                return self._summary(expression)
            case In(keys, select):
                values = [*map(self.write, keys)]
                subquery = Writer(self._catalog, self._unjoined(select)).select().subquery()
                return exp.In(this=exp.tuple_(*values) if keys[1:] else values[0], query=subquery)
            case Streak():
                return self._streak(expression)

    def _completed(self, query: exp.Select) -> exp.Select:
        """Add the rows that the query is about, unless it has been wrapped in another."""
        if self._outer or not self._join or not self._needs_rows:
            return query
        query = query.from_(exp.table_(self._join.first))
        query = query.where(*map(self.write, self._scope.conditions))
        if groups := self._select.groups:
            query = query.group_by(*map(self.write, groups))
        for step in self._join.steps:
            pairs = ((Field(step.start, one), Field(step.end, other)) for one, other in step.pairs)
            equal = (self.write(one).eq(self.write(other)) for one, other in pairs)
            query = query.join(exp.table_(step.end), on=exp.and_(*equal))
        for table, condition in self._joined.values():
            query = query.join(table, on=condition, join_type="left")
        if not query.args.get("joins"):
            for column in query.walk(prune=lambda node: isinstance(node, exp.Subquery)):
                if isinstance(column, exp.Column):
                    column.set("table", None)
        return query

    def _wrapped(self, query: exp.Select, *more: Sql) -> exp.Select:
        """Return a query of this one's values, since SQL cannot filter on a window."""
        values = distinct(self._select.expressions())
        names = _names(values)
        inner = query.select(*map(exp.alias_, map(self.write, values), names), *more)
        outer = exp.Select().from_(self._completed(inner).subquery("ranked" if more else "grouped"))
        self._outer = dict(zip(values, names, strict=True))
        return outer

    def _ranked(self, query: exp.Select, keys: Sequence[Sorting]) -> exp.Select:
        ranking, place = self._select.ranking, exp.column("place")
        assert ranking
        function = exp.Rank() if ranking.breakers is None else exp.RowNumber()
        query = self._wrapped(query, self._window(function, ranking.partition, keys).as_("place"))
        if ranking.first == ranking.last:
            return query.where(place.eq(ranking.last))
        return query.where(place <= ranking.last)

    def _window(
        self, function: Sql, partition: Iterable[Expression], keys: Iterable[Sorting]
    ) -> Sql:
        ordered = [*map(self._ordered, keys)]
        order = exp.Order(expressions=ordered) if ordered else None
        return exp.Window(this=function, partition_by=[*map(self.write, partition)], order=order)

    def _ordered(self, sorting: Sorting) -> Sql:
        """Missing values come last. That is not said where there are none."""
        default = Dialect.get_or_raise(self._dialect).NULL_ORDERING
        is_first = default == ("nulls_are_large" if sorting.is_descending else "nulls_are_small")
        is_first &= not self._catalog.may_be_missing(sorting.key)
        written = self.write(sorting.key)
        return exp.Ordered(this=written, desc=sorting.is_descending or None, nulls_first=is_first)

    def _call(self, expression: Call, alias: str) -> Sql:
        arguments = [self.write(argument, alias) for argument in expression.arguments]
        keys = self._select.groups or ()
        if expression.operator == "total":
            return self._window(exp.Sum(this=arguments[0]), (), ())
        if expression.operator == "previous":
            return self._window(exp.Lag(this=arguments[0]), keys[:-1], map(Sorting, keys[-1:]))
        if expression.operator == "not":
            return negated(arguments[0], self._may_be_unknown(expression.arguments[0]))
        if expression.operator == "*" and all(map(self._may_overflow, expression.arguments)):
            arguments[0] = exp.cast(arguments[0], "bigint")
        return applied(expression.operator, arguments, self._dialect)

    def _may_overflow(self, factor: Expression) -> bool:
        """A product of small integers has their type, except in SQLite."""
        if isinstance(factor, Field) and factor.column and self._dialect != "sqlite":
            return type(next(iter(self._catalog.column(factor).cells), None)) is int
        return isinstance(factor, Constant) and factor.value % 1 == 0

    def _may_be_unknown(self, condition: Expression) -> bool:
        """SQL's NOT of a test on a missing value is not true."""
        match condition:
            case Call("missing" | "not"):
                return False
            case Call("and" | "or", arguments):
                return any(map(self._may_be_unknown, arguments))
            case Among(field) | Like(field):
                return self._catalog.may_be_missing(field)
            case In(keys, select):
                are_there = (self._catalog.filled(column) for column in select.columns)
                is_sure = all(set(there) <= set(select.scope.conditions) for there in are_there)
                return not is_sure or any(map(self._catalog.may_be_missing, keys))
        return self._catalog.may_be_missing(condition)

    def _like(self, like: Like) -> Sql:
        cell = self.write(like.field)
        if self._catalog.column(like.field).origin.stored not in ("", "text"):
            cell = exp.cast(cell, "text")
        if like.is_word:
            return has_match(cell, WORD_END + like.text + WORD_END, self._dialect)
        text = re.sub(r"[%_\\]", r"\\\g<0>", like.text)
        pattern = literal("%" * (not like.at_start) + text + "%" * (not like.at_end))
        kind = exp.Like if self._dialect == "sqlite" else exp.ILike
        written = kind(this=cell, expression=pattern)
        return written if text == like.text else exp.Escape(this=written, expression=literal("\\"))

    def _looked_up(self, link: Link) -> str:
        alias = "_".join([*link.columns, link.target])
        ours = (self.write(Field(link.table, column)) for column in link.columns)
        theirs = (self.write(Field(link.target, key), alias) for key in link.keys)
        condition = exp.and_(*(one.eq(other) for one, other in zip(ours, theirs, strict=True)))
        self._joined[link] = exp.table_(link.target, alias=alias), condition
        return alias

    def _unjoined(self, select: Select) -> Select:
        """The keys that a link points to can be had without their own table."""
        if select.groups is not None or select.ranking or len(select.columns) > 1:
            return select
        [key], join = select.columns, self._catalog.links.join(select.scope.tables)
        tested = (term for condition in select.scope.conditions for term in terms_of(condition))
        used = {table for term in tested for table in _tables_tested(term)}
        steps = [step for step in join.steps if {step.start, step.end} & tables_in(key)]
        if len(steps) != 1 or not isinstance(key, Field) or key.table in used or key.part:
            return select
        link, others = steps[0].link, join.tables - {key.table}
        is_key = (link.target, link.keys) == (key.table, (key.column,))
        if not is_key or len(self._catalog.links.join(others).steps) > 1 or join.is_ambiguous:
            return select
        pointer = Field(link.table, link.columns[0])
        scope = Scope(others, select.scope.conditions).meeting(*self._catalog.filled(pointer))
        return Select((pointer,), scope)

    def _statistic(self, statistic: Statistic) -> Sql:
        """Where this query's join would repeat or lose its rows, it is found before joining."""
        catalog, scope = self._catalog, self._scope.merged(statistic.scope)
        function, argument, _, unit = statistic
        join = catalog.links.join(scope.tables)
        is_repeated = unit is not None and unit not in join.grain
        if is_repeated and function == "count" and len(key := catalog.identity(unit or "")) == 1:
            function, argument, is_repeated = "distinct", key[0], False
        is_apart = is_repeated or (function == "median" and self._dialect == "sqlite")
        if is_apart or join != self._join:
            return self._apart(statistic, scope, is_apart)
        self._needs_rows = True
        extra = [c for c in statistic.scope.conditions if c not in self._scope.conditions]
        written = statistic_of(function, argument and self.write(argument))
        where = exp.Where(this=exp.and_(*map(self.write, extra))) if extra else None
        return exp.Filter(this=written, expression=where) if where else written

    def _apart(self, statistic: Statistic, scope: Scope, needs_rows_listed: bool) -> Sql:
        keys, function = self._select.groups or (), statistic.function
        names = [f"key_{at + 1}" for at in range(len(keys))]
        if needs_rows_listed:
            identity = self._catalog.identity(statistic.unit) if statistic.unit else ()
            columns = (*keys, statistic.argument or Constant(1.0), *identity)
            labels = [*names, "value", *(f"id_{at + 1}" for at in range(len(identity)))]
            rows = Writer(self._catalog, Select(columns, scope)).select(bool(identity), labels)
            query = self._summarised(function, rows, names)
        else:
            select = Select((*keys, statistic), scope, keys)
            query = Writer(self._catalog, select).select(names=[*names, "value"])
        if not keys:
            return query.subquery()
        place = [*dict.fromkeys([*self._joined, statistic])].index(statistic)
        alias = f"{function}_{place + 1}"
        equal = []
        for key, name in zip(keys, names, strict=True):
            kind = exp.NullSafeEQ if self._catalog.may_be_missing(key) else exp.EQ
            equal.append(kind(this=self.write(key), expression=exp.column(name, alias)))
        self._joined[statistic] = query.subquery(alias), exp.and_(*equal)
        value = exp.Max(this=exp.column("value", alias))  # A group has only one.
        is_count = function in ("count", "distinct")
        return applied("or_zero", [value], self._dialect) if is_count else value

    def _summarised(self, function: str, rows: exp.Select, keys: Sequence[str] = ()) -> exp.Select:
        """Return a statistic of the column `value`, for each group."""
        if function == "median" and self._dialect == "sqlite":
            return median_of(rows, keys)
        value = statistic_of(function, None if function == "count" else exp.column("value"))
        query = exp.select(*map(exp.column, keys), value.as_("value")).from_(
            rows.subquery("listed")
        )
        return query.group_by(*map(exp.column, keys)) if keys else query

    def _summary(self, summary: Summary) -> Sql:
        writer, width = Writer(self._catalog, summary.select), len(summary.select.columns)
        if not summary.function:
            return writer.select().subquery()
        rows = writer.select(names=[*(f"key_{at}" for at in range(1, width)), "value"])
        return self._summarised(summary.function, rows).subquery()

    def _streak(self, streak: Streak) -> Sql:
        """Within a run, a row's number is the same distance ahead of its place in the scope."""
        rows = Writer(self._catalog, Select((streak.position,), streak.scope)).select(names=["n"])
        longest: Sql = exp.maybe_parse(_LONGEST_RUN, dialect="duckdb")
        fill(longest, rows)
        return exp.In(this=self.write(streak.position), query=longest.subquery())


def _tables_tested(term: Expression) -> frozenset[str]:
    if isinstance(term, In):
        return tables_in(*term.keys)
    return tables_in(term.field if isinstance(term, Among | Like) else term)


def _headers(catalog: Catalog, query: Headers) -> exp.Select:
    names = exp.array(*(literal(field.column) for field in query.fields))
    row = Writer(catalog, Select(query.fields, query.scope)).select()
    pairs = (
        exp.Explode(this=names).as_("header"),
        exp.Explode(this=exp.array(*row.selects)).as_("n"),
    )
    best = exp.Window(this=statistic_of("max" if query.is_largest else "min", exp.column("n")))
    listed = row.select(*pairs, append=False).subquery()
    return exp.select("header").from_(listed).qualify(exp.column("n").eq(best))


def _names(values: Iterable[Expression]) -> list[str]:
    """Name each value after its column or its statistic. SQL may ignore letter case."""
    names, taken = [], {"place"}
    for value in values:
        label = value.column if isinstance(value, Field) else getattr(value, "function", "")
        name = label or "value"
        while name.lower() in taken:
            name += "_2"
        taken.add(name.lower())
        names.append(name)
    return names
