"""What the database engines share: connecting, and writing SQL with the user's own names."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from sqlglot import exp

from progsmith.common.cancelling import stopped_by
from progsmith.common.errors import InputError
from progsmith.data.databases.database import RECORD, ROW, Link, Source, Table
from progsmith.data.databases.offline import PLAIN_NAME
from progsmith.data.databases.parts import part_sql
from progsmith.data.tables.cells import as_cell

Connection = Any
"""A driver's. Its `execute` returns a cursor."""

_NUMBER = "#row"


class Relation(NamedTuple):
    """A table or a view, as its database declares it."""

    path: tuple[str, ...]
    """Its name, after its schema's if SQL needs that."""
    types: dict[str, str]
    """Of each column."""
    key: tuple[str, ...] = ()
    row_id: str = ""
    """The engine's hidden column that tells its rows apart, if it has one."""
    call: str = ""
    """For a file, the SQL that reads it."""

    @property
    def sql(self) -> str:
        return self.call or ".".join(map(quoted, self.path))


@dataclass
class Catalog:
    relations: dict[str, Relation] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    """As they are declared, which may be in another letter case, or with no `keys`."""
    keywords: frozenset[str] = frozenset()
    """The names that need quotes, in lower case."""
    notes: list[str] = field(default_factory=list)


class Engine(Source):
    """It holds no connection between queries, and so no lock."""

    has_ordered_rows = False
    before_sampling = ""
    """SQL after which a table's rows always come in the same order."""

    def __init__(self, where: str, identity: object) -> None:
        self.where, self.identity = where, identity
        """How messages name it, and how the cache does. Neither has a password."""
        self.catalog = Catalog()
        self.tables: Mapping[str, Table] = {}
        """What was read, which says how each column's cells are written."""

    @property
    @abstractmethod
    def errors(self) -> tuple[type[Exception], ...]:
        """The driver's."""

    @abstractmethod
    def connect(self) -> Connection:
        """Return a connection that cannot write."""

    @abstractmethod
    def read_catalog(self, connection: Connection) -> Catalog: ...

    @abstractmethod
    def version(self, connection: Connection) -> object:
        """Return something whose `repr` changes when the data does."""

    def interrupter(self, connection: Connection) -> Callable[[], object]:
        """Return what another thread calls to stop a query."""
        return cast(Callable[[], object], connection.interrupt)

    def needs_quotes(self, name: str) -> bool:
        return not PLAIN_NAME.fullmatch(name) or name.lower() in self.catalog.keywords

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        try:
            with closing(self.connect()) as connection, stopped_by(self.interrupter(connection)):
                yield connection
        except self.errors as error:
            raise InputError(f"{self.where}: {cause_of(error)}") from None

    def run(self, query: exp.Query) -> list[tuple[Any, ...]]:
        with self.connected() as connection:
            rows = connection.execute(self.written(query)).fetchall()
        return [tuple(map(as_cell, row)) for row in rows]

    def written(self, query: exp.Query) -> str:
        query = query.copy()
        for comparison in [*query.find_all(exp.EQ, exp.In)]:
            self._make_comparable(comparison)
        tables = [table for table in query.find_all(exp.Table) if table.name in self.tables]
        columns = [column for column in query.find_all(exp.Column) if "field" in column.meta]
        numbered = {c.meta["field"].table for c in columns if c.meta["field"].part == ROW}
        for column in columns:
            column.replace(self._expression(column))
        for table in tables:
            table.replace(self._relation(table, table.name in numbered))
        for name in query.find_all(exp.Identifier):
            name.set("quoted", self.needs_quotes(name.name))
        return query.sql(self.dialect)

    def _make_comparable(self, comparison: exp.Expr) -> None:
        """A link may join numbers to their text, which only SQLite compares as they are."""
        inner = comparison.args.get("query")
        sides = comparison.this, inner.selects[0] if inner else comparison.expression
        fields = [
            side.meta.get("field") if isinstance(side, exp.Column) else None for side in sides
        ]
        if self.dialect == "sqlite" or not all(f and f.column and not f.part for f in fields):
            return
        columns = [self.tables[f.table].columns[f.column] for f in fields if f]
        is_text = [column.origin.stored == "text" for column in columns]
        if is_text[0] != is_text[1] and all(column.cells for column in columns):
            number = sides[is_text[0]]
            is_float = isinstance(columns[is_text[0]].cells[0], float)
            number.replace(exp.cast(exp.cast(number, "bigint") if is_float else number, "text"))

    def _expression(self, node: exp.Column) -> exp.Expr:
        table, name, part = node.meta["field"]
        relation = self.catalog.relations[table]
        if part == RECORD:
            return exp.true()
        if part == ROW:
            return exp.column(relation.row_id or _NUMBER, node.table or None)
        raw: exp.Expr = exp.column(name, node.table or None)
        if relation.types[name] in ("enum", "character"):  # Neither sorts or matches as text does.
            raw = exp.cast(raw, "text")
        return part_sql(raw, self.tables[table].columns[name], part, self.dialect)

    def _relation(self, table: exp.Table, needs_row_id: bool) -> exp.Expr:
        relation, called = self.catalog.relations[table.name], table.alias_or_name
        *schema, name = relation.path
        real = exp.table_(name, schema[0] if schema else None)
        if relation.call:
            real = exp.Table(this=exp.Var(this=relation.call))
        if needs_row_id and not relation.row_id:
            order = exp.Order(expressions=[*map(exp.column, self.tables[table.name].columns)])
            number = exp.Window(
                this=exp.RowNumber(), order=None if self.has_ordered_rows else order
            )
            rows = exp.select(exp.Star(), number.as_(exp.to_identifier(_NUMBER))).from_(real)
            return rows.subquery(exp.to_identifier(called))
        if called != real.name or relation.call:
            real.set("alias", exp.TableAlias(this=exp.to_identifier(called)))
        return real


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text_sql(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


def cause_of(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def catalog_of(
    columns: Sequence[Any], keys: Iterable[Any], row_id: str, keywords: frozenset[str]
) -> Catalog:
    """Take the rows in which an engine with schemas lists its columns, and its keys.

    A table keeps its plain name if SQL finds it without its schema, or if no other has that name.
    """
    catalog, names = Catalog(keywords=keywords), dict[tuple[str, str], str]()
    relations = catalog.relations
    namesakes = Counter(table for _, table in {row[:2] for row in columns})
    for schema, table, is_visible, has_row_id, column, kind, is_plain in columns:
        name = table if is_visible or namesakes[table] == 1 else f"{schema}.{table}"
        names[schema, table], path = name, (table,) if is_visible else (schema, table)
        relation = relations.setdefault(name, Relation(path, {}, row_id=row_id * has_row_id))
        if not is_plain:
            catalog.notes.append(f"'{name}.{column}' is left out: it holds {kind}")
            continue
        relation.types[column] = kind
        if column.lower() == row_id:
            relations[name] = relation._replace(row_id="")
    for schema, table, own, its_schema, target, theirs in keys:
        name = names.get((schema, table), "")
        if name and target is None:
            relations[name] = relations[name]._replace(key=tuple(own))
        elif name and (its_schema, target) in names:
            catalog.links.append(Link(name, tuple(own), names[its_schema, target], tuple(theirs)))
    return catalog
