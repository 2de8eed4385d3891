"""DuckDB files."""

import re
from pathlib import Path

from progsmith.data.databases.engine import (
    Catalog,
    Connection,
    Engine,
    catalog_of,
    quoted,
    text_sql,
)
from progsmith.data.databases.offline import keywords, offline
from progsmith.data.databases.places import file_version

_COLUMNS = """
    SELECT schema_name, table_name, schema_name = 'main',
           table_oid IN (SELECT table_oid FROM duckdb_tables()), column_name, data_type
    FROM duckdb_columns() WHERE NOT internal ORDER BY schema_name, table_name, column_index
"""
_KEYS = """
    SELECT schema_name, table_name, constraint_column_names, schema_name, (
        SELECT t.table_name FROM duckdb_tables() t
        WHERE t.schema_oid = k.schema_oid AND lower(t.table_name) = lower(referenced_table)
    ), referenced_column_names
    FROM duckdb_constraints() k WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')
    ORDER BY schema_name, table_name, constraint_index
"""
_ATTACHED = "SELECT database_name FROM duckdb_databases() WHERE path IS NOT NULL"
ODD_TYPE = re.compile(r"BLOB|JSON|STRUCT|MAP|UNION|GEOMETRY|VARIANT|.*\]$")


class DuckDb(Engine):
    dialect = "duckdb"

    def __init__(self, path: Path) -> None:
        super().__init__(str(path), path.resolve())
        self._path = path.resolve()

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        import duckdb

        return (duckdb.Error,)

    def connect(self) -> Connection:
        # `duckdb.connect` would refuse a file that this process has open with other settings.
        connection = offline().execute(
            f"ATTACH {text_sql(str(self._path))} (READ_ONLY, TYPE duckdb)"
        )
        [[name]] = connection.execute(_ATTACHED).fetchall()
        return connection.execute(f"USE {quoted(name)}")

    def version(self, connection: Connection) -> object:
        return file_version(self._path)

    def read_catalog(self, connection: Connection) -> Catalog:
        columns = [
            (*place, name, kind, name is not None and not ODD_TYPE.match(kind))
            for *place, name, kind in connection.execute(_COLUMNS).fetchall()
        ]
        return catalog_of(columns, connection.execute(_KEYS).fetchall(), "rowid", keywords())
