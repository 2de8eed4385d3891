"""Find the cells that a question's phrases name, among millions, without reading the data."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from progsmith.data.databases.cache import cached
from progsmith.data.databases.offline import offline

Place = tuple[str, str]
"""A table, and a column of it."""

MOST_CHARACTERS = 200
_MOST_WORDS, _MOST_ALIKE = 12, 5
_KEY = r"trim(regexp_replace(strip_accents(lower(cell)), '[^\pL\pN]+', ' ', 'g'))"
_KEY_OF = f"SELECT {_KEY} FROM (SELECT ? AS cell)"
# Sorted, and in small groups of rows, so that a phrase is looked for in only one.
_SAVE = (
    "COPY (FROM cells ORDER BY ALL) TO ? (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 16384)"
)
_FIND = f"""
    SELECT place, cell FROM read_parquet(?) WHERE key IN ({{}})
    QUALIFY row_number() OVER (PARTITION BY key, place ORDER BY cell) <= {_MOST_ALIKE}
    ORDER BY length(key) DESC, cell
"""
_BEGINNING = "SELECT cell FROM read_parquet(?) WHERE key >= ? AND key < ? LIMIT ?"


@dataclass(frozen=True)
class ValueIndex:
    """Each different cell of some columns, under its words without case or accents."""

    name: str
    columns: Sequence[Place]
    read: Callable[[str, str], Iterator[Sequence[str]]]
    """Yields a column's different cells, in batches."""

    def file(self) -> Path:
        return cached(self.name, ".parquet", self._write)

    def find(self, question: str) -> dict[Place, list[str]]:
        """Return each column's cells that the question may name, the longest first."""
        found: dict[Place, list[str]] = {}
        with closing(offline()) as scratch:
            [[key]] = scratch.execute(_KEY_OF, [question]).fetchall()
            # A key is only letters, digits and spaces, and DuckDB is slow to bind many values.
            phrases = ", ".join(f"'{phrase}'" for phrase in _phrases(key.split())) or "NULL"
            for place, cell in scratch.execute(
                _FIND.format(phrases), [str(self.file())]
            ).fetchall():
                found.setdefault(self.columns[place], []).append(cell)
        return found

    def beginning(self, text: str, most: int) -> list[str]:
        """Return the first cells that begin so."""
        with closing(offline()) as scratch:
            [[key]] = scratch.execute(_KEY_OF, [text]).fetchall()
            given = [str(self.file()), key, f"{key}\U0010ffff", most]
            return [cell for [cell] in scratch.execute(_BEGINNING, given).fetchall()] if key else []

    def _write(self, file: Path) -> None:
        with closing(offline(temp_directory=str(file.parent / "spilled"))) as scratch:
            scratch.execute("CREATE TABLE cells (key TEXT, place INTEGER, cell TEXT)")
            for at, place in enumerate(self.columns):
                for cells in self.read(*place):
                    scratch.register("batch", pa.table({"cell": pa.array(cells, pa.string())}))
                    scratch.execute(f"INSERT INTO cells SELECT {_KEY}, {at}, cell FROM batch")
            scratch.execute(_SAVE, [str(file)])


def _phrases(words: Sequence[str]) -> set[str]:
    """Return each run of words, also as it is with no plural ending."""
    ends = ((at, end) for at in range(len(words)) for end in range(at + 1, at + _MOST_WORDS + 1))
    phrases = {" ".join(words[at:end]) for at, end in ends}
    endings = [("s$", ""), ("es$", ""), ("ies$", "y")]
    return phrases | {re.sub(old, new, phrase) for phrase in phrases for old, new in endings} - {""}
