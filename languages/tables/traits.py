"""Labels for a step's value, such as "single" or "3 tables". The builder learns their worth."""

from typing import Any

from progsmith.data.databases.database import Field
from progsmith.languages.library import NEEDLESS
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import (
    Among,
    Call,
    Constant,
    Expression,
    Scope,
    Statistic,
    Summary,
    contents,
    tables_in,
)
from progsmith.languages.tables.values import Aggregate, Column, Names, Query, Rows

_SIZES = ("empty", "single", "pair", "several")


def traits_of(value: Any, data: Catalog) -> list[str]:
    if isinstance(value, Rows):
        return _of_rows(value)
    if isinstance(value, Query | Names):
        return _of_answer(value, data)
    if isinstance(value, Column):
        return ["several"] * (type(value) is Column) + _of_join(
            Scope(tables_in(*value.expressions)), data
        )
    return []


def _of_rows(rows: Rows) -> list[str]:
    choice, data = rows.choice, rows.catalog
    if any(map(_is_roundabout, choice.scope.conditions)):
        return [NEEDLESS]
    traits = _of_join(choice.scope, data) + ["names its table"] * bool(choice.subject)
    if choice.is_of_groups:
        return ["tests groups" if choice.tests else "of groups", *traits]
    if choice.ranking:
        traits.append("ranked")
    if rows.count == len(rows.flags) or choice.scope == data.records(choice.scope.tables):
        return ["all rows", *traits]
    return [_SIZES[min(rows.count, 3) if data.is_whole or rows.count else 3], *traits]


def _is_roundabout(test: Expression) -> bool:
    """Such as "more than 25 or 25", and "more than the age of those aged 25"."""
    match test:
        case Call("or", (one, other)) if {type(one), type(other)} == {Call, Among}:
            return _compared(one) == _compared(other)
        case Call("or", (Call("<" | ">" | "=", one), Call("<" | ">" | "=", other))):
            return one == other
        case Call("<" | ">", (Field(table, column), Summary(select))):
            picked = (c.field for c in select.scope.conditions if type(c) is Among)
            return Field(table, column) in picked
    return False


def _compared(test: Expression) -> object:
    """Return the column and the number of a simple test."""
    match test:
        case Among(field, (cell,)) | Call("<" | ">", (Field() as field, Constant(cell))):
            return field.table, field.column, cell
    return test


def _of_answer(answer: Query | Names, data: Catalog) -> list[str]:
    rows = answer.peek(3)
    if not data.is_whole and rows in ([], [(0,)]):
        traits = []
    elif len(rows) == 1 and (type(rows[0][0]) is bool or isinstance(answer, Aggregate)):
        traits = [_of_number(rows[0][-1])]
    elif rows and isinstance(answer, Query) and answer.select.ranking:
        traits = ["ranked"]  # A tie must not make it prefer the opposite ranking.
    else:
        traits = [_SIZES[len(rows)]]
    if isinstance(answer, Names):
        return traits
    select = answer.select
    if isinstance(answer, Aggregate) and _counts_rows(answer.columns[-1], data):
        return [NEEDLESS]
    if select.groups is None:
        fixed = (c.field for c in select.scope.conditions if type(c) is Among and not c.cells[1:])
        traits += [NEEDLESS] * any(select.columns == (field,) for field in fixed)
        return (
            traits + ["has blanks"] * bool(rows and None in rows[0]) + _of_join(select.scope, data)
        )
    scopes = {statistic.scope for statistic in contents(*select.expressions()).statistics}
    if len({scope.conditions for scope in scopes}) > 1:
        traits.append("mixed filters")
    elif select.groups and isinstance(select.columns[-1], Statistic) and len(rows) > 1:
        traits += ["groups alike"] * bool((answer.arrays[-1] == answer.arrays[-1][0]).all())
    return traits + _of_join(Scope(select.scope.tables.union(*(s.tables for s in scopes))), data)


def _counts_rows(value: Expression, data: Catalog) -> bool:
    """Different names are as many as the rows only by chance, so `count` must learn that job."""
    if not (isinstance(value, Statistic) and value.function == "distinct"):
        return False
    if not isinstance(field := value.argument, Field) or field.part:
        return False
    is_own = value.scope.tables == {field.table}
    return is_own and data.is_whole and data.column(field).is_unique


def _of_number(number: Any) -> str:
    if isinstance(number, bool):
        return "true" if number else "false"
    if not isinstance(number, float):
        return "single"
    if number in (0, 1):
        return "one" if number else "zero"
    return "negative" if number < 0 else "fraction" if number % 1 else "whole"


def _of_join(scope: Scope, data: Catalog) -> list[str]:
    if len(scope.tables) < 2:
        return []
    try:
        join = data.links.join(scope.tables)
    except Undefined:  # Statistics that stand side by side need no link.
        return ["unlinked"]
    traits = [f"{min(len(scope.tables), 3)} tables named", f"{min(len(join.steps), 4)} joins"]
    return traits + (
        ["ambiguous join"] if join.is_ambiguous else [] if join.grain else ["multiplies rows"]
    )
