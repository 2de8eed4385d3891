"""The rows of a join, in memory, and a bounded memo of what has been computed on them."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.databases.database import Field
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.joins import Join, Step
from progsmith.languages.tables.algebra.operators import numbered

_T = TypeVar("_T")
_MOST_JOINED, _MOST_REPEATS = 50_000, 2
"""A join may have so many rows, or so many times those of its longest table."""
_MOST_REMEMBERED, _ENTRY = 20_000_000, 2000  # In numbers. An entry's key weighs something too.


class _Memo(dict[Hashable, Any]):
    """One for the process, so that its bound holds however many inputs there are."""

    _weight = 0

    def keep(self, key: Hashable, value: _T, weight: int) -> _T:
        self._weight += weight + _ENTRY
        if self._weight > _MOST_REMEMBERED:
            self.clear()
            self._weight = 0
        self[key] = value
        return value


MEMO = _Memo()


class Frame:
    def __init__(self, catalog: Catalog, join: Join) -> None:
        self.catalog, self.join = catalog, join
        self.rows = {join.first: np.arange(catalog.tables[join.first].length)}
        """For each table, its row in each of the join's."""
        longest = max(catalog.tables[table].length for table in join.tables)
        for step in join.steps:
            most = max(_MOST_JOINED, _MOST_REPEATS * longest)
            kept, found = matches(catalog, step, self.rows[step.start], most)
            self.rows = {table: rows[kept] for table, rows in self.rows.items()} | {step.end: found}
        self.length = len(self.rows[join.first])


def frame_of(catalog: Catalog, tables: frozenset[str]) -> Frame:
    found: Frame | Undefined | None = MEMO.get((catalog, tables))
    if found is None:
        join = catalog.links.join(tables)
        try:
            found = Frame(catalog, join)
        except Undefined as reason:
            found = reason
        MEMO.keep((catalog, tables), found, getattr(found, "length", 0) * len(tables))
    if isinstance(found, Undefined):
        raise Undefined(*found.args)
    return found


def matches(catalog: Catalog, step: Step, rows: Integers, most: int) -> tuple[Integers, Integers]:
    """Return each pair that a step joins: a place among these rows, and a row of its end."""
    if (found := MEMO.get((catalog, step))) is None:
        found = MEMO.keep((catalog, step), _index(catalog, step), 3 * len(rows))
    starts, counts, order = found[0][rows], found[1][rows], found[2]
    if counts.sum() > most:
        raise Undefined(f"to join {step.start} and {step.end} would repeat their rows too often")
    places = np.repeat(np.arange(len(rows)), counts)
    return places, order[np.arange(len(places)) + (starts + counts - counts.cumsum())[places]]


def _index(catalog: Catalog, step: Step) -> tuple[Integers, Integers, Integers]:
    """Sort the end's rows, and return where each of the start's has its matches, and how many."""
    keys = [
        shared_codes(catalog, [Field(step.start, ours), Field(step.end, theirs)])
        for ours, theirs in step.pairs
    ]
    ours, theirs = np.split(numbered(keys)[0], [length := catalog.tables[step.start].length])
    order = np.argsort(theirs, kind="stable")
    starts, ends = (np.searchsorted(theirs[order], ours, side) for side in ("left", "right"))
    return starts, (ends - starts) * ~np.isnan(np.array(keys)[:, :length]).any(0), order


def shared_codes(catalog: Catalog, fields: Sequence[Field]) -> Floats:
    """Return these columns end to end, with one number for each text."""
    places: dict[str, int] = {}
    coded = []
    for column in map(catalog.column, fields):
        by_cell = [places.setdefault(text, len(places)) for text in column.texts]
        coded.append(np.array([*by_cell, np.nan])[column.codes])
    return np.concatenate(coded)
