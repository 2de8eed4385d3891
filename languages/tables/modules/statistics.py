"""The modules that give statistics, overall or for each group, and those that say yes or no."""

from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.expressions import (
    WINDOWS,
    Call,
    Constant,
    Expression,
    Statistic,
    Summary,
    all_of,
    call,
    contents,
    is_date,
    tables_in,
)
from progsmith.languages.tables.algebra.planning import Choice, select_of, settled
from progsmith.languages.tables.modules.declaring import Declarations
from progsmith.languages.tables.modules.filters import (
    about,
    arithmetic,
    compared,
    rows_only,
    statistic,
)
from progsmith.languages.tables.values import (
    Aggregate,
    Column,
    Groups,
    Measure,
    Number,
    Query,
    Rows,
    Verdict,
)

module = Declarations()

# Statistics of rows


@module(synonyms=["how many", "number"])
def count(rows: Rows) -> Aggregate:
    return Aggregate(rows.catalog, _count(rows))


@module(synonyms=["different"])
def distinct(column: Column, rows: Rows) -> Aggregate:
    catalog, value = rows.catalog, column.expression
    scope = catalog.widened(settled(catalog, rows.choice, [value]), tables_in(value))
    scope = scope.meeting(*(call("not", blank) for blank in catalog.blank(value)))
    return Aggregate(catalog, Statistic("distinct", value, scope))


@module(name="sum", synonyms=["total"])
def total(measure: Measure, rows: Rows) -> Aggregate:
    return _of_measure("sum", measure, rows)


@module(synonyms=["mean"])
def average(measure: Measure | Groups, rows: Rows) -> Aggregate:
    return _of_measure("avg", measure, rows)


@module()
def median(measure: Measure | Groups, rows: Rows) -> Aggregate:
    return _of_measure("median", measure, rows)


@module(synonyms=["highest", "largest"])
def maximum(measure: Measure | Groups, rows: Rows) -> Aggregate:
    return _of_measure("max", measure, rows)


@module(synonyms=["lowest", "smallest"])
def minimum(measure: Measure | Groups, rows: Rows) -> Aggregate:
    return _of_measure("min", measure, rows)


@module(synonyms=["difference", "range"])
def spread(measure: Measure, rows: Rows) -> Aggregate | None:
    ends = (statistic(function, measure, rows) for function in ("max", "min"))
    return None if rows.has_fewer_than(2) else _defined(measure, arithmetic("-", *ends))


@module()
def difference(measure: Measure, one: Rows, other: Rows) -> Aggregate | None:
    """How far apart their sums are."""
    if one.overlaps(other):
        return None
    sums = (statistic("sum", measure, rows) for rows in (one, other))
    return _defined(measure, call("abs", call("-", *sums)))


@module(synonyms=["more"])
def count_difference(one: Rows, other: Rows) -> Aggregate | None:
    if one == other or one.has_fewer_than(1) or other.has_fewer_than(1):
        return None
    return Aggregate(one.catalog, call("abs", call("-", _count(one), _count(other))))


# Statistics of statistics


@module(synonyms=["and"])
def beside(statistics: Aggregate, another: Aggregate) -> Aggregate | None:
    if another.expression in statistics.columns:
        return None
    return Aggregate(another.catalog, *statistics.columns, another.expression)


@module(synonyms=["per"])
def ratio(one: Aggregate, other: Aggregate) -> Aggregate | None:
    return (
        None if one == other else _defined(one, arithmetic("/", one.expression, other.expression))
    )


@module()
def excess(one: Aggregate, other: Aggregate) -> Aggregate | None:
    """The one less the other, with its sign."""
    return (
        None if one == other else _defined(one, arithmetic("-", one.expression, other.expression))
    )


@module(synonyms=["proportion", "fraction", "percentage"])
def share(whole: Aggregate, rows: Rows) -> Aggregate:
    part = call("or_zero", _restricted(whole, rows))
    return _defined(whole, arithmetic("/", part, whole.expression))


@module(synonyms=["increase"])
def change(value: Aggregate, start: Rows, end: Rows) -> Aggregate | None:
    before, after = _restricted(value, start), _restricted(value, end)
    return None if start == end else _defined(value, arithmetic("-", after, before))


@module(synonyms=["grow"])
def growth(value: Aggregate, start: Rows, end: Rows) -> Aggregate | None:
    before, after = _restricted(value, start), _restricted(value, end)
    return None if start == end else _defined(value, _growth(before, after))


