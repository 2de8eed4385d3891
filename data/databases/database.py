"""What is known of a database: its tables, their links, and the rows that are held in memory."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from progsmith.common.arrays import Flags
from progsmith.data.tables.column import Column

if TYPE_CHECKING:
    from sqlglot import exp

MOST_ROWS = 100_000
"""A table with more is not held whole, and programs are chosen on an excerpt of it."""

ROW, RECORD = "row", "record"
"""The parts of a `Field` that has no column. A row's number counts from 1 in a file, and in a
database it only tells rows apart. `RECORD` is the condition that a row is no total."""


class Field(NamedTuple):
    """A column's cells or, with a `part`, their `Column.quantities` or `Column.pieces`."""

    table: str
    column: str
    part: str = ""


class Formula(NamedTuple):
    operator: str
    """One of + - * /."""
    left: "Formula | Field | float"
    right: "Formula | Field | float"


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: Mapping[str, Column]
    length: int
    """The rows that are held."""
    key: tuple[str, ...] = ()
    """Columns that tell its rows apart, and are never missing."""
    is_ordered: bool = False
    """It is a file's, so its rows have an order."""
    records: Flags | None = None
    """Where some rows are totals or repeats of the header, the others."""


class Link(NamedTuple):
    table: str
    columns: tuple[str, ...]
    target: str
    keys: tuple[str, ...]
    is_to_one: bool = True
    """No row matches several of the target's."""
    is_declared: bool = True


@dataclass(frozen=True)
class Glossary:
    """What the user's file beside the data says."""

    names: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)
    """Other names for each table and column. A table's own are under the column ""."""
    codes: Mapping[tuple[str, str], Mapping[str, str]] = field(default_factory=dict)
    """For a table and column, what some of its cells mean."""
    measures: Mapping[str, Formula | Field] = field(default_factory=dict)
    faults: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """For a section and an entry of it that was left out, why it does not fit the data."""


class Source(ABC):
    """Where the data is. It can be sent to a worker, and connects when it is first used.

    A query names a table as `exp.Table`, maybe with an alias. Each `exp.Column` of such a table has
    `meta["field"]`, a `Field`, and the table's alias or name as its `table`, unless that is clear.
    A date must become something that compares with ISO text.
    """

    dialect: str
    """sqlglot's name for it."""

    @abstractmethod
    def written(self, query: "exp.Query") -> str:
        """Return SQL that runs as it stands on the user's own data."""

    @abstractmethod
    def run(self, query: "exp.Query") -> list[tuple[Any, ...]]:
        """Return the rows that `written` gives, with each value as `Column.cells` would have it."""


@dataclass(frozen=True, eq=False)
class Database:
    tables: Mapping[str, Table]
    source: Source
    links: Sequence[Link] = ()
    glossary: Glossary = field(default_factory=Glossary)
    is_whole: bool = True
    """Every row is held. Otherwise the tables have a sample, in which links still meet."""
    lengths: Mapping[str, int] = field(default_factory=dict)
    """How many rows each table has in all, where they are not all held."""
    notes: Sequence[str] = ()
    """On what was left out, or read in a way that its user should know of."""

    def excerpt(self, question: str) -> "Database":
        """Return it with rows that hold the values which the question may name.

        Those rows are made up, to choose a program on. Only `source` has the answer.
        """
        return self

    def whole(self) -> "Database":
        """Return it with every row held, however many there are. Each call reads them."""
        return self
