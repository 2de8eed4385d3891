"""Name the columns of an answer, and say how each is best shown."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from progsmith.data.databases.database import Field
from progsmith.languages.library import Step
from progsmith.languages.module import read_choice
from progsmith.languages.tables.algebra.expressions import (
    PERIODS,
    Call,
    Constant,
    Expression,
    Lookup,
    Statistic,
    is_date,
)
from progsmith.languages.tables.values import Query

Format = Literal["cell", "period", "number", "share", "percent"]
"""A cell is the data's own, and may be a year or an id. A share is a fraction of 1."""


def headers(steps: Sequence[Step]) -> list[str]:
    """Return a different name for each column."""
    if not isinstance(answer := steps[-1].value, Query):
        return ["answer"]
    measures = {
        step.value.expression: read_choice(step.module.name.removeprefix("measure"))
        for step in steps
        if step.module.name.startswith("measure[")
    }
    names = [_header(column, measures) for column in answer.select.columns]
    return [name + f" {at + 1}" * (name in names[:at]) for at, name in enumerate(names)]


def formats(answer: Any) -> list[Format]:
    return [*map(_format, answer.select.columns)] if isinstance(answer, Query) else ["cell"]


def _header(expression: Expression, measures: Mapping[Expression, str]) -> str:
    match expression:
        case _ if expression in measures:
            return measures[expression]
        case Field(column=name):
            return name
        case Lookup(value=inner) | Call("days" | "even_none", (inner,)):
            return _header(inner, measures)
        case Statistic(function, argument):
            return f"{function} {_header(argument, measures)}" if argument else function
        case Call(operator, _) if operator in (*PERIODS, "weekday"):
            return operator.removeprefix("year_")
        case Call("*", (Constant(100.0), Call("/", _) as fraction)):
            return f"{_fraction(fraction) or 'value'} %"
    return _fraction(expression) or "value"


def _format(expression: Expression) -> Format:
    match expression:
        case Lookup(value=inner):
            return _format(inner)
        case Call(operator, _) if operator in PERIODS:
            return "period"
        case Field(part=part):
            return "period" if part == "dates" else "cell"
        case Call("*", (Constant(100.0), Call("/", _))):
            return "percent"
    return "cell" if is_date(expression) else "share" if _fraction(expression) else "number"


def _fraction(expression: Expression) -> str | None:
    match expression:
        case Call("/", (Call("-", _), Call("abs", _))):
            return "growth"
        case Call("/", (Call("or_zero", _), _) | (_, Call("total", _))):
            return "share"
    return None
