"""Make a sample of a database that is too large to search, with an index of its values."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.data.databases.cache import cache_name, cached
from progsmith.data.databases.database import Database, Table
from progsmith.data.databases.engine import Connection, Engine, quoted
from progsmith.data.databases.excerpts import Sampled, with_cells
from progsmith.data.databases.reading import lengths_of, read_tables
from progsmith.data.databases.sampling import LINKS_FOLLOWED, evenly, knowing, sample
from progsmith.data.databases.value_index import MOST_CHARACTERS, Place, ValueIndex
from progsmith.data.tables.column import Column, Origin, texts_of

_BATCH = 200_000


def sample_of_engine(engine: Engine, connection: Connection, name: str) -> Sampled:
    """Return it with no links yet. Only the first call under a name reads the data."""

    def write(file: Path) -> None:
        lengths = lengths_of(engine, connection, is_rough=False)
        tables, facts = sample(engine, connection, lengths)
        cells = {
            table.name: {n: [c.cells, c.codes.tolist(), c.origin] for n, c in table.columns.items()}
            for table in tables.values()
        }
        kept = {"cells": cells, "facts": facts, "lengths": lengths, "notes": engine.catalog.notes}
        file.write_text(json.dumps(kept), "utf-8")

    kept = json.loads(cached(name, ".json", write).read_text("utf-8"))
    tables, facts = {}, kept["facts"]
    for called, saved in kept["cells"].items():
        columns = {
            column: Column(column, cells, np.array(codes, np.int32), Origin(*origin))
            for column, (cells, codes, origin) in saved.items()
        }
        length, key = len(next(iter(columns.values())).codes), engine.catalog.relations[called].key
        table = Table(called, columns, length, key, engine.has_ordered_rows)
        tables[called] = knowing(table, facts.get(called, {}))
    places = _text_columns(tables)
    index = ValueIndex(name, places, partial(_cells_in_engine, engine))
    index.file()
    ranges = {(t, c): span for t in facts for c in facts[t] if (span := facts[t][c]["range"])}
    return Sampled(
        tables,
        engine,
        lengths=kept["lengths"],
        notes=kept["notes"],
        index=index,
        ranges=ranges,
        read_whole=partial(_read_whole, engine, [*tables]),
    )


def sample_of_held(database: Database) -> Sampled:
    """Its source has every row in memory, but programs are too slow to try on them all."""
    tables = database.tables
    rows = {name: _records_among(table, evenly(table.length)) for name, table in tables.items()}
    for link in [*database.links] * LINKS_FOLLOWED:
        own = [_at(tables[link.table].columns[name], rows[link.table]) for name in link.columns]
        wanted, target = {*texts_of(own)}, tables[link.target]
        keys = [target.columns[name] for name in link.keys]
        if wanted := wanted - {*texts_of([_at(key, rows[link.target]) for key in keys])}:
            meets = np.ones(target.length, bool)
            for key, column in zip(keys, own, strict=True):
                texts = {*column.texts}
                meets &= np.array([*(text in texts for text in key.texts), False])[key.codes]
            found = np.flatnonzero(meets)[: 100 * len(wanted)]
            places = dict(zip(texts_of([_at(key, found) for key in keys]), found, strict=True))
            more = np.array([places[key] for key in wanted & places.keys()], np.int64)
            rows[link.target] = np.union1d(rows[link.target], more)

    places_of_text, digest = _text_columns(tables), hashlib.sha256()
    for table, name in places_of_text:  # A table in memory has no other version.
        digest.update(ascii((table, name, tables[table].columns[name].cells)).encode())
    index = ValueIndex(
        cache_name(digest.digest(), ""), places_of_text, partial(_cells_held, tables)
    )
    ranges = {
        (table.name, key): [numbers.min(), numbers.max()]
        for table in tables.values()
        for key in table.key
        if table.columns[key].kind == "number"
        and (numbers := table.columns[key].quantities("numbers")) is not None
    }
    return Sampled(
        {name: _table_at(table, rows[name]) for name, table in tables.items()},
        database.source,
        database.links,
        lengths={name: table.length for name, table in tables.items()},
        notes=database.notes,
        index=index,
        ranges=ranges,
        read_whole=partial(dict, tables),
    )


def _records_among(table: Table, rows: Integers) -> Integers:
    return rows if table.records is None or len(rows) == table.length else rows[table.records[rows]]


def _at(column: Column, rows: Integers) -> Column:
    cells = [column.cells[code] if code >= 0 else None for code in column.codes[rows].tolist()]
    return with_cells(column, cells)


def _table_at(table: Table, rows: Integers) -> Table:
    if len(rows) == table.length:
        return table
    columns = {name: _at(column, rows) for name, column in table.columns.items()}
    records = None if table.records is None else table.records[rows]
    return replace(table, columns=columns, length=len(rows), records=records)


def _text_columns(tables: Mapping[str, Table]) -> list[Place]:
    columns = ((table.name, c) for table in tables.values() for c in table.columns.values())
    return [(table, column.name) for table, column in columns if column.kind == "text"]


def _cells_held(tables: Mapping[str, Table], table: str, column: str) -> Iterator[Sequence[str]]:
    yield tables[table].columns[column].texts


def _cells_in_engine(engine: Engine, table: str, column: str) -> Iterator[Sequence[str]]:
    text, relation = f"CAST({quoted(column)} AS TEXT)", engine.catalog.relations[table]
    with engine.connected() as connection:
        query = (
            f"SELECT DISTINCT {text} FROM {relation.sql} WHERE length({text}) <= {MOST_CHARACTERS}"
        )
        cursor = connection.execute(query)
        while rows := cursor.fetchmany(_BATCH):
            yield [cell for [cell] in rows]


def _read_whole(engine: Engine, names: Sequence[str]) -> dict[str, Table]:
    with engine.connected() as connection:
        return read_tables(engine, connection, names)
