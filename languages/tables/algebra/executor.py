"""Run queries on the rows that are held in memory. A test holds this to what the SQL gives."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.databases.database import Field
from progsmith.data.tables.column import Cell
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import (
    WORD_END,
    Among,
    Call,
    Constant,
    Expression,
    Headers,
    In,
    Like,
    Lookup,
    Ranking,
    Scope,
    Select,
    Statistic,
    Streak,
    Summary,
    is_date,
)
from progsmith.languages.tables.algebra.frames import MEMO, Frame, frame_of, matches
from progsmith.languages.tables.algebra.joins import Step
from progsmith.languages.tables.algebra.operators import (
    LABELS,
    OPERATORS,
    as_iso,
    by_group,
    firsts,
    is_in,
    numbered,
    run_starts,
)

Evaluate = Callable[[Expression], Floats]


def evaluate(frame: Frame, expression: Expression) -> Any:
    """Return a float or a flag for each row. What is the same for all rows is one float."""
    if (found := MEMO.get((frame, expression))) is None:
        found = MEMO.keep((frame, expression), _evaluate(frame, expression), frame.length)
    return found


def flags_of(frame: Frame, conditions: Sequence[Expression]) -> Flags:
    flags: Flags = evaluate(frame, conditions[0]) if conditions else np.ones(frame.length, bool)
    for condition in conditions[1:]:
        flags = flags & evaluate(frame, condition)
    return flags


def run(catalog: Catalog, select: Select) -> list[Floats]:
    """Return each column."""
    if (found := MEMO.get((catalog, select))) is None:
        found = _run(catalog, select)
        MEMO.keep((catalog, select), found, len(found) * len(found[0]))
    return found


def decoder(catalog: Catalog, expression: Expression) -> Callable[[float], Cell]:
    """Return what turns an expression's floats into the cells of an answer."""
    if isinstance(expression, Lookup):
        return decoder(catalog, expression.value)
    if isinstance(expression, Field) and (cells := catalog.coded(expression).cells):
        return lambda place: cells[int(place)]
    if isinstance(expression, Call):
        return LABELS.get(expression.operator, float)
    return as_iso if is_date(expression) else float


def headers(catalog: Catalog, query: Headers) -> list[str]:
    numbers = np.concatenate(run(catalog, Select(query.fields, query.scope)))
    best = (np.fmax if query.is_largest else np.fmin).reduce(numbers, initial=np.nan)
    return [query.fields[at].column for at in np.flatnonzero(numbers == best)]


def _evaluate(frame: Frame, expression: Expression) -> Any:
    catalog = frame.catalog
    match expression:
        case Call(operator, arguments):
            return OPERATORS[operator](*[evaluate(frame, argument) for argument in arguments])
        case Field(table):
            return catalog.coded(expression).values[frame.rows[table]]
        case Constant(value):
            return value
        case Summary():
            return _summary(catalog, expression)
        case In(keys, select):
            return is_in([evaluate(frame, key) for key in keys], run(catalog, select))
        case Among(field) | Like(field):
            places = np.array(_passing(expression, catalog.coded(field).cells), float)
            return is_in([evaluate(frame, field)], [places])
        case Lookup(link, value):
            step = Step(link.table, link.target, link, True, False)
            kept, rows = matches(catalog, step, frame.rows[link.table], frame.length)
            found = np.full(frame.length, np.nan)
            found[kept] = evaluate(frame_of(catalog, frozenset([link.target])), value)[rows]
            return found
        case Streak(position, scope):
            [numbers] = run(catalog, Select((position,), scope))
            runs = (numbers - np.arange(len(numbers))).astype(int)
            longest = numbers[runs == np.bincount(runs, minlength=1).argmax()]
            return is_in([evaluate(frame, position)], [longest])
    raise TypeError(expression)


def _passing(test: Among | Like, cells: Sequence[Any]) -> list[int]:
    if isinstance(test, Among):
        wanted = set(test.cells)
        return [at for at, cell in enumerate(cells) if cell in wanted]
    if test.is_word:
        has_word = re.compile(WORD_END + test.text + WORD_END).search
        return [at for at, cell in enumerate(cells) if has_word(f" {cell} ".lower())]
    holds = str.startswith if test.at_start else str.endswith if test.at_end else str.__contains__
    return [at for at, cell in enumerate(cells) if holds(str(cell).lower(), test.text.lower())]


def _summary(catalog: Catalog, summary: Summary) -> float:
    values = run(catalog, summary.select)[-1]
    if not summary.function:
        return float(values[0])
    values = values if summary.function == "count" else values[~np.isnan(values)]
    return float(by_group(summary.function, values, np.zeros(len(values), int), 1)[0])


def _run(catalog: Catalog, select: Select) -> list[Floats]:
    value_of: Evaluate
    if select.groups is None:
        frame = frame_of(catalog, select.scope.tables)
        kept = flags_of(frame, select.scope.conditions).nonzero()[0]

        def value_of(expression: Expression) -> Floats:
            return evaluate(frame, expression)  # type: ignore[no-any-return]
    else:
        value_of = (groups := _groups(catalog, select.scope, select.groups)).evaluate
        kept = np.arange(groups.count)
        for condition in select.having:
            kept = kept[value_of(condition)[kept] > 0]
    if select.ranking:
        kept = _ranked(kept, value_of, select.ranking)
    if select.order:
        keys = [value_of(key)[kept] * (-1 if is_down else 1) for key, is_down in select.order]
        kept = kept[np.lexsort(keys[::-1])]
    return [value_of(column)[kept] for column in select.columns]


