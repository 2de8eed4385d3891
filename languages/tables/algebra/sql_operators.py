"""Operators and statistics in SQL. sqlglot knows most of what differs between dialects."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from progsmith.data.dates import DAY_SECONDS
from progsmith.data.tables.column import Cell
from progsmith.languages.tables.algebra.operators import WEEKDAYS

_BINARY = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul, "/": exp.Div}
_COMPARING = {"=": exp.EQ, "<": exp.LT, ">": exp.GT, "<=": exp.LTE, ">=": exp.GTE}
_STATISTICS = {"sum": exp.Sum, "avg": exp.Avg, "min": exp.Min, "max": exp.Max, "median": exp.Median}
_FORMATS = {"day": "%Y-%m-%d", "year_month": "%Y-%m"}
_PARTS = {
    "year": ("YEAR", "%Y"),
    "month": ("MONTH", "%m"),
    "day_of_month": ("DAY", "%d"),
    "day_of_week": ("DOW", "%w"),
    "hour": ("HOUR", "%H"),
    "minute": ("MINUTE", "%M"),
    "second": ("SECOND", "%S"),
    "epoch": ("EPOCH", "%s"),
}
"""Of a date: as EXTRACT names it, and as SQLite's strftime does."""

_MEDIAN = """
    SELECT avg(value) AS value FROM (
        SELECT *, row_number() OVER (ORDER BY value) AS place, count(*) OVER () AS size
        FROM :rows WHERE value IS NOT NULL
    ) WHERE place IN ((size + 1) / 2, (size + 2) / 2)
"""


def literal(value: Cell) -> Any:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return exp.convert(int(value) if is_whole else value)


def applied(operator: str, arguments: Sequence[Any], dialect: str) -> Any:
    value = arguments[0]
    if operator in _COMPARING:
        return _COMPARING[operator](this=value, expression=arguments[1])
    if operator in _BINARY:
        one, other = (exp.paren(a) if isinstance(a, exp.Binary) else a for a in arguments)
        return _BINARY[operator](this=one, expression=other, safe=operator == "/" or None)
    if operator in _FORMATS:
        return exp.TimeToStr(this=value, format=literal(_FORMATS[operator]))
    if operator in _PARTS:
        name, pattern = _PARTS[operator]
        if dialect != "sqlite":
            return exp.Extract(this=exp.var(name), expression=value)
        return exp.cast(exp.TimeToStr(this=value, format=literal(pattern)), "integer")
    return _derived(operator, arguments, dialect)


def _derived(operator: str, arguments: Sequence[Any], dialect: str) -> Any:
    value = arguments[0]

    def part(name: str) -> Any:
        return applied(name, [value.copy()], dialect)

    match operator:
        case "and" | "or":
            return (exp.and_ if operator == "and" else exp.or_)(*arguments)
        case "abs":
            return exp.Abs(this=value)
        case "missing":
            return value.is_(exp.null())
        case "or_zero" | "even_none":
            return exp.Coalesce(this=value, expressions=[literal(0)])
        case "days":
            return applied("/", [part("epoch"), literal(DAY_SECONDS)], dialect)
        case "time":
            return part("hour") * 3600 + part("minute") * 60 + part("second")
        case "weekday":
            names = exp.case(part("day_of_week"))
            for number, name in enumerate(WEEKDAYS, 1):
                names = names.when(literal(number % 7), literal(name))
            return names
    quarter: Any = exp.IntDiv(this=exp.paren(part("month") + 2), expression=literal(3))
    if dialect == "postgres":
        quarter = exp.Extract(this=exp.var("QUARTER"), expression=value.copy())
    year = exp.DPipe(this=part("year"), expression=literal("-Q"))
    return exp.DPipe(this=year, expression=exp.paren(quarter))


def negated(condition: Any, may_be_unknown: bool) -> Any:
    if may_be_unknown:
        return exp.Not(this=exp.Is(this=exp.paren(condition), expression=exp.true()))
    if isinstance(condition, exp.EQ):
        return exp.NEQ(**condition.args)
    if isinstance(condition, exp.Is | exp.Like | exp.ILike):
        return type(condition)(**condition.args | {"negate": not condition.args.get("negate")})
    return exp.not_(condition)


def has_match(text: Any, pattern: str, dialect: str) -> Any:
    """The text is put in lower case, and between spaces."""
    opened = exp.DPipe(this=literal(" "), expression=exp.Lower(this=text))
    padded = exp.paren(exp.DPipe(this=opened, expression=literal(" ")))
    if dialect == "sqlite":
        return exp.Glob(this=padded, expression=literal(f"*{pattern}*"))
    return exp.RegexpLike(this=padded, expression=literal(pattern))


def statistic_of(function: str, argument: Any) -> Any:
    if function == "distinct":
        return exp.Count(this=exp.Distinct(expressions=[argument]))
    if function == "count":
        return exp.Count(this=argument or exp.Star())
    return _STATISTICS[function](this=argument)


def fill(query: Any, rows: exp.Select) -> None:
    """Put a query in the place of another's `:rows`."""
    next(query.find_all(exp.Placeholder)).parent.replace(rows.subquery())


def median_of(rows: exp.Select, keys: Sequence[str]) -> exp.Select:
    """SQLite has no median, so this finds that of the column `value` in each group."""
    query = exp.maybe_parse(_MEDIAN, into=exp.Select, dialect="sqlite")
    for window in query.find_all(exp.Window):
        window.set("partition_by", [*map(exp.column, keys)])
    fill(query, rows)
    query = query.select(*map(exp.column, keys))
    return query.group_by(*map(exp.column, keys)) if keys else query
