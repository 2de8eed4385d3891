"""A database that is too large to hold: a sample of it, and an index of its values."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from progsmith.data.databases.cache import cached
from progsmith.data.databases.database import Database, Table
from progsmith.data.databases.engine import Connection, Engine
from progsmith.data.databases.reading import lengths_of, read_tables
from progsmith.data.databases.sampling import knowing, sample
from progsmith.data.databases.value_index import ValueIndex
from progsmith.data.tables.column import Cell, Column

Place = tuple[str, str]
"""A table, and a column of it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class LargeDatabase(Database):
    source: Engine
    index: ValueIndex
    ranges: Mapping[Place, Sequence[int]] = field(default_factory=dict)
    """The least and the greatest cell of each sampled column of whole numbers."""

    def excerpt(self, question: str) -> Database:
        """Each named cell takes the place of one of the sample's, so that no data is read."""
        named: dict[Place, list[Cell]] = {}
        named |= {place: [*cells] for place, cells in self.index.find(question).items()}
        numbers = [int(digits) for digits in re.findall(r"\b\d{1,18}\b", question)]
        for (table, column), (low, high) in self.ranges.items():
            if self.tables[table].key == (column,):
                named[table, column] = [number for number in numbers if low <= number <= high]
        planter = _Planter(self, named)
        return replace(self, tables={name: planter.table(name) for name in self.tables})

    def whole(self) -> Database:
        with self.source.connected() as connection:
            tables = read_tables(self.source, connection, self.tables)
        tables = {name: replace(table, key=self.tables[name].key) for name, table in tables.items()}
        return Database(tables, self.source, self.links, self.glossary, notes=self.notes)


def read_sample(engine: Engine, connection: Connection, name: str) -> LargeDatabase:
    """Return it with no links yet. Only the first call for a version reads the data."""

    def write(file: Path) -> None:
        lengths = lengths_of(engine, connection, is_rough=False)
        tables, facts = sample(engine, connection, lengths)
        cells = {
            table.name: {n: [c.cells, c.codes.tolist()] for n, c in table.columns.items()}
            for table in tables.values()
        }
        kept = {"cells": cells, "facts": facts, "lengths": lengths, "notes": engine.catalog.notes}
        file.write_text(json.dumps(kept), "utf-8")

    kept = json.loads(cached(name, ".json", write).read_text("utf-8"))
    tables, facts = {}, kept["facts"]
    for table, cells in kept["cells"].items():
        columns = {n: Column(n, c, np.array(codes, np.int64)) for n, (c, codes) in cells.items()}
        length, key = len(next(iter(columns.values())).codes), engine.catalog.relations[table].key
        tables[table] = knowing(Table(table, columns, length, key), facts.get(table, {}))
    places = [(table, column) for table in tables for column in tables[table].columns]
    index = ValueIndex(
        engine, name, [(t, c) for t, c in places if _has_names(tables[t].columns[c])]
    )
    index.file()
    ranges = {(t, c): span for t, c in places if t in facts and (span := facts[t][c]["range"])}
    return LargeDatabase(
        tables,
        source=engine,
        is_whole=False,
        lengths=kept["lengths"],
        notes=kept["notes"],
        index=index,
        ranges=ranges,
    )


def _has_names(column: Column) -> bool:
    return column.kind == "text" or not column.cells


class _Planter:
    """Puts named cells into a sample, and makes some rows link to the rows that have them."""

    def __init__(self, database: Database, named: Mapping[Place, Sequence[Cell]]) -> None:
        self._database, self._named = database, named
        self._tables: dict[str, Table] = {}
        self._renamed: dict[Place, dict[str, Cell]] = {}
        self._named_rows: dict[str, list[int]] = {}
        self._targets = {
            (link.table, link.columns[0]): (link.target, link.keys[0])
            for link in database.links
            if len(link.columns) == 1
        }

    def table(self, name: str) -> Table:
        if name not in self._tables:
            table = self._tables[name] = self._database.tables[name]  # Links may run in a circle.
            columns = {own: self._column(table, column) for own, column in table.columns.items()}
            self._tables[name] = replace(table, columns=columns)
        return self._tables[name]

    def _column(self, table: Table, column: Column) -> Column:
        place = table.name, column.name
        wanted, renamed = [*self._named.get(place, ())], dict[str, Cell]()
        if (target := self._targets.get(place)) and target[0] != table.name:
            key, renamed = (
                self.table(target[0]).columns[target[1]],
                {**self._renamed.get(target, {})},
            )
            codes = key.codes[self._named_rows.get(target[0], [])]
            wanted += [key.cells[code] for code in codes if code >= 0]
        if not wanted and not renamed:
            return column

        is_text = not column.cells or isinstance(column.cells[0], str)
        texts = Column.of("", wanted).texts
        new = dict(zip(texts, texts if is_text else dict.fromkeys(wanted), strict=False))
        if table.length < self._database.lengths[table.name]:
            held = {*column.texts, *Column.of("", [*renamed.values()]).texts}
            spare = (text for text in column.texts if text not in new and text not in renamed)
            renamed |= zip(spare, (new[text] for text in new if text not in held), strict=False)
            column = _with_cells_renamed(column, renamed)
            self._renamed[place] = renamed
        codes = np.flatnonzero([text in new for text in column.texts])
        rows = (np.flatnonzero(column.codes == code)[0] for code in codes)
        self._named_rows.setdefault(table.name, []).extend(map(int, rows))
        return column


def _with_cells_renamed(column: Column, renamed: Mapping[str, Cell]) -> Column:
    cells = [renamed.get(text, cell) for text, cell in zip(column.texts, column.cells, strict=True)]
    result = Column.of(column.name, [cells[code] if code >= 0 else None for code in column.codes])
    result.has_missing, result.is_unique = column.has_missing, column.is_unique
    return result