def _ranked(kept: Integers, value_of: Evaluate, ranking: Ranking) -> Integers:
    """NumPy sorts missing values last, as the SQL is told to."""
    partition = [value_of(key)[kept] for key in ranking.partition]
    key = value_of(ranking.key)[kept] * (-1 if ranking.is_descending else 1)
    keys = [*partition, key, *(value_of(breaker)[kept] for breaker in ranking.breakers or ())]
    order, places = np.lexsort(keys[::-1]), np.arange(len(kept))
    if ranking.breakers is None:
        places = run_starts([key[order] for key in keys], len(kept))
    if partition:
        places = places - run_starts([key[order] for key in partition], len(kept))
    return kept[order[(places >= ranking.first - 1) & (places < ranking.last)]]


def _groups(catalog: Catalog, scope: Scope, keys: tuple[Expression, ...]) -> "_Groups":
    if (found := MEMO.get((catalog, scope, keys))) is None:
        found = _Groups(catalog, scope, keys)
        MEMO.keep((catalog, scope, keys), found, 3 * len(found.rows))
    return found


class _Groups:
    """They are in the order of their keys."""

    def __init__(self, catalog: Catalog, scope: Scope, keys: tuple[Expression, ...]) -> None:
        self._catalog, self._scope, self._keys = catalog, scope, keys
        self._values: dict[Expression, Floats] = {}
        self._frame = frame = frame_of(catalog, scope.tables) if scope.tables else None
        self.rows = flags_of(frame, scope.conditions).nonzero()[0] if frame else np.arange(0)
        self._of_row, self.count = np.zeros(len(self.rows), int), 1
        if frame and keys:
            numbers, kinds = _numbered(frame, keys)
            is_there = np.zeros(kinds, bool)
            is_there[numbers := numbers[self.rows]] = True
            self._of_row, self.count = is_there.cumsum()[numbers] - 1, int(is_there.sum())
            examples = np.empty(self.count, int)
            examples[self._of_row] = self.rows
            self._values = {key: evaluate(frame, key)[examples] for key in keys}

    def evaluate(self, expression: Expression) -> Floats:
        if (found := self._values.get(expression)) is None:
            found = self._values[expression] = self._evaluate(expression)
        return found

    def _evaluate(self, expression: Expression) -> Floats:
        match expression:
            case Statistic():
                return self._statistic(expression)
            case Call("total", (part,)):
                return np.full(self.count, np.nansum(self.evaluate(part)))
            case Call("previous", (part,)):
                starts = run_starts([*map(self.evaluate, self._keys[:-1])], self.count)
                is_first = starts == np.arange(self.count)
                return np.where(is_first, np.nan, np.roll(self.evaluate(part), 1))
            case Call(operator, arguments):
                return np.asarray(OPERATORS[operator](*map(self.evaluate, arguments)))
            case Constant(value):
                return np.full(self.count, value)
            case Summary():
                return np.full(self.count, _summary(self._catalog, expression))
        raise TypeError(expression)

    def _statistic(self, statistic: Statistic) -> Floats:
        scope, rows, groups = self._scope, self.rows, self._of_row
        frame = self._frame
        if statistic.scope != scope:
            scope = scope.merged(statistic.scope)
        if frame is None or scope != self._scope:
            frame = frame_of(self._catalog, scope.tables)
            rows = flags_of(frame, scope.conditions).nonzero()[0]
            groups = self._groups_of(frame, rows)
            rows, groups = rows[groups >= 0], groups[groups >= 0]
        if (unit := statistic.unit) and unit not in frame.join.grain:
            pairs = groups * self._catalog.tables[unit].length + frame.rows[unit][rows]
            once = firsts(pairs)
            rows, groups = rows[once], groups[once]
        if statistic.argument is None:
            return np.bincount(groups, minlength=self.count).astype(float)
        values = evaluate(frame, statistic.argument)[rows]
        is_there = values == values
        return by_group(statistic.function, values[is_there], groups[is_there], self.count)

    def _groups_of(self, frame: Frame, rows: Integers) -> Integers:
        """Return the group of each row of another scope, or -1."""
        if not self._keys:
            return np.zeros(len(rows), int)
        keys = [np.append(self._values[key], evaluate(frame, key)[rows]) for key in self._keys]
        numbers, kinds = numbered(keys)
        groups = np.full(kinds, -1)
        groups[numbers[: self.count]] = np.arange(self.count)
        return groups[numbers[self.count :]]


def _numbered(frame: Frame, keys: tuple[Expression, ...]) -> tuple[Integers, int]:
    if (found := MEMO.get((frame, "numbered", keys))) is None:
        found = numbered([evaluate(frame, key) for key in keys])
        MEMO.keep((frame, "numbered", keys), found, frame.length)
    return found
