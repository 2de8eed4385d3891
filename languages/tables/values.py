"""The values that modules pass to each other. Each stands for a part of one query."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NewType

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.answers import Result
from progsmith.data.databases.database import Link
from progsmith.languages.custom.values import Keyed
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra import executor
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import (
    Expression,
    Headers,
    Sorting,
    tables_in,
)
from progsmith.languages.tables.algebra.frames import frame_of
from progsmith.languages.tables.algebra.planning import Choice, has_repeats, select_of

MOST_ROWS_ANSWERED = 100_000
_DECODED_AT_ONCE = 16

Number = NewType("Number", float)
Text = NewType("Text", str)
Cells = NewType("Cells", frozenset[str])
"""An answer that an added module may give."""


class Column(Keyed):
    """One column, or several side by side."""

    def __init__(self, catalog: Catalog, *expressions: Expression) -> None:
        self.catalog, self.expressions = catalog, expressions
        self.key = frozenset(expressions)

    @property
    def expression(self) -> Expression:
        if self.expressions[1:]:
            raise Undefined("only one column will do there")
        return self.expressions[0]

    @property
    def values(self) -> Floats:
        """For each row, with NaN where it has none."""
        frame = frame_of(self.catalog, tables_in(self.expression))
        return np.asarray(executor.evaluate(frame, self.expression))

    def cells(self, positions: Integers) -> list[str]:
        decode = executor.decoder(self.catalog, self.expression)
        return [str(decode(value)) if value == value else "" for value in self.values[positions]]


class Measure(Column):
    """A number or a date for each row."""


class Role(Keyed):
    """A link that cannot be implied, since its tables have another or are the same."""

    def __init__(self, link: Link) -> None:
        self.key = self.link = link


class Rows(Keyed):
    """Rows that are the same on the data are one value, however they were described."""

    def __init__(self, catalog: Catalog, choice: Choice) -> None:
        self.catalog, self.choice, scope = catalog, choice, choice.scope
        self.frame = frame_of(catalog, scope.tables) if scope.tables else None
        self.flags = executor.flags_of(self.frame, scope.conditions) if self.frame else np.ones(1, bool)
        self.count = np.count_nonzero(self.flags)
        content = self.flags.tobytes() if catalog.is_whole else scope.conditions
        self.key = scope.tables, content, choice[1:]

    def has_fewer_than(self, count: float) -> bool:
        """Whether that is sure: an excerpt does not tell, and groups are not yet formed."""
        is_known = self.catalog.is_whole and self.frame is not None and not self.choice.is_of_groups
        return is_known and self.count < count


class Query(Keyed, Result):
    """An answer. On live data its rows come from its SQL."""

    def __init__(
        self,
        catalog: Catalog,
        columns: tuple[Expression, ...],
        choice: Choice,
        order: tuple[Sorting, ...] = (),
    ) -> None:
        self.catalog, self.columns, self.choice, self.order = catalog, columns, choice, order
        self.select = select = select_of(catalog, columns, choice, order)
        self.key = frozenset(select.columns), select[1:]
        self.width = len(select.columns)
        self.is_ordered = bool(order or (select.ranking and select.ranking.last > 1))
        self.arrays = executor.run(catalog, select)

    def sql(self) -> Any:
        from progsmith.languages.tables.algebra.sql import sql_of

        return sql_of(self.catalog, self.select, has_repeats(self.catalog, self.select))

    def first(self, count: int) -> Sequence[tuple[Any, ...]]:
        return self.rows[:count] if self.catalog.is_live else [*islice(self._distinct(), count)]

    @cached_property
    def rows(self) -> Sequence[tuple[Any, ...]]:
        return _fetched(self.catalog, self.sql()) if self.catalog.is_live else [*self._distinct()]

    @property
    def doubt(self) -> Any:
        return None if self.catalog.is_whole or self.first(1) not in ([], [(0,)]) else self.key

    @cached_property
    def _decoders(self) -> list[Any]:
        return [executor.decoder(self.catalog, column) for column in self.select.columns]

    def _distinct(self) -> Iterator[tuple[Any, ...]]:
        """Most queries are only glanced at, so their rows are decoded a few at a time."""
        seen, decoders = {(None,) * self.width}, self._decoders
        start, end = 0, _DECODED_AT_ONCE
        while start < len(self.arrays[0]):
            for coded in zip(*[array[start:end].tolist() for array in self.arrays], strict=True):
                pairs = zip(decoders, coded, strict=True)
                row = tuple([decode(value) if value == value else None for decode, value in pairs])
                if row not in seen:
                    seen.add(row)
                    yield row
            start, end = end, 4 * end


class Aggregate(Query):
    """Statistics. They are an answer as they stand, and can also be found for each group."""

    def __init__(self, catalog: Catalog, *expressions: Expression) -> None:
        super().__init__(catalog, expressions, Choice())

    @property
    def expression(self) -> Expression:
        if self.columns[1:]:
            raise Undefined("only one statistic will do there")
        return self.columns[0]


class Verdict(Query):
    """Yes or no."""


class Names(Keyed, Result):
    """An answer that is the names of columns."""

    width, is_ordered = 1, False

    def __init__(self, catalog: Catalog, headers: Headers) -> None:
        self.catalog, self.key = catalog, headers

    def sql(self) -> Any:
        from progsmith.languages.tables.algebra.sql import sql_of

        return sql_of(self.catalog, self.key)

    @cached_property
    def rows(self) -> Sequence[tuple[Any, ...]]:
        if self.catalog.is_live:
            return _fetched(self.catalog, self.sql())
        return [(name,) for name in executor.headers(self.catalog, self.key)]


def _fetched(catalog: Catalog, query: Any) -> list[tuple[Any, ...]]:
    limited = query if query.args.get("limit") else query.limit(MOST_ROWS_ANSWERED + 1)
    if len(rows := catalog.database.source.run(limited)) > MOST_ROWS_ANSWERED:
        raise Undefined(f"the answer has more than {MOST_ROWS_ANSWERED:,} rows")
    return [row for row in dict.fromkeys(map(tuple, rows)) if row.count(None) < len(row)]
