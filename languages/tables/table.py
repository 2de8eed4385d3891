"""A table as the modules see it. A set of its rows is an integer, with a bit for each row."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NewType

import numpy as np

from progsmith.common.arrays import Flags, Integers
from progsmith.languages.tables.column import TOTAL, Column, Measure

Rows = NewType("Rows", int)

_SETS_REMEMBERED, _MOST_ROWS_REMEMBERED = 4096, 1000


class Table:
    def __init__(self, columns: Iterable[Column]) -> None:
        self.columns = {column.name: column for column in columns}
        self.length = next(iter(self.columns.values())).length
        self._positions: dict[int, Integers] = {}

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Table, ([*self.columns.values()],)

    @cached_property
    def records(self) -> Rows:
        """All rows but totals and repeats of the header, which would be counted again."""
        is_total, like_header = np.zeros(self.length, bool), np.zeros(self.length, int)
        for at, column in enumerate(self.columns.values()):
            if at < 2:
                is_total |= column.says_total()
            like_header += column.equals(column.name)
        return self.rows(~is_total & (like_header <= max(1, len(self.columns) // 2)))

    @cached_property
    def series(self) -> dict[str, Measure]:
        """The columns across which one row's numbers may be compared, such as months."""
        named = [(name, column.numbers) for name, column in self.columns.items()][1:]
        return {name: found for name, found in named if found and not TOTAL.fullmatch(name)}

    def rows(self, flags: Flags) -> Rows:
        return Rows(int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little"))

    def records_where(self, flags: Flags) -> Rows:
        return Rows(self.rows(flags) & self.records)

    def positions(self, rows: Rows) -> Integers:
        if (found := self._positions.get(rows)) is None:
            packed = np.frombuffer(rows.to_bytes((self.length + 7) // 8, "little"), np.uint8)
            found = np.unpackbits(packed, bitorder="little").nonzero()[0]
            if self.length <= _MOST_ROWS_REMEMBERED and len(self._positions) < _SETS_REMEMBERED:
                self._positions[rows] = found
        return found
