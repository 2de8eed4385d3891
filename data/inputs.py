"""Read the files that questions are about, where a language has no reader of its own for them."""

import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from progsmith.common.files import read_json, read_text


class Row(dict[str, Any]):
    """A table's row, by column name. It can be in a set."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.values()))


def read_rows(path: Path) -> tuple[Row, ...]:
    """A column of numbers holds floats, any other holds text, and a blank cell is None."""
    from progsmith.data.tables.table import read_head

    head = read_head(path)
    if twice := [name for name, count in Counter(head.names).items() if name and count > 1]:
        raise head.error(f"two columns are named '{twice[0]}'")
    table, columns = head.read(), dict[str, list[Any]]()
    for at, name in enumerate(head.names):
        if name and head.looks_numeric(at):
            columns[name] = [None if math.isnan(n) else n for n in table.numbers(at).tolist()]
        elif name:
            columns[name] = [text or None for text in table.texts(at)]
    return tuple(Row(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


READERS: dict[str, Callable[[Path], Any]] = {
    ".csv": read_rows,
    ".tsv": read_rows,
    ".parquet": read_rows,
    ".json": read_json,
    ".txt": read_text,
}
