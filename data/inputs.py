"""Read the files that questions are about, where a language has no reader of its own for them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.files import read_json, read_text
from progsmith.data.tables import formats

if TYPE_CHECKING:
    from progsmith.data.tables.table import Table


class Row(dict[str, Any]):
    """A table's row, by column name. It can be in a set."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.values()))


@dataclass(frozen=True)
class TableReader:
    """A reader of table files, which also has notes on how it read each."""

    convert: Callable[["Table"], tuple[Any, list[str]]]

    def __call__(self, path: Path) -> Any:
        return self.with_notes(path)[0]

    def with_notes(self, path: Path) -> tuple[Any, list[str]]:
        from progsmith.data.tables.head import read_head
        from progsmith.data.tables.table import Table

        return self.convert(Table(read_head(path)))


def _as_rows(table: "Table") -> tuple[tuple[Row, ...], list[str]]:
    """A column of numbers holds floats, any other holds text, and a blank cell is None."""
    return tuple(map(Row, table.typed().to_pylist())), table.notes()


read_rows = TableReader(_as_rows)

READERS: dict[str, Callable[[Path], Any]] = {
    **dict.fromkeys(formats.SUFFIXES, read_rows),
    **dict.fromkeys((".json", ".json.gz"), read_json),
    **dict.fromkeys((".txt", ".txt.gz"), read_text),
}
