"""A table of any length, whose columns can be had as text, as numbers, or as whichever they are."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache, cached_property
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.tables import cells
from progsmith.data.tables.amounts import marks_shown
from progsmith.data.tables.body import read_body
from progsmith.data.tables.column import Column, Origin, coded
from progsmith.data.tables.columns import Numbers, TextColumn, as_text, holds_numbers
from progsmith.data.tables.head import Head
from progsmith.data.tables.records import says_total, totals

_ID = re.compile(r"\S*(?:\d|[a-z][A-Z])\S*|(?i:(.)\1)")
_EMPTY = {"", *cells.ERRORS}
_TRUTH = {"true": True, "false": False}


class Table:
    def __init__(
        self, head: Head, numeric: Collection[int] = (), *, keeps_totals: bool = False
    ) -> None:
        """Read the rows. Columns that should be `numeric` are parsed at once, which is quicker."""
        self.head = head
        content, self._lines, self._marks_parsed = read_body(head, set(numeric))
        self.content = content
        """As Arrow holds it: text, unless the file has types of its own."""
        self._text = cache(lambda column: TextColumn(self.content[column], head.delimiter))
        self.totals_notes: list[str] = []
        if not keeps_totals and len(self) and says_total(as_text(content[0][-1:])[0].as_py()):
            self._leave_out_totals()

    def __len__(self) -> int:
        return len(self._lines)

    def place(self, row: int) -> str:
        return self.head.place(self._lines[row])

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.head.path}, {self.place(row)}: {' '.join(cause.split())}")

    def categories(self, column: int) -> tuple[list[str], Integers]:
        """Return a column's different texts, and each row's position among them."""
        found = as_text(self.content[column]).combine_chunks().dictionary_encode()
        texts, codes = found.dictionary.to_pylist(), np.asarray(found.indices, np.int64)
        if all(map(str.isascii, texts)):
            return texts, codes
        # Arrow's own normalising takes accents off their letters, in releases 18 to 25.
        texts, places = coded([unicodedata.normalize("NFC", text) for text in texts])
        return texts, places.astype(np.int64)[codes]

    def column(self, at: int) -> Column:
        """Return a column with its one type, which all of its cells decide."""
        name, content = self.head.names[at], self.content[at]
        if pa.types.is_temporal(content.type):
            content = _iso(content)
        elif content.type == pa.float32():  # By way of text, 0.1 stays 0.1.
            content = content.cast(pa.string()).cast(pa.float64())
        elif pa.types.is_string(content.type):
            if not (found := self.only_numbers(at)):
                return self._written_column(at)
            content = pa.chunked_array([found.values])
        if pa.types.is_floating(content.type):
            numbers = np.asarray(content.to_numpy(), np.float64)
            is_missing = ~np.isfinite(numbers)
            numbers = np.where(is_missing, 0, numbers) + 0.0  # -0.0 is 0.
            is_whole = (numbers % 1 == 0).all() and (np.abs(numbers) < 2**53).all()
            content = pa.chunked_array(
                [pa.array(numbers.astype(np.int64) if is_whole else numbers, mask=is_missing)]
            )
        distinct = content.combine_chunks().dictionary_encode()
        return Column(
            name, distinct.dictionary.to_pylist(), distinct.indices.fill_null(-1).to_numpy()
        )

    def _written_column(self, at: int) -> Column:
        texts, codes = self.categories(at)
        is_filled = ~np.fromiter(map(_EMPTY.__contains__, texts), bool, len(texts))
        distinct: list[Any] = [*compress(texts, is_filled.tolist())]
        codes = np.where(is_filled, is_filled.cumsum() - 1, -1)[codes]
        if meant := _truths(distinct) or _one_spelling(distinct, codes):
            distinct, places = coded(meant)
            codes = np.append(places, -1)[codes]
        marks = self._decimal_marks if self.head.delimiter not in ("", ",") else ()
        origin = Origin(
            decimal=min(marks) if len(marks) == 1 else "", semicolons=self.head.delimiter == ";"
        )
        return Column(self.head.names[at], distinct, codes.astype(np.int32), origin)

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
        if found.text.any() and not as_seconds and (amounts := self._amounts(column)) is not None:
            return amounts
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

        A column is numbers if every cell is an amount or missing, and floats lose no digit of it.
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
        notes = self.head.notes(self.used_columns) + self.totals_notes
        for at in self.used_columns:
            if holds_numbers(self.content[at]) or self.is_mostly_text(at):
                continue
            if self._amounts(at) is not None:
                continue
            for row in np.flatnonzero(self._text(at).is_text)[:1]:
                cause = f"{self._cell(row, at)} is not a number, so the column is text"
                notes.append(str(self.error(row, cause)))
        return notes

    @cached_property
    def used_columns(self) -> list[int]:
        """A column with no name and no values is only a spare delimiter."""
        names = enumerate(self.head.written)
        return [at for at, name in names if name or any(self.categories(at)[0])]

    def _leave_out_totals(self) -> None:
        is_total = totals([*map(self.column, self.used_columns)])
        first = np.flatnonzero(is_total)[:1].tolist()
        cause = f"totals are left out: this row, and {is_total.sum() - 1} more"
        self.totals_notes = [
            str(self.error(row, cause.removesuffix(", and 0 more"))) for row in first
        ]
        self.content, self._lines = self.content.filter(~is_total), self._lines[~is_total]
        self._text.cache_clear()
        vars(self).pop("_decimal_marks", None)

    def _typed(self, column: int) -> Any:
        if pa.types.is_floating(self.content[column].type):
            return pa.array(self.numbers(column), from_pandas=True)
        if found := self.only_numbers(column):
            return pa.array(found.values, from_pandas=True)
        if (amounts := self._amounts(column)) is not None:
            return pa.array(amounts, from_pandas=True)
        return pa.array([text or None for text in self.texts(column)], pa.string())

    def _amounts(self, at: int) -> Floats | None:
        """Return a column such as `$12` or `25%`. A time stays text: it may be of the day."""
        column = self._written_column(at)
        numbers = column.quantities("numbers") if column.kind == "number" else None
        if numbers is None or not self._text(at).is_text.any() or ":" in "".join(column.texts):
            return None
        return np.append(numbers, np.nan)[column.codes]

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
        marks = self._marks_parsed.union(*(t.decimal_marks for t in texts if not t.is_text.any()))
        samples = map(self.head.sample, range(len(self.head.written)))
        return marks or marks.union(
            *(marks_shown(s) for s in samples if any(map(cells.is_text, s)))
        )

    def _cell(self, row: int, column: int) -> str:
        text = as_text(self.content[column][row : row + 1])[0].as_py()
        return f"'{text[:40]}' in column '{self.head.names[column]}'"


def _iso(times: Any) -> Any:
    """Write dates and times as `cells.as_cell` does, by the clock of their own time zone."""
    if getattr(times.type, "tz", None):
        times = pc.local_timestamp(times)
    texts = pc.replace_substring_regex(
        times.cast(pa.string()), r"(?: 00:00:00)(?:\.0+)?$|\.0+$", ""
    )
    padded = pc.replace_substring_regex(texts, r"(\.\d{3})$", r"\1000")
    return pc.replace_substring_regex(padded, r"(\.\d{6})\d+$", r"\1")


def _truths(texts: list[str]) -> list[bool]:
    are_all = all(text.lower() in _TRUTH for text in texts)
    return [_TRUTH[text.lower()] for text in texts] if are_all else []


def _one_spelling(texts: list[str], codes: Integers) -> list[str]:
    """Return each text's commonest spelling, if some differ only in letter case and are no ids."""
    folded = [*map(str.lower, texts)]
    if len(set(folded)) == len(texts) or 2 * sum(map(bool, map(_ID.fullmatch, texts))) > len(texts):
        return []
    rarest_first = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[::-1]
    commonest = {folded[at]: texts[at] for at in rarest_first.tolist()}
    return [commonest[text] for text in folded]
