"""DuckDB files."""

import re
from pathlib import Path

from progsmith.data.databases.database import Link
from progsmith.data.databases.engine import (
    Catalog,
    Connection,
    Engine,
    Relation,
    names_of,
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
    SELECT schema_name, table_name, constraint_column_names, referenced_table,
           referenced_column_names
    FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')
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
        catalog = Catalog(keywords=keywords())
        columns, relations = connection.execute(_COLUMNS).fetchall(), catalog.relations
        names = names_of(row[:3] for row in columns)
        for schema, table, is_visible, has_row_id, column, kind in columns:
            name, path = names[schema, table], (table,) if is_visible else (schema, table)
            relation = relations.setdefault(name, Relation(path, {}, row_id="rowid" * has_row_id))
            if column is None or ODD_TYPE.match(kind):
                catalog.notes.append(f"'{name}.{column}' is left out: it holds {kind}")
                continue
            relation.types[column] = kind
            if column.lower() == "rowid":
                relations[name] = relation._replace(row_id="")
        for schema, table, own, target, keys in connection.execute(_KEYS).fetchall():
            name = names[schema, table]
            if target is None:
                relations[name] = relations[name]._replace(key=tuple(own))
            else:
                target = names.get((schema, target), target)
                catalog.links.append(Link(name, tuple(own), target, tuple(keys)))
        return catalog
