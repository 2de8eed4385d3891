"""The relational expressions into which every module is written, once.

They are plain tuples, so they compare and hash by content. A condition on a missing cell is false.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from progsmith.data.databases.database import Field, Link
from progsmith.data.tables.column import Cell

PERIODS = ("year", "year_quarter", "year_month", "day")
"""Operators that give the period of a date."""
WINDOWS = frozenset(["total", "previous"])
"""Operators that give a statistic's sum over all groups, or its value in the group before."""
WORD_END = "[^a-z0-9]"
"""It means the same to every dialect's patterns."""

_NOTHING: frozenset[str] = frozenset()


class Constant(NamedTuple):
    value: float
    is_date: bool = False
    """It is then in days since 1970 began."""


class Call(NamedTuple):
    operator: str
    arguments: tuple["Expression", ...]


class Among(NamedTuple):
    field: Field
    cells: tuple[Cell, ...]


class Like(NamedTuple):
    """A cell holds this text, in any letter case."""

    field: Field
    text: str
    at_start: bool = False
    at_end: bool = False
    is_word: bool = False
    """The text is then letters and digits in lower case, with no others beside it."""


class Lookup(NamedTuple):
    """A value of the row to which a link points."""

    link: Link
    value: "Expression"


class Scope(NamedTuple):
    """The rows of a join that meet all of some conditions. Tables between these are implied."""

    tables: frozenset[str] = frozenset()
    conditions: tuple["Expression", ...] = ()

    def meeting(self, *conditions: "Expression") -> "Scope":
        return self.merged(Scope(self.tables, conditions))

    def merged(self, other: "Scope") -> "Scope":
        ours, theirs = self.conditions, other.conditions
        conditions = distinct(ours + theirs) if ours and theirs else ours or theirs
        return Scope(self.tables | other.tables, conditions)


class Statistic(NamedTuple):
    """One value for each group, from those of its rows that are also in a scope of its own."""

    function: str
    """count, distinct, sum, avg, min, max or median."""
    argument: "Expression | None"
    scope: Scope
    unit: str | None = None
    """Each row of this table counts once, however often a join repeats it."""


class Ranking(NamedTuple):
    """Keep the rows, or groups, from one place to another in the order of a key."""

    key: "Expression"
    is_descending: bool
    first: int = 1
    last: int = 1
    breakers: tuple["Expression", ...] | None = None
    """What settles a tie. With None, all that tie share the place."""
    partition: tuple["Expression", ...] = ()


class Sorting(NamedTuple):
    key: "Expression"
    is_descending: bool = False


class Select(NamedTuple):
    columns: tuple["Expression", ...]
    scope: Scope
    groups: tuple["Expression", ...] | None = None
    """With no keys there is one group, and with None there are only rows."""
    having: tuple["Expression", ...] = ()
    ranking: Ranking | None = None
    order: tuple[Sorting, ...] = ()

    def expressions(self) -> list["Expression"]:
        """Return all that is computed for a row or a group."""
        found = [*self.columns, *self.having, *(sorting.key for sorting in self.order)]
        if ranking := self.ranking:
            found += [ranking.key, *ranking.partition, *(ranking.breakers or ())]
        return found


class Summary(NamedTuple):
    """A statistic of a query's last column or, with no function, its only value."""

    select: Select
    function: str = ""


class In(NamedTuple):
    keys: tuple["Expression", ...]
    select: Select


class Streak(NamedTuple):
    """The row is in the first of the longest unbroken runs of a scope's rows."""

    position: Field
    scope: Scope


class Headers(NamedTuple):
    """The names of the columns in which one row has its extreme number."""

    fields: tuple[Field, ...]
    scope: Scope
    is_largest: bool


Expression: TypeAlias = (
    Field | Constant | Call | Among | Like | Lookup | Statistic | Summary | In | Streak
)


def call(operator: str, *arguments: Expression) -> Call:
    return Call(operator, arguments)


def all_of(conditions: Iterable[Expression]) -> Expression:
    first, *others = conditions
    return Call("and", (first, *others)) if others else first


def distinct(expressions: Iterable[Expression]) -> tuple[Expression, ...]:
    return tuple(dict.fromkeys(expressions))


def terms_of(expression: Expression) -> Iterator[Expression]:
    """Yield an expression, and all that its operators combine."""
    yield expression
    if isinstance(expression, Call):
        for argument in expression.arguments:
            yield from terms_of(argument)


class Contents(NamedTuple):
    """What some expressions hold."""

    tables: frozenset[str]
    """Those whose rows their columns and measures need."""
    statistics: tuple[Statistic, ...]
    operators: frozenset[str]
    is_summary: bool


@lru_cache(2**12)
def contents(*expressions: Expression) -> Contents:
    if len(expressions) != 1:
        parts = [*map(contents, expressions)]
    elif type(only := expressions[0]) is Call:
        parts = [*map(contents, only.arguments)]
        parts.append(Contents(frozenset(), (), frozenset([only.operator]), False))
    else:
        table = only.link.table if type(only) is Lookup else getattr(only, "table", None)
        statistics = (only,) if type(only) is Statistic else ()
        tables = frozenset([table] if table else ())
        return Contents(tables, statistics, frozenset(), isinstance(only, Statistic | Summary))
    return Contents(
        _NOTHING.union(*[part.tables for part in parts]),
        sum([part.statistics for part in parts], ()),
        _NOTHING.union(*[part.operators for part in parts]),
        any(part.is_summary for part in parts),
    )


def tables_in(*expressions: Expression) -> frozenset[str]:
    return contents(*expressions).tables


def is_date(expression: Expression) -> bool:
    match expression:
        case Field(part=part):
            return part == "dates"
        case Constant():
            return expression.is_date
        case Lookup(value=value):
            return is_date(value)
        case Statistic("min" | "max", argument) if argument:
            return is_date(argument)
        case Summary(select, "" | "min" | "max"):
            return is_date(select.columns[-1])
    return False
