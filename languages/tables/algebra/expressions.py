"""The relational expressions into which every module is written, once.

They are plain tuples, so they compare and hash by content. A condition on a missing cell is false.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from progsmith.data.databases.database import Field, Link
from progsmith.data.tables.column import Cell

COMPARISONS = ("=", "<", ">", "<=", ">=")
PERIODS = ("year_month", "year_quarter", "weekday", "day")
"""Operators that give the period of a date, as a label."""
WINDOWS = ("total", "previous")
"""Operators that give a statistic's sum over all groups, or its value in the group before."""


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


class Lookup(NamedTuple):
    """A value of the row to which a link points."""

    link: Link
    value: "Expression"


class Scope(NamedTuple):
    """The rows of a join that meet all of some conditions. Tables between these are implied."""

    tables: frozenset[str] = frozenset()
    conditions: tuple["Expression", ...] = ()

    def meeting(self, *conditions: "Expression") -> "Scope":
        return Scope(self.tables, distinct([*self.conditions, *conditions]))

    def merged(self, other: "Scope") -> "Scope":
        return Scope(self.tables | other.tables, distinct([*self.conditions, *other.conditions]))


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
    """One value from a query's last column: a statistic of it or, with no function, its only one."""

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


def statistics_in(expressions: Iterable[Expression]) -> list[Statistic]:
    return [term for whole in expressions for term in terms_of(whole) if type(term) is Statistic]


def has_operator(expressions: Iterable[Expression], operators: Iterable[str]) -> bool:
    terms = (term for whole in expressions for term in terms_of(whole))
    return any(type(term) is Call and term.operator in operators for term in terms)


@lru_cache(2**14)
def tables_in(expression: Expression) -> frozenset[str]:
    """Return the tables whose rows a column or a measure needs."""
    if isinstance(expression, Field):
        return frozenset([expression.table])
    if isinstance(expression, Lookup):
        return frozenset([expression.link.table])
    arguments = expression.arguments if isinstance(expression, Call) else ()
    return frozenset[str]().union(*map(tables_in, arguments))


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
