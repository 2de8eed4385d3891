"""The values that modules pass to each other. Each stands for a part of one query."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NewType

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.answers import Answer, Result, items_of
from progsmith.data.databases.database import Field, Link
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
from progsmith.languages.tables.algebra.operators import numbered
from progsmith.languages.tables.algebra.planning import Choice, has_repeats, select_of

MOST_ROWS_ANSWERED = 100_000
_DECODED_AT_ONCE = 128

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

    def supplies(self, answer: Answer) -> bool:
        """Whether every row of an answer has one of its cells."""
        if not isinstance(field := self.expression, Field):
            return True
        cells, rows = self.catalog.as_answers(field), items_of(answer)
        return all(not cells.isdisjoint(row if isinstance(row, tuple) else [row]) for row in rows)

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
        self.flags = (
            executor.flags_of(self.frame, scope.conditions) if self.frame else np.ones(1, bool)
        )
        self.count = int(np.count_nonzero(self.flags))
        content = self.flags.tobytes() if catalog.is_whole else scope.conditions
        self.key = scope.tables, content, choice[1:]

    def overlaps(self, other: "Rows") -> bool:
        is_same_join = self.choice.scope.tables == other.choice.scope.tables
        return is_same_join and bool((self.flags & other.flags).any())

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
        self._peeked: list[tuple[Any, ...]] = []
        self._unpeeked = _decoded(catalog, select.columns, self.arrays)

    def sql(self) -> Any:
        from progsmith.languages.tables.algebra.sql import sql_of

        return sql_of(self.catalog, self.select, has_repeats(self.catalog, self.select))

    def first(self, count: int) -> Sequence[tuple[Any, ...]]:
        return self.rows[:count] if self.catalog.is_live else self.peek(count)

    def peek(self, count: int) -> Sequence[tuple[Any, ...]]:
        """Return the first rows of those that are held in memory."""
        if len(self._peeked) < count:
            self._peeked += islice(self._unpeeked, count - len(self._peeked))
        return self._peeked[:count]

    @cached_property
    def rows(self) -> Sequence[tuple[Any, ...]]:
        return (
            _fetched(self.catalog, self.sql())
            if self.catalog.is_live
            else self.peek(self.most_rows)
        )

    @property
    def most_rows(self) -> int:
        return len(self.rows) if self.catalog.is_live else len(self.arrays[0])

    @property
    def is_conclusive(self) -> bool:  # type: ignore[override]
        return self.catalog.is_whole or self.catalog.is_live or self.peek(1) not in ([], [(0,)])

    def plain(self) -> Any:
        if len(self.rows) > MOST_ROWS_ANSWERED:
            raise Undefined(f"the answer has more than {MOST_ROWS_ANSWERED:,} rows")
        return super().plain()


class Aggregate(Query):
    """Statistics. They are an answer as they stand, and can also be found for each group."""

    def __init__(self, catalog: Catalog, *expressions: Expression) -> None:
        super().__init__(catalog, expressions, Choice())

    @property
    def expression(self) -> Expression:
        if self.columns[1:]:
            raise Undefined("only one statistic will do there")
        return self.columns[0]


class Groups(Query):
    """Statistics for each group."""


class Verdict(Query):
    """Yes or no."""


class Names(Keyed, Result):
    """An answer that is the names of columns."""

    key: Headers
    width = 1

    def __init__(self, catalog: Catalog, headers: Headers) -> None:
        self.catalog, self.key = catalog, headers

    def sql(self) -> Any:
        from progsmith.languages.tables.algebra.sql import sql_of

        return sql_of(self.catalog, self.key)

    @cached_property
    def rows(self) -> Sequence[tuple[Any, ...]]:
        if self.catalog.is_live:
            return _fetched(self.catalog, self.sql())
        return self.peek(len(self.key.fields))

    def peek(self, count: int) -> Sequence[tuple[Any, ...]]:
        return [(name,) for name in executor.headers(self.catalog, self.key)[:count]]


def _decoded(
    catalog: Catalog, columns: Sequence[Expression], arrays: Sequence[Floats]
) -> Iterator[tuple[Any, ...]]:
    """Yield each different row. Most queries are only glanced at, so this takes a few at a time."""
    decoders = [executor.decoder(catalog, column) for column in columns]
    seen: set[tuple[Any, ...]] = {(None,) * len(columns)}
    for part in _parts(arrays):
        for coded in zip(*[array.tolist() for array in part], strict=True):
            pairs = zip(decoders, coded, strict=True)
            row = tuple([decode(value) if value == value else None for decode, value in pairs])
            if row not in seen:
                seen.add(row)
                yield row


def _parts(arrays: Sequence[Floats]) -> Iterator[Sequence[Floats]]:
    """The rest of a long result is mostly repeats, which NumPy drops more quickly."""
    yield [array[:_DECODED_AT_ONCE] for array in arrays]
    if len(arrays[0]) > _DECODED_AT_ONCE:
        rest = np.arange(_DECODED_AT_ONCE, len(arrays[0]))
        if len(rest) > _DECODED_AT_ONCE:
            rest = np.sort(np.unique(numbered(arrays)[0], return_index=True)[1])
        for start in range(0, len(rest), _DECODED_AT_ONCE):
            yield [array[rest[start : start + _DECODED_AT_ONCE]] for array in arrays]


def _fetched(catalog: Catalog, query: Any) -> list[tuple[Any, ...]]:
    limited = query if query.args.get("limit") else query.limit(MOST_ROWS_ANSWERED + 1)
    if len(rows := catalog.database.source.run(limited)) > MOST_ROWS_ANSWERED:
        return rows
    return [row for row in dict.fromkeys(map(tuple, rows)) if row.count(None) < len(row)]
