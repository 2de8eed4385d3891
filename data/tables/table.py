"""A table of any length, whose columns can be had as text, as numbers, or as whichever they are."""

import unicodedata
from collections.abc import Collection
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.tables import cells
from progsmith.data.tables.body import read_body
from progsmith.data.tables.columns import Numbers, TextColumn, as_text, holds_numbers
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import key

_TOTALS = ("total", "totals", "grandtotal", "sum")


class Table:
    def __init__(self, head: Head, numeric: Collection[int] = ()) -> None:
        """Read the rows. Columns that should be `numeric` are parsed at once, which is quicker."""
        self.head = head
        content, self._lines, self._marks_parsed = read_body(head, set(numeric))
        self.content = content
        """As Arrow holds it: text, unless the file has types of its own."""
        self._text = cache(lambda column: TextColumn(content[column], head.delimiter))

    def __len__(self) -> int:
        return len(self._lines)

    def place(self, row: int) -> str:
        return self.head.place(self._lines[row])

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.head.path}, {self.place(row)}: {' '.join(cause.split())}")

    def categories(self, column: int) -> tuple[list[str], Integers]:
        """Return a column's different texts, and each row's position among them."""
        coded = as_text(self.content[column]).combine_chunks().dictionary_encode()
        texts = [unicodedata.normalize("NFC", text) for text in coded.dictionary.to_pylist()]
        positions = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        merged = np.array([positions[text] for text in texts], np.int64)
        return list(positions), merged[coded.indices.to_numpy()]

    def texts(self, column: int | None) -> list[str]:
        if column is None:
            return [""] * len(self)
        texts, codes = self.categories(column)
        return [texts[code] for code in codes.tolist()]

    def texts_with_decimal_points(self, column: int) -> list[str]:
        """Return a column that may mix words and numbers, with `2,5` written as `2.5`."""
        texts, found = self.texts(column), self._numbers(column)
        if self.head.delimiter != "," or not found.text.any():  # Else "3,4" may be a list.
            for row in np.flatnonzero(found.decimal_comma):
                texts[row] = texts[row].replace(".", "").replace(",", ".")
        return texts

    def numbers(self, column: int, as_seconds: bool = False) -> Floats:
        """Return a column, with NaN for what is missing. Text is an error.

        Seconds may also be times or dates, and are usually written with three decimals.
        """
        if holds_numbers(self.content[column]):
            return np.asarray(self.content[column].to_numpy(), np.float64)
        found = self._numbers(column, usually_decimals=as_seconds)
        texts = self.texts(column) if found.text.any() else []
        for row in np.flatnonzero(found.text).tolist():
            try:
                if not as_seconds:
                    raise ValueError(texts[row])
                found.values[row] = cells.seconds(texts[row])
            except ValueError:
                raise self.error(row, f"{self._cell(row, column)} is not a number") from None
        return found.values

    def is_mostly_text(self, column: int) -> bool:
        if holds_numbers(self.content[column]):
            return False
        texts = self._text(column)
        return bool(texts.is_text.sum() > texts.is_number.sum())

    def typed(self) -> Any:
        """Return an Arrow table of float64 and string columns, with null for a blank cell.

        A column is numbers if every cell is a number or missing, and floats lose no digit of it.
        """
        return pa.table({self.head.names[at]: self._typed(at) for at in self.used_columns})

    def only_numbers(self, column: int) -> Numbers | None:
        """Return a column if every cell is a number or missing, and floats lose no digit of it."""
        if any(map(cells.is_text, self.head.sample(column))):
            return None
        texts = self._text(column)
        if texts.is_text.any() or texts.holds_codes():
            return None
        found = self._numbers(column)
        return None if found.text.any() else found

    def notes(self) -> list[str]:
        """Say what in `typed` may be unexpected, such as numbers that are kept as text."""
        notes = self.head.notes(self.used_columns) + self.totals_note()
        for at in self.used_columns:
            if holds_numbers(self.content[at]) or self.is_mostly_text(at):
                continue
            for row in np.flatnonzero(self._text(at).is_text)[:1]:
                cause = f"{self._cell(row, at)} is not a number, so the column is text"
                notes.append(str(self.error(row, cause)))
        return notes

    def totals_note(self) -> list[str]:
        """Spreadsheets often end with a row of sums, which would be counted again."""
        if not len(self) or key(as_text(self.content[0][-1:])[0].as_py()) not in _TOTALS:
            return []
        return [str(self.error(len(self) - 1, "this looks like a total, but is read as a row"))]

    @cached_property
    def used_columns(self) -> list[int]:
        """A column with no name and no values is only a spare delimiter."""
        names = enumerate(self.head.written)
        return [at for at, name in names if name or any(self.categories(at)[0])]

    def _typed(self, column: int) -> Any:
        if pa.types.is_floating(self.content[column].type):
            return pa.array(self.numbers(column), from_pandas=True)
        if found := self.only_numbers(column):
            return pa.array(found.values, from_pandas=True)
        return pa.array([text or None for text in self.texts(column)], pa.string())

    def _numbers(self, column: int, usually_decimals: bool = False) -> Numbers:
        found = self._text(column).numbers(lambda: self._decimal_marks, usually_decimals)
        if found.unsettled.any():
            row = int(found.unsettled.argmax())
            raise self.error(
                row,
                f"{self._cell(row, column)} could have decimals or thousands. Write thousands "
                "with no mark, or decimals with one more digit.",
            )
        return found

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that the file's columns of numbers show."""
        columns = enumerate(self.content.columns)
        texts = (self._text(at) for at, column in columns if not holds_numbers(column))
        return self._marks_parsed.union(*(t.decimal_marks for t in texts if not t.is_text.any()))

    def _cell(self, row: int, column: int) -> str:
        text = as_text(self.content[column][row : row + 1])[0].as_py()
        return f"'{text[:40]}' in column '{self.head.names[column]}'"
