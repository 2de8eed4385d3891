"""The modules that give answers."""

from collections import Counter
from collections.abc import Callable

from progsmith.languages.module import Undefined
from progsmith.languages.tables.column import Column, Measure
from progsmith.languages.tables.modules.declaring import Cells, Declarations, Number
from progsmith.languages.tables.modules.rows import compared, numbers_of
from progsmith.languages.tables.table import Rows, Table

module = Declarations()


@module()
def values(table: Table, column: Column, rows: Rows) -> Cells:
    texts = column.texts
    return Cells(
        frozenset([texts[code] for code in column.codes[table.positions(rows)].tolist()]) - {""}
    )


@module()
def amount(table: Table, measure: Measure, rows: Rows) -> float | None:
    found = numbers_of(table, measure, rows)
    return found[0] if min(found) == max(found) else None


@module(synonyms=["how many", "number"])
def count(rows: Rows) -> int:
    return rows.bit_count()


@module(synonyms=["different"])
def distinct(table: Table, column: Column, rows: Rows) -> int:
    return len(_tally(table, column, rows))


@module(name="sum", synonyms=["total"])
def total(table: Table, measure: Measure, rows: Rows) -> float:
    return sum(numbers_of(table, measure, rows))


@module()
def average(table: Table, measure: Measure, rows: Rows) -> float | None:
    found = numbers_of(table, measure, rows)
    return sum(found) / len(found) if found[1:] else None


@module(synonyms=["most"])
def commonest(table: Table, column: Column, rows: Rows) -> Cells:
    return _by_tally(table, column, rows, max)


@module(synonyms=["least"])
def rarest(table: Table, column: Column, rows: Rows) -> Cells:
    return _by_tally(table, column, rows, min)


@module(synonyms=["most", "highest"])
def header_of_largest(table: Table, rows: Rows) -> Cells | None:
    return _header(table, rows, max)


@module(synonyms=["least", "lowest"])
def header_of_smallest(table: Table, rows: Rows) -> Cells | None:
    return _header(table, rows, min)


@module()
def difference(table: Table, measure: Measure, one: Rows, other: Rows) -> float | None:
    if one & other:
        return None
    return abs(total(table, measure, one) - total(table, measure, other))


@module(synonyms=["more"])
def count_difference(one: Rows, other: Rows) -> int | None:
    return abs(count(one) - count(other)) if one and other and one != other else None


@module(synonyms=["difference"])
def spread(table: Table, measure: Measure, rows: Rows) -> float | None:
    found = numbers_of(table, measure, rows)
    return max(found) - min(found) if found[1:] else None


@module()
def exists(rows: Rows) -> bool:
    return bool(rows)


@module()
def exceeds(table: Table, measure: Measure, one: Rows, other: Rows | Number) -> bool:
    return compared(table, measure, one) > compared(table, measure, other)


@module(synonyms=["more"])
def outnumbers(rows: Rows, other: Rows | Number) -> bool:
    return count(rows) > (other if isinstance(other, float) else count(other))


def _tally(table: Table, column: Column, rows: Rows) -> Counter[int]:
    """Count the cells of these rows, by their codes. Blank ones are left out."""
    codes = column.codes[table.positions(rows)]
    return Counter(codes[~column.is_blank[codes]].tolist())


def _by_tally(table: Table, column: Column, rows: Rows, pick: Callable[..., int]) -> Cells:
    tally = _tally(table, column, rows) if rows & rows - 1 else Counter()
    if len(set(tally.values())) < 2:
        raise Undefined("no cell there is commoner than another")
    wanted = pick(tally.values())
    return Cells(frozenset([column.texts[code] for code in tally if tally[code] == wanted]))


def _header(table: Table, rows: Rows, pick: Callable[..., float]) -> Cells | None:
    if count(rows) != 1:
        return None
    row, series = rows.bit_length() - 1, table.series
    found = {name: n for name, measure in series.items() if (n := measure.values[row]) == n}
    best = pick(found.values(), default=None)
    return (
        Cells(frozenset(name for name in found if found[name] == best)) if len(found) > 1 else None
    )
