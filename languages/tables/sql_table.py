"""The table `t` that SQL reads: the file's columns as text, and then what derives from them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from progsmith.languages.tables.column import MEASURES, PARTS, Column
from progsmith.languages.tables.loading import LongColumn, spaced_terms
from progsmith.languages.tables.sql import RECORD, ROW, Key, names_in_sql
from progsmith.languages.tables.table import Table


def as_arrow(table: Table) -> Any:
    is_record = np.zeros(table.length, bool)
    is_record[table.positions(table.records)] = True
    found = {ROW: np.arange(1, table.length + 1), RECORD: is_record}
    for name, column in table.columns.items():
        found |= {(name, *how): values for how, values in _derived(column)}
    names = names_in_sql(table)
    return pa.table({name: found[key] for key, name in names.items() if key in found})


def _derived(column: Column) -> Iterator[tuple[Key, Any]]:
    yield ("terms",), spaced_terms(_texts(column)).take(column.codes)
    for how in MEASURES:
        if measure := getattr(column, how):
            yield (how,), pa.array(measure.values, from_pandas=True)
    parts: list[tuple[Key, Column | None]] = [((how,), getattr(column, how)) for how in PARTS]
    for path, part in [((), column), *parts]:
        if part:
            yield path, _texts(part).take(part.codes)
            yield (*path, "blank"), part.is_blank[part.codes]


def _texts(column: Column) -> Any:
    return (
        column.distinct if isinstance(column, LongColumn) else pa.array(column.texts, pa.string())
    )
