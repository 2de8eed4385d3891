"""Write a program as one DuckDB query of the table `t`.

Rows become conditions on a row of `t`, in which NULL counts as false. Only a program that has an
answer is written, so the query need not check what its modules check.
"""

import datetime
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from progsmith.data.dates import EPOCH
from progsmith.languages.library import Step
from progsmith.languages.tables.column import MEASURES, PARTS, spaced
from progsmith.languages.tables.evidence import name_and_choice
from progsmith.languages.tables.table import Table
from progsmith.languages.tables.terms import terms

Key = tuple[str, ...]
"""A column's name, and then how it is read: ("Venue", "last_parts", "blank")."""

ROW: Key = ("", "row")
RECORD: Key = ("", "record")

_DERIVED: list[Key] = [(how,) for how in (*MEASURES, *PARTS, "terms", "blank")]
_DERIVED += [(how, "blank") for how in PARTS]
_EXACT_DIGITS = 15


class NoSql(Exception):
    """The message says why."""


class Where(tuple[str, ...]):
    """Conditions that must all hold."""

    def __new__(cls, *conditions: str) -> "Where":
        return super().__new__(cls, dict.fromkeys(conditions))

    def __str__(self) -> str:
        return " AND ".join(self)

    def select(self, what: str, *more: str) -> str:
        return f"SELECT {what} FROM t WHERE {Where(*self, *more)}"

    def fails(self) -> str:
        return f"({self}) IS NOT TRUE"


def sql_of(steps: Sequence[Step], table: Table) -> str:
    rules, written = Writer(table).rules(), list[Any]()
    for step in steps:
        name, choice = name_and_choice(step)
        if name not in rules:
            raise NoSql(f"the module '{name}' was added to the language, and has no SQL")
        # A number or a date is a constant of the program.
        given = [step.value] if step.module.gives == "Number" else choice
        written.append(rules[name](*given, *(written[at] for at in step.arguments)))
    return str(written[-1])


class Writer:
    """A `Column` is written as its key, and a `Measure` or a `Number` as an expression."""

    def __init__(self, table: Table) -> None:
        self._table, self._names = table, names_in_sql(table)
        self._row, self._record = self._name(ROW), self._name(RECORD)

    def rules(self) -> dict[str, Callable[..., Any]]:
        """Return what writes each module, given its choice and its arguments as written."""
        return {**self._leaves(), **self._rows(), **self._results()}

    def _leaves(self) -> dict[str, Callable[..., Any]]:
        return {
            "column": lambda name: (name,),
            **{how: partial(self._measure, how) for how in MEASURES},
            **{how: lambda name, how=how: (name, how) for how in PARTS},
            "gaps": self._gaps,
            "where": lambda name, text: Where(f"{self._name((name,))} = {literal(text)}"),
            "containing": lambda name, phrase: self._records(
                f"contains({self._name((name, 'terms'))}, {literal(spaced(terms(phrase)))})"
            ),
            "number": _number,
            "date": lambda days: f"(DATE '{EPOCH + datetime.timedelta(days)}' - DATE '{EPOCH}')",
            "all": self._records,
        }

    def _rows(self) -> dict[str, Callable[..., Any]]:
        row, records = self._row, self._records

        def start(rows: Where) -> str:
            return f"({rows.select(f'min({row})')})"

        def end(rows: Where) -> str:
            return f"({rows.select(f'max({row})')})"

        def ordered(rows: Where, limit: str) -> Where:
            return Where(f"{row} IN ({rows.select(row)} ORDER BY {row} LIMIT {limit})")

        return {
            "first": lambda rows: Where(f"{row} = {start(rows)}"),
            "last": lambda rows: Where(f"{row} = {end(rows)}"),
            "next": lambda rows: records(f"{row} - 1 IN ({rows.select(row)})", rows.fails()),
            "previous": lambda rows: records(f"{row} + 1 IN ({rows.select(row)})", rows.fails()),
            "after": lambda rows: records(f"{row} > {end(rows)}"),
            "before": lambda rows: records(f"{row} < {start(rows)}"),
            "between": lambda one, other: records(f"{row} > {end(one)}", f"{row} < {start(other)}"),
            "top": lambda count, rows: ordered(rows, count),
            "nth": lambda place, rows: ordered(rows, f"1 OFFSET {place} - 1"),
            "streak": self._streak,
            "and": lambda one, other: Where(*one, *other),
            "or": lambda one, other: Where(f"({one} OR {other})"),
            "not": lambda rows: records(rows.fails()),
            "largest": partial(_extreme, "max"),
            "smallest": partial(_extreme, "min"),
            "more_than": partial(self._comparing, ">"),
            "less_than": partial(self._comparing, "<"),
            "at_least": partial(self._comparing, ">="),
            "at_most": partial(self._comparing, "<="),
            "equal_to": partial(self._comparing, "="),
            "same": lambda column, rows: records(
                f"{self._name(column)} IN ({rows.select(self._name(column))})", rows.fails()
            ),
            "blank": lambda column: records(self._name((*column, "blank"))),
            "filled": lambda column: records(self._filled(column)),
        }

    def _results(self) -> dict[str, Callable[..., Any]]:
        name = self._name
        return {
            "values": lambda c, rows: rows.select(f"DISTINCT {name(c)}", f"{name(c)} <> ''"),
            "amount": lambda m, rows: rows.select(f"DISTINCT {m}", f"{m} IS NOT NULL"),
            "count": lambda rows: rows.select("count(*)"),
            "distinct": lambda c, rows: rows.select(f"count(DISTINCT {name(c)})", self._filled(c)),
            "sum": lambda m, rows: rows.select(f"sum({m})"),
            "average": lambda m, rows: rows.select(f"avg({m})"),
            "commonest": partial(self._by_tally, "max"),
            "rarest": partial(self._by_tally, "min"),
            "header_of_largest": partial(self._header, "max"),
            "header_of_smallest": partial(self._header, "min"),
            "difference": lambda m, one, other: _apart(f"sum({m})", one, other),
            "count_difference": partial(_apart, "count(*)"),
            "spread": lambda m, rows: rows.select(f"max({m}) - min({m})"),
            "exists": lambda rows: rows.select(_yes_if("count(*) > 0")),
            "exceeds": lambda m, one, other: _is_more(self._sum(m), one, other),
            "outnumbers": partial(_is_more, "count(*)"),
        }

    def _name(self, key: Key) -> str:
        return identifier(self._names[key])

    def _measure(self, how: str, name: str) -> str:
        return self._name((name, how))

    def _records(self, *conditions: str) -> Where:
        return Where(self._record, *conditions)

    def _filled(self, column: Key) -> str:
        return f"NOT {self._name((*column, 'blank'))}"

    def _gaps(self, one: str, other: str) -> str:
        how = "dates" if self._table.columns[one].dates else "numbers"
        return f"abs({self._measure(how, one)} - {self._measure(how, other)})"

    def _sum(self, measure: str) -> str:
        """A sum that is compared must be the module's to the last bit."""
        return f"sum({measure} ORDER BY {self._row})"

    def _comparing(self, sign: str, measure: str, limit: str | Where) -> Where:
        return self._records(f"{measure} {sign} {_scalar(self._sum(measure), limit)}")

    def _streak(self, rows: Where) -> Where:
        row = self._row
        runs = rows.select(f"{row}, {row} - row_number() OVER (ORDER BY {row})")
        longest = (
            f"SELECT list(place) AS places FROM ({runs}) AS runs(place, run) "
            "GROUP BY run ORDER BY count(*) DESC, run LIMIT 1"
        )
        return Where(f"{row} IN (SELECT unnest(places) FROM ({longest}))")

    def _by_tally(self, pick: str, column: Key, rows: Where) -> str:
        cells = rows.select(self._name(column), self._filled(column))
        return f"{cells} GROUP BY 1 QUALIFY count(*) = {pick}(count(*)) OVER ()"

    def _header(self, pick: str, rows: Where) -> str:
        headers = ", ".join(map(literal, self._table.series))
        numbers = ", ".join(self._measure("numbers", name) for name in self._table.series)
        pairs = rows.select(f"unnest([{headers}]), unnest([{numbers}])")
        return (
            f"SELECT header FROM ({pairs}) AS pairs(header, amount) "
            f"QUALIFY amount = {pick}(amount) OVER ()"
        )


