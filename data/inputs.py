"""Read the files that questions are about, where a language has no reader of its own for them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.files import read_json, read_text, suffix_of
from progsmith.data.tables import formats

if TYPE_CHECKING:
    from progsmith.data.tables.table import Table


class Row(dict[str, Any]):
    """A table's row, by column name. It can be in a set."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.values()))


def read_rows(path: Path) -> tuple[Row, ...]:
    """A column of numbers holds floats, any other holds text, and a blank cell is None."""
    return tuple(map(Row, _table(path).typed().to_pylist()))


def notes(path: Path) -> list[str]:
    """Return what `check` should say about how an input was read."""
    return _table(path).notes() if suffix_of(path) in formats.SUFFIXES else []


def _table(path: Path) -> "Table":
    from progsmith.data.tables.head import read_head
    from progsmith.data.tables.table import Table

    return Table(read_head(path))


READERS: dict[str, Callable[[Path], Any]] = {
    **dict.fromkeys(formats.SUFFIXES, read_rows),
    **dict.fromkeys((".json", ".json.gz"), read_json),
    **dict.fromkeys((".txt", ".txt.gz"), read_text),
}
