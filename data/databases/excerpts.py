"""A sample of a large database, into which the cells that a question names are put."""

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from progsmith.data.databases.database import Database, Table
from progsmith.data.databases.value_index import Place, ValueIndex
from progsmith.data.tables.column import Cell, Column, coded


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampled(Database):
    is_whole: bool = False
    index: ValueIndex
    ranges: Mapping[Place, Sequence[float]]
    """The least and the greatest cell of some columns of numbers, among them the keys."""
    read_whole: Callable[[], Mapping[str, Table]]

    def excerpt(self, question: str) -> Database:
        """Each named cell takes the place of one of the sample's, so that no data is read."""
        named, numbers = self.index.find(question), re.findall(r"\b[1-9]\d{0,17}\b", question)
        for (table, column), (low, high) in self.ranges.items():
            if self.tables[table].key == (column,):
                named[table, column] = [n for n in numbers if low <= int(n) <= high]
        planter = _Planter(self, named)
        return replace(self, tables={name: planter.table(name) for name in self.tables})

    def whole(self) -> Database:
        tables = {n: replace(t, key=self.tables[n].key) for n, t in self.read_whole().items()}
        return Database(tables, self.source, self.links, self.glossary, notes=self.notes)


def with_cells(column: Column, cells: Sequence[Cell | None]) -> Column:
    """Return a column of other rows, that still tells what is true of the whole table."""
    result = Column(column.name, *coded(cells), column.origin._replace(asides=()))
    result.has_missing, result.is_unique = column.has_missing, column.is_unique
    return result


class _Planter:
    """Puts named cells into a sample, and makes some rows link to the rows that have them."""

    def __init__(self, database: Database, named: Mapping[Place, Sequence[str]]) -> None:
        self._database, self._named = database, named
        self._tables: dict[str, Table] = {}
        self._renamed: dict[Place, dict[str, str]] = {}
        self._named_rows: dict[str, list[int]] = {}
        self._targets = {
            (link.table, link.columns[0]): (link.target, link.keys[0])
            for link in database.links
            if len(link.columns) == 1 and link.table != link.target
        }

    def table(self, name: str) -> Table:
        if name not in self._tables:
            table = self._tables[name] = self._database.tables[name]  # Links may run in a circle.
            columns = {own: self._column(table, column) for own, column in table.columns.items()}
            self._tables[name] = replace(table, columns=columns)
        return self._tables[name]

    def _column(self, table: Table, column: Column) -> Column:
        place, renamed = (table.name, column.name), dict[str, str]()
        wanted = dict.fromkeys(self._named.get(place, ()))
        if target := self._targets.get(place):
            key = self.table(target[0]).columns[target[1]]
            codes = key.codes[self._named_rows.get(target[0], [])]
            wanted |= dict.fromkeys(key.texts[code] for code in codes if code >= 0)
            renamed |= self._renamed.get(target, {})
        if not wanted and not renamed:
            return column

        if table.length < self._database.lengths[table.name]:
            held = {renamed.get(text, text) for text in column.texts}
            spare = (text for text in column.texts if text not in wanted and text not in renamed)
            renamed |= zip(spare, [text for text in wanted if text not in held], strict=False)
            self._renamed[place] = renamed
        column = _with_cells_renamed(column, renamed)
        codes = np.flatnonzero([text in wanted for text in column.texts])
        rows = (int(np.argmax(column.codes == code)) for code in codes)
        self._named_rows.setdefault(table.name, []).extend(rows)
        return column


def _with_cells_renamed(column: Column, renamed: Mapping[str, str]) -> Column:
    cells: list[Cell | None] = [*column.cells, None]
    for at, text in enumerate(column.texts):
        with contextlib.suppress(KeyError, ValueError):  # A column of numbers takes no other text.
            cells[at] = type(column.cells[at])(renamed[text])
    return with_cells(column, [cells[code] for code in column.codes])