def _number(value: float) -> str:
    """DuckDB reads digits as a decimal, and only a short one surely becomes the same float."""
    text = repr(value).removesuffix(".0")
    return text if len(text) <= _EXACT_DIGITS or "e" in text else f"{text}e0"


def _scalar(what: str, source: str | Where) -> str:
    return f"({source.select(what)})" if isinstance(source, Where) else source


def _extreme(pick: str, measure: str, rows: Where) -> Where:
    return Where(*rows, f"{measure} = {_scalar(f'{pick}({measure})', rows)}")


def _apart(what: str, one: Where, other: Where) -> str:
    return f"SELECT abs({_scalar(what, one)} - {_scalar(what, other)})"


def _is_more(what: str, one: Where, other: str | Where) -> str:
    return f"SELECT {_yes_if(f'{_scalar(what, one)} > {_scalar(what, other)}')}"


def _yes_if(condition: str) -> str:
    return f"if({condition}, 'yes', 'no')"


def names_in_sql(table: Table) -> dict[Key, str]:
    """Name every column that `t` may have. The user's come first, and so keep their names."""
    names, taken = dict[Key, str](), set[str]()

    def add(key: Key, wanted: str) -> None:
        name, count = wanted, 1
        while name.lower() in taken:  # DuckDB ignores letter case.
            name = f"{wanted}_{(count := count + 1)}"
        names[key] = name
        taken.add(name.lower())

    for column in table.columns:
        add((column,), "".join(sign if sign.isprintable() else " " for sign in column))
    for key in ROW, RECORD:
        add(key, f"#{key[1]}")
    for column in table.columns:
        for how in _DERIVED:
            add((column, *how), " #".join([names[column,], *how]))
    return names


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """What cannot be printed is given by its code, so that a query is one line."""
    parts = []
    for is_printable, signs in groupby(text, str.isprintable):
        if is_printable:
            parts.append("'" + "".join(signs).replace("'", "''") + "'")
        else:
            parts += [f"chr({ord(sign)})" for sign in signs]
    return f"({' || '.join(parts)})" if parts[1:] else "".join(parts) or "''"
