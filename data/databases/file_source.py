"""Queries over files: run on the cells that were read, and written for the files themselves."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa
from sqlglot import exp

from progsmith.common.cancelling import stopped_by
from progsmith.data.databases.database import RECORD, ROW, Field, Source, Table
from progsmith.data.databases.offline import PLAIN_NAME, keywords, scratch
from progsmith.data.databases.parts import literal, row_values
from progsmith.data.databases.readers import Layout
from progsmith.data.databases.trial import Trial
from progsmith.data.tables.cells import as_cell

Names = dict[Field, str]
"""The fields of one table that a query uses, and what it calls them."""


class FileSource(Source):
    dialect = "duckdb"

    def __init__(self, tables: Mapping[str, Table], layouts: Mapping[str, Layout]) -> None:
        self._tables, self._layouts = tables, layouts
        self._values: dict[Field, Any] = {}
        self._trials: dict[tuple[str, int], Trial] = {}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return FileSource, (self._tables, self._layouts)

    def arrow(self, name: str) -> Any:
        """Return a table's records in Arrow, with each column as the one type that it has."""
        table, parts = self._tables[name], {"number": "numbers", "date": "dates"}
        typed = {c.name: row_values(c, parts.get(c.kind, "")) for c in table.columns.values()}
        for called, values in typed.items():
            if pa.types.is_timestamp(values.type):
                days = values.cast(pa.date32())
                typed[called] = days if days.cast(values.type) == values else values
        content = pa.table(typed)
        return content if table.records is None else content.filter(table.records)

    def run(self, query: exp.Query) -> list[tuple[Any, ...]]:
        query, used = self._with_names(query)
        with closing(scratch()) as connection, stopped_by(connection.interrupt):
            for name, names in used.items():
                connection.register(name, self._tidy(name, names))
            rows = connection.execute(query.sql(self.dialect, identify=True)).fetchall()
        return [tuple(map(as_cell, row)) for row in rows]

    def written(self, query: exp.Query) -> str:
        query, used = self._with_names(query)
        relations, tidied = {name: self._relation(name, used[name]) for name in used}, []
        for name, relation in relations.items():
            if isinstance(relation, exp.Query):
                relations[name] = exp.to_identifier(f"tidy_{name}")
                tidied.append(exp.CTE(this=relation, alias=exp.TableAlias(this=relations[name])))
        qualifiers = {column.table for column in query.find_all(exp.Column)}
        for table in [table for table in query.find_all(exp.Table) if table.name in used]:
            relation = relations[table.name]
            if not table.alias and table.name in qualifiers and relation.name != table.name:
                table.set("alias", exp.TableAlias(this=exp.to_identifier(table.name)))
            table.set("this", relation.copy())
        if tidied:
            query.set("with_", exp.With(expressions=[*tidied, *query.ctes]))
        for word in query.find_all(exp.Identifier):
            is_plain = PLAIN_NAME.fullmatch(word.name) and word.name.lower() not in keywords()
            word.set("quoted", not is_plain)
        return query.sql(self.dialect)

    def _with_names(self, query: exp.Query) -> tuple[exp.Query, dict[str, Names]]:
        """Give each field a column of its own. The first of each column's keeps the user's name."""
        query = query.copy()
        tables = (table.name for table in query.find_all(exp.Table))
        used = {name: Names() for name in tables if name in self._tables}
        nodes = [node for node in query.find_all(exp.Column) if "field" in node.meta]
        for node in sorted(nodes, key=lambda node: node.meta["field"].part):
            field: Field = node.meta["field"]
            table, names = self._tables[field.table], used[field.table]
            if field.part == RECORD and table.records is None:
                node.replace(exp.true())
                continue
            if field.column and not table.columns[field.column].is_written:
                field = field._replace(part="")
            if field not in names:
                name = field.column or {ROW: "row_number", RECORD: "is_record"}[field.part]
                taken = {*map(str.lower, [*names.values(), *table.columns.keys() - {field.column}])}
                while name.lower() in taken:
                    name += f"_{field.part}"
                names[field] = name
            node.set("this", exp.to_identifier(names[field]))
        return query, used

    def _tidy(self, name: str, names: Names) -> Any:
        table, names = self._tables[name], names or {Field(name, "", ROW): "row_number"}
        for field in names.keys() - self._values.keys():
            if field.column:
                self._values[field] = row_values(table.columns[field.column], field.part)
            else:
                rows = np.arange(1, table.length + 1)
                self._values[field] = pa.array(rows if field.part == ROW else table.records)
        return pa.table({called: self._values[field] for field, called in names.items()})

    def _relation(self, name: str, names: Names) -> exp.Expr:
        """Return the file as DuckDB reads it, or a query that tidies it, or else the cells."""
        for trial, rows in self._tried(name):
            selected = []
            for field, called in names.items():
                if (found := trial.expression(field.column, field.part)) is None:
                    break
                is_same = isinstance(found, exp.Column) and found.name == called
                selected.append(found if is_same else exp.alias_(found, exp.to_identifier(called)))
            else:
                if not rows.find(exp.Where) and all(isinstance(s, exp.Column) for s in selected):
                    return trial.call
                return rows.select(*(s.copy() for s in selected or [exp.Star()]), append=False)
        return _listed(self._tidy(name, names))

    def _tried(self, name: str) -> Iterator[tuple[Trial, exp.Select]]:
        for at, reader in enumerate(self._layouts[name].readers()):
            if (name, at) not in self._trials:
                self._trials[name, at] = Trial(reader, self._tables[name], self._layouts[name])
            if (trial := self._trials[name, at]).rows:
                yield trial, trial.rows


def _listed(content: Any) -> exp.Select:
    rows = [*zip(*(column.to_pylist() for column in content.columns), strict=True)]
    cells = [
        exp.Tuple(expressions=[literal(value, "duckdb") for value in row])
        for row in rows or [(None,) * content.num_columns]
    ]
    names = [*map(exp.to_identifier, content.column_names)]
    alias = exp.TableAlias(this=exp.to_identifier("cells"), columns=names)
    query = exp.select("*").from_(exp.Values(expressions=cells, alias=alias))
    return query if rows else query.limit(0)
