"""SQLite files."""

import functools
import os
import re
import sqlite3
from contextlib import closing
from itertools import groupby
from pathlib import Path

from progsmith.data.databases.database import Link
from progsmith.data.databases.engine import Catalog, Connection, Engine, Relation, cause_of
from progsmith.data.databases.places import file_version

_RELATIONS = r"""
    SELECT name, sql FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
"""
_COLUMNS = "SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden != 1"
_LINKS = """SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY -id, seq"""
_NO_ROW_ID = re.compile(r"^\s*CREATE\s+VIEW|WITHOUT\s+ROWID", re.IGNORECASE)


class Sqlite(Engine):
    dialect = "sqlite"
    errors = (sqlite3.Error,)

    def __init__(self, path: Path) -> None:
        super().__init__(str(path), path.resolve())
        self._path = path.resolve()

    def connect(self) -> Connection:
        # In WAL mode even a reader makes files, unless it is told that nobody is writing.
        is_fixed = not os.access(self._path.parent, os.W_OK) and not any(
            Path(f"{self._path}-{log}").exists() for log in ("wal", "journal")
        )
        address = f"{self._path.as_uri()}?mode=ro&immutable={is_fixed:d}"
        connection = sqlite3.connect(address, uri=True)
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.execute("BEGIN")  # So that all tables are read as of one moment.
        return connection

    def version(self, connection: Connection) -> object:
        return file_version(self._path)

    def needs_quotes(self, name: str) -> bool:
        return super().needs_quotes(name) or _is_keyword(name)

    def read_catalog(self, connection: Connection) -> Catalog:
        catalog = Catalog()
        for name, sql in connection.execute(_RELATIONS).fetchall():
            try:
                columns = connection.execute(_COLUMNS, [name]).fetchall()
            except sqlite3.OperationalError as error:
                catalog.notes.append(f"'{name}' is left out: {cause_of(error)}")
                continue
            types = {column: kind for column, kind, _ in columns}
            key = tuple(column for column, _, place in columns if place)
            has_row_id = not _NO_ROW_ID.search(sql) and "rowid" not in map(str.lower, types)
            catalog.relations[name] = Relation((name,), types, key, "rowid" * has_row_id)
            pairs = connection.execute(_LINKS, [name]).fetchall()
            for (_, target), link in groupby(pairs, key=lambda pair: pair[:2]):
                *_, sources, keys = zip(*link, strict=True)
                catalog.links.append(Link(name, sources, target, tuple(filter(None, keys))))
        return catalog


@functools.cache
def _is_keyword(name: str) -> bool:
    """SQLite lists its keywords only to C, and takes most of them as names."""
    probe = f'SELECT {name}, {name}.{name} FROM (SELECT 7 AS "{name}") AS {name}'
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            return connection.execute(probe).fetchall() != [(7, 7)]
        except sqlite3.Error:
            return True