@module(synonyms=["share", "percentage"])
def share_of_total(value: Aggregate) -> Aggregate:
    """Each group's part of what all the groups have."""
    return Aggregate(value.catalog, call("/", _unwindowed(value), call("total", value.expression)))


@module(synonyms=["growth"])
def growth_on_previous(value: Aggregate) -> Aggregate:
    """From the group before, such as the month before."""
    return Aggregate(value.catalog, _growth(call("previous", _unwindowed(value)), value.expression))


@module(synonyms=["percentage", "%"])
def percent(fraction: Aggregate) -> Aggregate | None:
    is_fraction = isinstance(value := fraction.expression, Call) and value.operator == "/"
    return Aggregate(fraction.catalog, call("*", Constant(100.0), value)) if is_fraction else None


@module(synonyms=["including"])
def even_none(value: Aggregate) -> Aggregate | None:
    """Also for the groups that have none of its rows, for which it is 0."""
    is_additive = isinstance(found := value.expression, Statistic) and found.function in (
        "count",
        "sum",
    )
    return Aggregate(value.catalog, call("even_none", found)) if is_additive else None


# Yes or no


@module(synonyms=["any"])
def exists(rows: Rows) -> Verdict:
    if (choice := rows.choice).tests_a_statistic:
        return Verdict(rows.catalog, (all_of(choice.having),), Choice(choice.scope))
    return _verdict(rows, ">", _count(rows), Constant(0.0))


@module(synonyms=["all"])
def every(rows: Rows, wanted: Rows) -> Verdict | None:
    whole = Aggregate(rows.catalog, _count(rows))
    return (
        None
        if rows.has_fewer_than(1)
        else _verdict(rows, "=", _restricted(whole, wanted), whole.expression)
    )


@module()
def exceeds(measure: Measure, one: Rows, other: Rows | Number) -> Verdict:
    """Rows stand for their sum, or for their latest date."""
    function = "max" if is_date(measure.expression) else "sum"
    left = _of_measure(function, measure, one)
    if isinstance(other, Rows):
        return _verdict(one, ">", left.expression, _of_measure(function, measure, other).expression)
    return exists(compared(">", left, other))


@module(synonyms=["more"])
def outnumbers(rows: Rows, other: Rows | Number) -> Verdict:
    limit = _count(other) if isinstance(other, Rows) else Constant(float(other))
    return _verdict(rows, ">", _count(rows), limit)


def _count(rows: Rows) -> Statistic:
    return Statistic("count", None, rows_only(rows), rows.choice.subject)


def _of_measure(function: str, measure: Measure | Groups, rows: Rows) -> Aggregate:
    """Of groups, it is the statistic of their statistics."""
    if isinstance(measure, Measure):
        return _defined(measure, statistic(function, measure, rows))
    if contents(measure.columns[-2]).is_summary:
        raise Undefined("only one statistic will do there")
    choice = measure.choice._replace(scope=measure.choice.scope.merged(rows_only(rows)))
    return _defined(measure, Summary(select_of(rows.catalog, measure.columns, choice), function))


def _defined(about: Column | Query, value: Expression) -> Aggregate:
    found = Aggregate(about.catalog, value)
    if about.catalog.is_whole and found.arrays[0][0] != found.arrays[0][0]:
        raise Undefined("none of those rows has a number there")
    return found


def _restricted(value: Aggregate, rows: Rows) -> Expression:
    """Return a statistic of only those of its rows that are also among these."""

    def restrict(term: Expression) -> Expression:
        if isinstance(term, Call):
            return Call(term.operator, tuple(map(restrict, term.arguments)))
        if not isinstance(term, Statistic):
            return term
        scope, unit = about(rows, frozenset([term.unit]) if term.unit else term.scope.tables)
        return term._replace(
            scope=term.scope.merged(scope), unit=unit if term.function == "count" else term.unit
        )

    if (restricted := restrict(_unwindowed(value))) == value.expression:
        raise Undefined("those rows leave nothing out")
    return restricted


def _unwindowed(value: Aggregate) -> Expression:
    if contents(*value.columns).operators & WINDOWS or is_date(value.expression):
        raise Undefined("that has no parts to compare")
    return value.expression


def _growth(before: Expression, after: Expression) -> Expression:
    return call("/", call("-", after, before), call("abs", before))


def _verdict(rows: Rows, operator: str, one: Expression, other: Expression) -> Verdict:
    return Verdict(rows.catalog, (call(operator, one, other),), Choice())
