"""The parts of a program that a person may change one at a time, and what each could be instead."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from progsmith.languages.library import Library
from progsmith.languages.program import Bound, Program
from progsmith.languages.tables.coverage import period_of
from progsmith.languages.tables.periods import in_words
from progsmith.languages.tables.tables import Tables

_MOST_OPTIONS = 300
_STATISTICS = ("sum", "average", "median", "maximum", "minimum")
_COMPARISONS = ("more_than", "less_than", "at_least", "at_most", "equal_to")
_FAMILIES = {
    "Comparison": _COMPARISONS,
    "Ranking": ("largest", "smallest"),
    "End": ("first", "last"),
    "Order": ("ascending", "descending"),
    "Sorting": ("in_order", "in_reverse"),
    "Frequency": ("commonest", "rarest"),
    "Conditions": ("and", "or"),
}
_PERIODS = ("years", "quarters", "months", "weekdays")
_COLUMNS = ("column", "numbers", "dates", "days", "measure", *_PERIODS)

Options = Iterator[tuple[str, Program]]
"""What a part may be called, and what then stands in its place."""


class Part(NamedTuple):
    label: str
    now: str
    options: dict[str, Program]
    """Whole programs. With none, a value is typed."""
    leaf: Bound | None = None


def parts_of(program: Program, library: Library, data: Tables) -> list[Part]:
    """A part that stands in a program twice, as a ranked statistic may, is changed in both."""
    parts, finder = dict[Program, Part](), _Finder(library, data)
    for at, module in enumerate(program):
        old = program[at : library.end(program, at)]
        for label, now, options in finder.choices(old) if old not in parts else ():
            whole = {name: replaced(program, old, new) for name, new in options if new != old}
            typed = {name: p for name, p in whole.items() if not library.first_mismatch(p)}
            is_literal = isinstance(module, Bound) and not whole
            if typed or is_literal:
                leaf = module if isinstance(module, Bound) else None
                parts[old if old not in parts else (*old, 0)] = Part(label, now, typed, leaf)
    return [*parts.values()]


def replaced(program: Program, old: Program, new: Program) -> Program:
    """In prefix order, a run of modules that equals a subtree is one."""
    for at in range(len(program)):
        if program[at : at + len(old)] == old:
            return program[:at] + new + replaced(program[at + len(old) :], old, new)
    return program


class _Finder:
    def __init__(self, library: Library, data: Tables) -> None:
        self._library, self._data, self._entries = library, data, data.index.entries

    def choices(self, old: Program) -> Iterator[tuple[str, str, Options]]:
        name, head = self._library.names[old[0]], old[0]
        choice: Any = head.choice if isinstance(head, Bound) else None
        if name in ("count", *_STATISTICS):
            yield "Statistic", name, self._statistics(self._library.arguments(old))
        for label, family in _FAMILIES.items():
            if name in family:
                options = ((n.replace("_", " "), (self._module(n), *old[1:])) for n in family)
                yield label, name.replace("_", " "), options
        if name in _COLUMNS:
            yield "Column", _called(name, choice), self._columns()
        elif name in ("where", "containing", "during"):
            yield f"Filter on {choice[0]}", in_words(choice[1]), self._filters(name, choice[0])
        elif name in ("number", "date", "text"):
            yield name.title(), str(choice), iter(())
        elif name == "table":
            yield "Table", choice, ((t, self._leaf("table", t)) for t in self._data.tables)
        elif name in (*_COMPARISONS, "in_range"):
            yield "Condition", "kept", iter([("no filter", (self._module("all"),))])

    def _statistics(self, arguments: Sequence[Program]) -> Options:
        *measure, rows = arguments
        if measure:
            yield from ((name, (self._module(name), *measure[0], *rows)) for name in _STATISTICS)
            yield "count", (self._module("count"), *self._counted(measure[0], rows))
            return
        for called, leaf in self._columns():
            if self._library.names[leaf[0]] in ("numbers", "measure"):
                for name in _STATISTICS[:2]:
                    yield f"{name} of {called}", (self._module(name), *leaf, *rows)

    def _counted(self, measure: Program, rows: Program) -> Program:
        """Of several tables, it is the rows of the one that had the measure."""
        first = next(module for module in measure if isinstance(module, Bound))
        if len(self._data.tables) == 1 or self._library.names[first] != "numbers":
            return rows
        table = self._leaf("table", self._data.field(first.choice).table)
        return table if rows == (self._module("all"),) else (self._module("and"), *table, *rows)

    def _columns(self) -> Options:
        for name in self._data.database.glossary.measures:
            yield name, self._leaf("measure", name)
        for entry in self._entries.values():
            kinds = {"number": ["numbers"], "date": ["dates", *_PERIODS]}.get(entry.column.kind)
            for kind in kinds if kinds and not entry.is_pointer else ["column"]:
                yield _called(kind, entry.label), self._leaf(kind, entry.label)

    def _filters(self, name: str, label: str) -> Options:
        yield "no filter", (self._module("all"),)
        field = self._data.field(label)
        if name != "during":
            entry = self._entries[field[:2]]
            column, commonest = entry.column, np.argsort(-np.array(entry.counts), kind="stable")
            listed = (at for at in commonest[:_MOST_OPTIONS].tolist() if not column.is_blank[at])
            for text in sorted(column.texts[at] for at in listed):
                yield text, self._leaf("where", (label, text))
            return
        days = np.unique(self._data.coded(field._replace(part="dates")).values // 1)
        for unit in _PERIODS[:3]:
            periods = sorted({period_of(day, unit) for day in days[~np.isnan(days)].tolist()})
            for period in periods[-_MOST_OPTIONS // 3 :]:
                yield period, self._leaf("during", (label, period))

    def _module(self, name: str) -> int:
        return self._library.names.index(name)

    def _leaf(self, name: str, choice: object) -> Program:
        return (Bound(self._module(name), choice),)


def _called(leaf: str, column: object) -> str:
    return f"{leaf[:-1]} of {column}" if leaf in (*_PERIODS, "days") else str(column)
