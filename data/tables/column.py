"""A column's cells, their one type, and the parts that untidy cells have."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.dates import date_in
from progsmith.data.numerals import numbers_in_cell

Cell = str | int | float | bool
Kind = Literal["text", "number", "date", "truth"]

QUANTITIES = ("numbers", "dates", "second_numbers", "spans")
PIECES = ("first_parts", "last_parts")

_BLANK = re.compile(r"[\W_]*|n/?a|none|unknown|null|nan", re.IGNORECASE)
_SEPARATOR = re.compile(r"\s*(?:,\s|\n|\s\(|\s[/\u2013-]\s|;)\s*")
_ENOUGH = 0.5  # The share of filled cells that must have a part, for the column to have it.


class Column:
    def __init__(self, name: str, cells: Sequence[Cell], codes: Integers) -> None:
        self.name = name
        self.cells = cells
        """Its different cells, as an answer gives them. They are all text, or none is."""
        self.codes = codes
        """Each row's place in `cells`, or -1 where it is missing."""

    @classmethod
    def of(cls, name: str, values: Sequence[Any]) -> "Column":
        if any(isinstance(value, str) for value in values):
            values = [value if value is None else str(value) for value in values]
        places = {
            cell: at for at, cell in enumerate(dict.fromkeys(v for v in values if v is not None))
        }
        return cls(name, [*places], np.array([places.get(v, -1) for v in values], np.int64))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Column, (self.name, self.cells, self.codes)

    @cached_property
    def kind(self) -> Kind:
        """What every cell is that is not blank. `$1,200` is a number, and `8,611 m` may be."""
        if self.cells and not isinstance(self.cells[0], str):
            return "truth" if isinstance(self.cells[0], bool) else "number"
        dates = self.quantities("dates")
        return "date" if dates is not None and not np.isnan(dates[~self.is_blank]).any() else "text"

    @cached_property
    def texts(self) -> Sequence[str]:
        """Each cell as a program names it."""
        return [c if isinstance(c, str) else str(c).lower().removesuffix(".0") for c in self.cells]

    @cached_property
    def is_blank(self) -> Flags:
        """For each cell: it is only a dash, or the like."""
        return np.array([bool(_BLANK.fullmatch(text)) for text in self.texts], bool)

    @cached_property
    def has_missing(self) -> bool:
        """Some row of the whole table may have no cell here."""
        return bool((self.codes < 0).any())

    @cached_property
    def is_unique(self) -> bool:
        """Every row of the whole table is known to have a cell of its own here."""
        return len(self.cells) == len(self.codes)

    @cached_property
    def has_ambiguous_dates(self) -> bool:
        """Nothing says whether its days or its months come first."""
        return False

    def days_of(self, one: int, other: int) -> tuple[int, int]:
        """Return the month and the day of a date that is written, as its own are, one/other."""
        return one, other

    def quantities(self, part: str) -> Floats | None:
        """For each cell, or NaN. Dates are days since 1970 began, with the time as a fraction."""
        return self._quantities.get(part)

    def pieces(self, part: str) -> Sequence[str] | None:
        """For each cell, as the city or the country of "Lima, Peru"."""
        if self.kind != "text" or self.quantities("dates") is not None:
            return None
        parts = [_SEPARATOR.split(text) for text in self.texts]
        if not self._is_enough(np.array([len(pieces) > 1 for pieces in parts], bool)):
            return None
        return [pieces[-PIECES.index(part)].strip("()") for pieces in parts]

    @cached_property
    def _quantities(self) -> dict[str, Floats]:
        if self.cells and not isinstance(self.cells[0], str):
            return {"numbers": np.array(self.cells, np.float64)}
        if any(map(date_in, self.texts[:20])) and self._is_enough(
            ~np.isnan(days := _days(self.texts))
        ):
            return {"dates": days}
        pairs = [(*numbers_in_cell(text), math.nan, math.nan)[:2] for text in self.texts]
        first, second = np.array(pairs, np.float64).reshape(-1, 2).T
        is_short_year = (first > 1000) & (first < 2100) & (second < 100)  # As in 1999-02.
        with np.errstate(invalid="ignore"):
            spans = np.where(is_short_year, (second - first) % 100, np.abs(second - first))
        found = {"numbers": first, "second_numbers": second, "spans": spans}
        return {part: found[part] for part in found if self._is_enough(np.isfinite(found[part]))}

    def _is_enough(self, has_it: Flags) -> bool:
        return bool(has_it.any() and has_it.sum() >= _ENOUGH * (~self.is_blank).sum())


def _days(texts: Iterable[str]) -> Floats:
    dates = [*map(date_in, texts)]
    day_first = sum((d.day > 12) - (d.month > 12) for d in dates if d and d.is_ambiguous) > 0
    return np.array([d.settled(day_first).days() if d else math.nan for d in dates], np.float64)
