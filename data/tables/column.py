"""A column's cells, their one type, and the parts that untidy cells have."""

import contextlib
import datetime
import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.dates import DAY_SECONDS, Date, date_in, is_only_a_date
from progsmith.data.numerals import DASHES, numbers_in_cell
from progsmith.data.tables.amounts import Amounts, Shapes, amounts_in
from progsmith.data.tables.cells import Cell as Cell
from progsmith.data.tables.cells import as_cell as as_cell

Kind = Literal["text", "number", "date", "truth"]

QUANTITIES = ("numbers", "dates", "second_numbers", "spans")
PIECES = ("first_parts", "last_parts")

SEPARATOR = r"\s*(?:,\s|\n|\s\(|\s[/–-]\s|;)\s*"  # noqa: RUF001 (SQL has no escape for the dash.)

_BLANK = re.compile(rf"[{DASHES}\s?._/]*|n/?a|n\.a\.|none|unknown|null|nan", re.IGNORECASE)
_SHORT_CODE = re.compile("[A-Z]{2,5}")
_CODE = re.compile(r"0\d+|\d{16,}")
_LABEL = re.compile(r"[^\W\d]+[ #-]*\d+|[\da-f]{8}(-?[\da-f]{4}){4,}|\S+@\S+", re.IGNORECASE)
_CLOCK = re.compile(r"-?\d+:\d\d(?::\d\d)?(?:\.\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_ISO_MONTH = re.compile(r"\d{4}-\d\d")
_IN_FIGURES = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d")
_DAY_FIRST = re.compile(r"\d\d?(?:\.|[ -]?[A-Za-z])")
_MONTH_FIRST = re.compile(r"[A-Za-z]+\.? \d\d?(?!\d)")
_ENOUGH = 0.5  # The share of filled cells that must have a part, for the column to have it.
_TRIED = 200  # So many cells are tried for a part, before all of them are read.
_SORTED_BY_CHANCE = 4  # Up to so many dates may be in order for no reason.
_KEPT = ("name", "cells", "codes", "origin", "has_missing", "is_unique")


class Origin(NamedTuple):
    """What is known of a column, besides its cells."""

    stored: Literal["", "text", "date", "duration", "other"] = ""
    """Its type in a database, whose text is taken exactly as it is. A file has none."""
    decimal: str = ""
    """The decimal mark of the file's other columns."""
    day_first: bool | None = None
    """The order of day and month in the other columns."""
    semicolons: bool = False
    """They stand between the file's cells, as in much of Europe."""
    asides: tuple[int, ...] = ()
    """The cells that only totals and repeats of the header have. They have no say in `kind`."""
    has_nan: bool = False
    """Its database has NaN or an infinity for some of its missing cells."""


class Column:
    def __init__(
        self, name: str, cells: Sequence[Cell], codes: Integers, origin: Origin | None = None
    ) -> None:
        self.name = name
        self.cells = cells
        """Its different cells, as an answer gives them. They are all text, or none is."""
        self.codes = codes
        """Each row's place in `cells`, or -1 where it is missing."""
        self.origin = origin or Origin()
        self._parts: dict[str, Any] = {}

    @classmethod
    def of(cls, name: str, values: Sequence[Any]) -> "Column":
        """Take values from a database's driver."""
        types = set(map(type, values)) - {type(None)}
        origin = Origin("text" if str in types else "other")
        if types and all(issubclass(kind, datetime.date) for kind in types):
            origin = Origin("date")
        elif types == {datetime.timedelta}:
            origin = Origin("duration")
        if not types <= {str, int}:
            nulls, values = values.count(None), [*map(as_cell, values)]
            origin = origin._replace(has_nan=values.count(None) > nulls)
        if len(types) > 1 and any(isinstance(value, str) for value in values):
            values = [value if value is None else str(value) for value in values]
        cells, codes = coded(values)
        return cls(name, cells, codes, origin)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key in _KEPT} | {"_parts": {}}

    def learn(self, **facts: Any) -> None:
        """Add to its `origin`, and forget what was worked out without that."""
        self.__dict__ = self.__getstate__() | {"origin": self.origin._replace(**facts)}

    @cached_property
    def kind(self) -> Kind:
        """What every cell is that is not blank. `$1,200` is a number, and `8,611 m` may be."""
        if self.cells and not self.is_written:
            return "truth" if isinstance(self.cells[0], bool) else "number"
        days = self.quantities("dates")
        if days is None and self.quantities("numbers") is None:
            return "text"
        counts = ~self.is_blank
        counts[list(self.origin.asides)] = False
        if days is not None:
            tried = [self.texts[at] for at in np.flatnonzero(counts)[:_TRIED]]
            is_whole = self._iso_days is not None or all(map(is_only_a_date, tried))
            return "date" if is_whole and not np.isnan(days[counts]).any() else "text"
        if not counts.any() or self._holds_codes(counts):
            return "text"
        is_number = np.isfinite(self._amounts.values) | self._shapes.matching(_CLOCK)
        return "number" if is_number[counts].all() and len(self._amounts.units) < 2 else "text"

    @property
    def is_written(self) -> bool:
        """Its cells are text, whatever they mean."""
        return bool(self.cells) and isinstance(self.cells[0], str)

    @cached_property
    def texts(self) -> Sequence[str]:
        """Each cell as a program names it."""
        if self.is_written:
            return cast(Sequence[str], self.cells)
        return [str(cell).lower().removesuffix(".0") for cell in self.cells]

    @cached_property
    def is_blank(self) -> Flags:
        """For each cell: it is only a dash, or the like. In a database, it is empty."""
        if not self.is_written:
            return np.zeros(len(self.cells), bool)
        if self.origin.stored:
            return np.array([not text for text in self.texts], bool)
        blank = self._shapes.matching(_BLANK)
        if "NA" in self.texts and (others := self._shapes.matching(_SHORT_CODE)[~blank]).any():
            blank[self.texts.index("NA")] = others.mean() < _ENOUGH  # North America, or Namibia.
        return blank

    @cached_property
    def has_missing(self) -> bool:
        """Some row of the whole table may have no cell here."""
        return bool((self.codes < 0).any())

    @cached_property
    def is_unique(self) -> bool:
        """Every row of the whole table is known to have a cell of its own here."""
        return len(self.cells) == len(self.codes)

    @cached_property
    def day_first(self) -> bool | None:
        """Whether 3/4/2001 is in April, in its cells or in a question. None if nothing says."""
        clues = (self._order_shown(), self.origin.day_first, self._order_that_sorts())
        return next((clue for clue in clues if clue is not None), self.origin.semicolons or None)

    @cached_property
    def has_ambiguous_dates(self) -> bool:
        """Nothing says whether its days or its months come first. The month is then taken first."""
        could_turn = any(
            date.is_ambiguous and date.day != date.month for date in self._dates if date
        )
        return could_turn and self.day_first is None and self.quantities("dates") is not None

    def quantities(self, part: str) -> Floats | None:
        """For each cell, or NaN. Dates are days since 1970 began, with the time as a fraction."""
        if part not in self._parts:
            found = self._quantities(part)
            is_had = found is not None and self._is_enough(np.isfinite(found))
            self._parts[part] = np.where(np.isinf(found), np.nan, found) if is_had else None
        return self._parts[part]  # type: ignore[no-any-return]

    def pieces(self, part: str) -> Sequence[str] | None:
        """For each cell, as the city or the country of "Lima, Peru"."""
        if part not in self._parts:
            self._parts |= dict.fromkeys(PIECES)
            split = re.compile(SEPARATOR, re.ASCII).split
            if self._may_have(lambda text: split(text)[1:]) and self.quantities("dates") is None:
                parts = [*map(split, self.texts)]
                if self.kind == "text" and self._is_enough(np.array([len(p) > 1 for p in parts])):
                    for name, at in zip(PIECES, (0, -1), strict=True):
                        self._parts[name] = [pieces[at].strip("()") for pieces in parts]
        return self._parts[part]  # type: ignore[no-any-return]

    def _quantities(self, part: str) -> Any:
        if not self.is_written:
            has_it = part == "numbers" and self.cells and self.kind == "number"
            return np.array(self.cells, np.float64) if has_it else None
        if part == "dates":
            return self._days(bool(self.day_first)) if self._dates else self._iso_days
        if self.quantities("dates") is not None or (pairs := self._pairs) is None:
            return None
        first, second = pairs
        if part != "spans":
            return {"numbers": first, "second_numbers": second}.get(part)
        is_short_year = (first > 1000) & (first < 2100) & (second < 100)  # As in 1999-02.
        with np.errstate(invalid="ignore"):
            return np.where(is_short_year, (second - first) % 100, np.abs(second - first))

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes.of(self.texts)

    @cached_property
    def _amounts(self) -> Amounts:
        return amounts_in(self.texts, self._shapes, self.origin.decimal, self.origin.semicolons)

    @cached_property
    def _pairs(self) -> Floats | None:
        """[first or second number, cell]. Ids, and labels such as `Item 17`, measure nothing."""
        if not self._may_have(numbers_in_cell):
            return None
        first = self._amounts.values
        pairs, untidy = np.stack([first, np.full_like(first, np.nan)]), np.isnan(first)
        untidy &= ~self.is_blank
        is_label = self._shapes.matching(_LABEL) & untidy
        is_label[list(self.origin.asides)] = True
        if untidy.any() and (is_label | self.is_blank).all():
            return None
        for at in np.flatnonzero(untidy).tolist():
            pairs[:, at] = (*numbers_in_cell(self.texts[at]), math.nan, math.nan)[:2]
        return pairs

    def _holds_codes(self, counts: Flags) -> bool:
        """Numbers would lose their leading zeros, or the end of a long id. 01 to 12 are numbers."""
        has_codes = self._shapes.matching(_CODE).any()
        return bool(has_codes and not self._shapes.matching(re.compile(r"\d\d"))[counts].all())

    @cached_property
    def _iso_days(self) -> Floats | None:
        """Where every cell is a date in ISO's form, or a month."""
        if not self._may_have(_ISO_MONTH.match):
            return None
        is_iso = self._shapes.matching(_ISO)
        if not is_iso.any():  # 2001-02 is a month, unless every such cell could be a season.
            is_iso = self._shapes.matching(_ISO_MONTH)
            months = (self.texts[at] for at in np.flatnonzero(is_iso).tolist())
            if all((int(text[5:]) - int(text[:4])) % 100 == 1 for text in months):
                return None
        with contextlib.suppress(ValueError):
            if (is_iso | self.is_blank).all():
                texts = np.where(is_iso, np.array(self.texts, object), "NaT")
                elapsed = texts.astype("datetime64[us]") - np.datetime64(0, "us")
                return np.asarray(elapsed / np.timedelta64(1, "s") / DAY_SECONDS)
        return None

    @cached_property
    def _dates(self) -> list[Date | None]:
        """For each cell, where they are dates in any other form."""
        may_have = self._iso_days is None and self._may_have(date_in)
        return [*map(date_in, self.texts)] if may_have else []

    def _days(self, day_first: bool) -> Floats:
        return np.array([d.settled(day_first).days() if d else math.nan for d in self._dates])

    def _order_shown(self) -> bool | None:
        """One mistyped date must not turn all the others round."""
        dates = {text: date for text, date in zip(self.texts, self._dates, strict=False) if date}
        votes = sum((d.day > 12) - (d.month > 12) for d in dates.values() if d.is_ambiguous)
        votes = votes or sum(bool(_DAY_FIRST.match(t)) - bool(_MONTH_FIRST.match(t)) for t in dates)
        return votes > 0 if votes else None

    def _order_that_sorts(self) -> bool | None:
        if self.origin.stored or len(self._dates) <= _SORTED_BY_CHANCE:
            return None
        sorts = []
        for day_first in (False, True):
            days = self._days(day_first)[self.codes[self.codes >= 0]]
            steps = np.diff(days[~np.isnan(days)])
            sorts.append(bool((steps >= 0).all() or (steps <= 0).all()))
        return sorts[1] if sorts[0] != sorts[1] else None

    def _may_have(self, find: Callable[[str], Any]) -> bool:
        """Rule a part out by a few cells, so that a long column is not read in vain."""
        if not self.is_written:
            return False
        if len(self.texts) < _TRIED:
            return any(map(find, self.texts))
        found = [bool(find(text)) for text in self.texts[:: len(self.texts) // _TRIED]]
        return sum(found) > len(found) * _ENOUGH / 2

    def _is_enough(self, has_it: Flags) -> bool:
        return bool(has_it.any() and has_it.sum() >= _ENOUGH * (~self.is_blank).sum())


def coded(values: Sequence[Any]) -> tuple[list[Any], Integers]:
    """Return the different values but None, and each one's place among them, or -1."""
    cells = [value for value in dict.fromkeys(values) if value is not None]
    places = dict(zip(cells, range(len(cells)), strict=True)) | {None: -1}
    return cells, np.fromiter(map(places.get, values), np.int32, len(values))


def texts_of(columns: Iterable[Column]) -> list[tuple[str, ...]]:
    """Return each row, with the empty text for a missing cell."""
    texts = ([c.texts[code] if code >= 0 else "" for code in c.codes] for c in columns)
    return [*zip(*texts, strict=True)]


def share_date_order(columns: Iterable[Column]) -> list[Column]:
    """Let a table's columns settle whether the day comes first. Return those left ambiguous."""
    columns = [column for column in columns if column.is_written]
    in_figures = [c for c in columns if any(map(_IN_FIGURES.match, c.texts[:20]))]
    if len(shown := {column._order_shown() for column in in_figures} - {None}) == 1:
        for column in columns:
            column.learn(day_first=next(iter(shown)))
    return [column for column in in_figures if column.has_ambiguous_dates]
