"""A database as queries see it: its fields by name, as arrays, and what is sure about them."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.errors import suggest
from progsmith.data.answers import Answer, normalise
from progsmith.data.databases.database import RECORD, ROW, Database, Field
from progsmith.data.dates import date_in
from progsmith.data.tables.column import PIECES, Cell, Column
from progsmith.data.tables.names import in_any_case
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.expressions import (
    Among,
    Call,
    Constant,
    Expression,
    Lookup,
    Scope,
    Statistic,
    call,
)
from progsmith.languages.tables.algebra.joins import LinkGraph

_SORTED_AS = {"number": "numbers", "date": "dates"}


class Coded(NamedTuple):
    values: Floats
    """For each row: a quantity, a place in `cells`, or NaN."""
    cells: Sequence[Cell] = ()
    """In order."""


class Catalog:
    is_live = False
    """Answers then come from the source, and not from the rows that are held."""

    def __init__(self, database: Database) -> None:
        self.database, self.tables, self.is_whole = database, database.tables, database.is_whole
        self.links = LinkGraph(database)
        self._with_totals = {name for name in self.tables if self.tables[name].records is not None}
        self.coded, self.clock = cache(self._coded), cache(self._clock)
        self.as_answers = cache(self._as_answers)

    def name_of(self, table: str, column: str) -> str:
        """Return a column's name in programs."""
        return f"{table}.{column}" if len(self.tables) > 1 else column

    def field(self, name: str, part: str = "") -> Field:
        """A later export may have its headers in another letter case."""
        if (name := in_any_case(name, self._fields)) not in self._fields:
            raise Undefined(f"the data has no column '{name}'. {suggest(name, self._fields)}")
        field = Field(*self._fields[name], part)
        if part:
            self.coded(field)  # The column may not have that part.
        return field

    def column(self, field: Field) -> Column:
        return self.tables[field.table].columns[field.column]

    def _as_answers(self, field: Field) -> frozenset[Answer]:
        """Return its cells in normal form, with the empty text for a missing one."""
        return frozenset(map(normalise, [*self.coded(field).cells, ""]))

    def identity(self, table: str) -> tuple[Field, ...]:
        """Return what tells a table's rows apart."""
        key = self.tables[table].key
        return tuple(Field(table, name) for name in key) or (Field(table, "", ROW),)

    def _clock(self, table: str) -> Field | None:
        """Return the dates by which a table's rows are first or last: its first with years."""
        dated = (c for c in self.tables[table].columns.values() if c.kind == "date")
        names = (c.name for c in dated if all(d.year for d in map(date_in, c.texts[:20]) if d))
        return next((Field(table, name, "dates") for name in names), None)

    def sort_key(self, expression: Expression) -> Expression:
        """Amounts and dates that are written as text sort by their meaning."""
        if isinstance(expression, Call) and expression.operator == "weekday":
            return expression._replace(operator="day_of_week")
        if isinstance(expression, Lookup):
            return expression._replace(value=self.sort_key(expression.value))
        if isinstance(expression, Field) and not expression.part:
            column = self.column(expression)
            if column.cells and isinstance(column.cells[0], str):
                return expression._replace(part=_SORTED_AS.get(column.kind, ""))
        return expression

    def records(self, tables: frozenset[str]) -> Scope:
        """Return the rows of these tables' join, without any rows of totals."""
        with_totals = sorted(tables & self._with_totals) if self._with_totals else ()
        return Scope(tables, tuple([Field(name, "", RECORD) for name in with_totals]))

    def widened(self, scope: Scope, tables: frozenset[str]) -> Scope:
        return (
            scope if tables <= scope.tables else self.records(tables - scope.tables).merged(scope)
        )

    def filled(self, expression: Expression) -> tuple[Expression, ...]:
        """Return the condition that a value is there, unless it surely is."""
        return (call("not", call("missing", expression)),) * self.may_be_missing(expression)

    def blank(self, expression: Expression) -> tuple[Expression, ...]:
        """Return the condition that a cell is only a dash or the like, if any is."""
        if not isinstance(expression, Field) or expression.part:
            return ()
        column = self.column(expression)
        cells = tuple(column.cells[at] for at in np.flatnonzero(column.is_blank).tolist())
        return (Among(expression, cells),) if cells else ()

    def may_be_missing(self, expression: Expression) -> bool:
        match expression:
            case Field(column=""):
                return False
            case Field(part=""):
                return self.column(expression).has_missing
            case Field():
                is_typed = self.column(expression).kind != "text"
                is_unknown = self.column(expression).has_missing or not (self.is_whole or is_typed)
                return is_unknown or bool(np.isnan(self.coded(expression).values).any())
            case Call(operator, arguments):
                return operator in ("/", "previous") or any(map(self.may_be_missing, arguments))
            case Statistic(function):
                return function not in ("count", "distinct")
        return not isinstance(expression, Constant)

    @cached_property
    def _fields(self) -> dict[str, tuple[str, str]]:
        """A column's table may be left out. It is then the first that has such a column."""
        pairs = [(name, column) for name, table in self.tables.items() for column in table.columns]
        qualified = {f"{table}.{column}": (table, column) for table, column in pairs}
        bare = {column: (table, column) for table, column in reversed(pairs)}
        return bare | qualified if len(self.tables) > 1 else qualified | bare

    def _coded(self, field: Field) -> Coded:
        table = self.tables[field.table]
        if field.part == ROW:
            return Coded(np.arange(1.0, table.length + 1))
        if field.part == RECORD:
            return Coded(np.asarray(table.records))
        column = self.column(field)
        cells: Sequence[Cell] | None = column.cells if not field.part else None
        cells = column.pieces(field.part) if field.part in PIECES else cells
        if cells is not None:
            places = {cell: at for at, cell in enumerate(sorted(set(cells)))}
            by_cell = np.array([*map(places.__getitem__, cells), np.nan])
            return Coded(by_cell[column.codes], [*places])
        if (quantities := column.quantities(field.part)) is None:
            raise Undefined(f"column '{field.column}' has no {field.part.replace('_', ' ')}")
        return Coded(np.append(quantities, np.nan)[column.codes])
