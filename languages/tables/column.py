"""A column's cells, and the ways in which they can be read as quantities."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.dates import date_in
from progsmith.data.numerals import numbers_in_cell
from progsmith.languages.tables.terms import terms

MEASURES = ("numbers", "dates", "years", "second_numbers", "spans", "sums")
PARTS = ("first_parts", "last_parts")
"""What may be derived from a column. Each is an attribute, and a module."""

TOTAL = re.compile(r"\W*(?:(?:career|grand|season|sub) ?)?totals?\b[^a-z]*", re.IGNORECASE)
BLANK = re.compile(r"[\W_]*|n/?a|none|unknown|null|nan", re.IGNORECASE)
_SEPARATOR = re.compile(r"\s*(?:,\s|\n|\s\(|\s[/\u2013-]\s|;)\s*")
_OWED = r"^[$€£]? ?\([$€£]?\d[\d., ]*[$€£]?\)$|^[$€£]?\d[\d., ]*[$€£]?-$"
_CURRENCY, _CENTS_OR_THOUSANDS = "[$€£]", r"\d[.,]\d\d\d?(?:\D|$)"
_CATEGORIES = 4
_ENOUGH = 0.5  # The share of filled cells that must have a quantity, for the column to have it.


@dataclass(frozen=True)
class Measure:
    """A number for each row, or NaN."""

    name: str
    values: Floats = field(compare=False)

    @cached_property
    def profile(self) -> dict[str, float]:
        """What may tell a rank or a year from an amount."""
        known = self.values[~np.isnan(self.values)]
        steps, least, most = known[1:] - known[:-1], float(known.min()), float(known.max())
        is_rising = bool(steps.min(initial=0) >= 0)
        return {
            "rising": is_rising,
            "falling": bool(steps.max(initial=0) <= 0),
            "counts up": is_rising and least == 1,
            "years": least > 1500 and most < 2100,
            "fractions": bool((known % 1).any()),
            "size": math.log10(1 + max(most, -least)) / 4,
            "blanks": 1 - len(known) / len(self.values),
        }


class Column:
    def __init__(
        self, name: str, texts: Sequence[str], codes: Integers, typed: Floats | None = None
    ) -> None:
        self.name = name
        self.texts = texts
        """Its different cells."""
        self.codes = codes
        """Each row's place in `texts`."""
        self.length = len(codes)
        self.typed = typed
        """Each row's number, where the file's reader has settled that it holds only numbers."""

    def __len__(self) -> int:
        """The builder scores a value by its size, so stored weights rely on this."""
        return self.length

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"Column({self.name!r})"

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and self.name == other.name

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Column, (self.name, self.texts, self.codes, self.typed)

    def cells(self, rows: Integers) -> list[str]:
        return [self.texts[code] for code in self.codes[rows].tolist()]

    def equals(self, text: str) -> Flags:
        """For each row."""
        found: Flags = self.codes == (self.texts.index(text) if text in self.texts else -1)
        return found

    def contains(self, phrase: str) -> Flags:
        """For each row: its cell has the phrase's terms, one after the other."""
        wanted = spaced(terms(phrase))
        return np.array([wanted in spaced(cell) for cell in self.terms], bool)[self.codes]

    def says_total(self) -> Flags:
        """For each row."""
        return np.array([*map(TOTAL.fullmatch, self.texts)], bool)[self.codes]

    @cached_property
    def is_blank(self) -> Flags:
        """For each text: it is empty, or only a dash or the like."""
        return np.array([bool(BLANK.fullmatch(text)) for text in self.texts], bool)

    @cached_property
    def terms(self) -> list[tuple[str, ...]]:
        return [terms(text) for text in self.texts]

    @cached_property
    def counts(self) -> list[int]:
        """The rows that have each text."""
        return list(np.bincount(self.codes, minlength=len(self.texts)).tolist())

    @cached_property
    def holders(self) -> dict[str, list[tuple[int, int]]]:
        """For each term, the texts that hold it, and where."""
        holders = defaultdict(list)
        for code, cell in enumerate(self.terms):
            for at, term in enumerate(cell):
                holders[term].append((code, at))
        return dict(holders)

    @cached_property
    def categories(self) -> list[str]:
        """The few terms with which most cells begin, such as "w" and "l", if there are such."""
        initials = Counter[str]()
        for cell, count in zip(self.terms, self.counts, strict=True):
            initials.update(dict.fromkeys(cell[:1], count))
        common = {term: count for term, count in initials.most_common(_CATEGORIES) if count > 1}
        is_most = len(common) > 1 and sum(common.values()) >= 0.8 * initials.total()
        return [term for term in common if is_most and not term.isdigit()]

    @cached_property
    def profile(self) -> dict[str, float]:
        """What may tell names from categories and from notes."""
        if not self.length:
            return {}
        return {
            "distinct": len(self.texts) / self.length,
            "all distinct": len(self.texts) == self.length,
            "blanks": float(self.is_blank[self.codes].mean()),
            "long": min(sum(map(len, self.texts)) / len(self.texts), 60) / 30,
        }

    @cached_property
    def numbers(self) -> Measure | None:
        """The first number in each cell, unless the cells are dates."""
        if self.typed is not None:
            has_any = not np.isnan(self.typed).all()
            return Measure(f"{self.name} #numbers", self.typed) if has_any else None
        return None if self.dates else self._measure("numbers", self._signed(self._pairs[0]))

    @cached_property
    def second_numbers(self) -> Measure | None:
        """As the 1 of the score 3-1."""
        if self.typed is not None or self.dates:
            return None
        return self._measure("second_numbers", self._pairs[1])

    @cached_property
    def spans(self) -> Measure | None:
        """How far apart two numbers are, as in a score or a range of years."""
        if not self.second_numbers:
            return None
        first, second = self._pairs
        is_short_year = (first > 1000) & (first < 2100) & (second < 100)  # As in 1999-02.
        with np.errstate(invalid="ignore"):
            apart = second - first
            return self._measure("spans", np.where(is_short_year, apart % 100, np.abs(apart)))

    @cached_property
    def sums(self) -> Measure | None:
        return self.second_numbers and self._measure("sums", self._pairs[0] + self._pairs[1])

    @cached_property
    def dates(self) -> Measure | None:
        """In days since 1970 began."""
        if self.typed is not None or not any(map(date_in, self.texts[:20])):
            return None
        return self._measure("dates", self._calendar[0])

    @cached_property
    def years(self) -> Measure | None:
        return self.dates and self._measure("years", self._calendar[1])

    @cached_property
    def first_parts(self) -> "Column | None":
        """As the city of "Lima, Peru"."""
        return self._parts("first_parts", 0)

    @cached_property
    def last_parts(self) -> "Column | None":
        return self._parts("last_parts", -1)

    @cached_property
    def _pairs(self) -> Floats:
        return first_two_numbers(self.texts)

    @cached_property
    def _calendar(self) -> Floats:
        return days_and_years(self.texts)

    def _signed(self, numbers: Floats) -> Floats:
        """In a column of money, (12.50) and 12.50- are negative. Elsewhere they are remarks."""
        if not (is_owed := self._matching(_OWED)).any():
            return numbers
        has_currency, others = self._matching(_CURRENCY), numbers[np.isfinite(numbers) & ~is_owed]
        is_money = has_currency | self._matching(_CENTS_OR_THOUSANDS)
        # Brackets around every number, or beside minus signs, mean something else.
        may_be_sign = has_currency.any() or (len(others) and others.min() >= 0)
        is_account = may_be_sign and is_money.sum() >= _ENOUGH * np.isfinite(numbers).sum()
        return np.where(is_owed, -numbers, numbers) if is_account else numbers

    def _matching(self, pattern: str) -> Flags:
        """For each text."""
        return np.array([*map(re.compile(pattern).search, self.texts)], bool)

    def _measure(self, how: str, values: Floats) -> Measure | None:
        has_value = np.isfinite(values)
        if not self._is_enough(has_value):
            return None
        return Measure(f"{self.name} #{how}", np.where(has_value, values, np.nan)[self.codes])

    def _parts(self, how: str, at: int) -> "Column | None":
        if self.typed is not None or self.dates:
            return None
        parts = [_SEPARATOR.split(text) for text in self.texts]
        if not self._is_enough(np.array([len(pieces) > 1 for pieces in parts], bool)):
            return None
        chosen = [pieces[at].strip("()") for pieces in parts]
        texts, codes = coded(chosen, sorted(chosen))
        return Column(f"{self.name} #{how}", texts, codes[self.codes])

    def _is_enough(self, has_it: Flags) -> bool:
        return bool(has_it.any() and has_it.sum() >= _ENOUGH * (~self.is_blank).sum())


def coded(cells: Sequence[str], order: Iterable[str] = ()) -> tuple[list[str], Integers]:
    """Return the different cells, and each cell's place among them."""
    places = {text: at for at, text in enumerate(dict.fromkeys(order or cells))}
    return [*places], np.array([places[cell] for cell in cells], np.int64)


def spaced(words: Iterable[str]) -> str:
    """Join terms, so that one text holds another just if it has all of its terms in a row."""
    return f" {' '.join(words)} "


def first_two_numbers(texts: Iterable[str]) -> Floats:
    """[first or second, text]."""
    pairs = [(*numbers_in_cell(text), math.nan, math.nan)[:2] for text in texts]
    return np.array(pairs, np.float64).reshape(-1, 2).T


def days_and_years(texts: Iterable[str]) -> Floats:
    """[days or year, text]. 3/4/2001 is in March, unless more texts must have their day first."""
    dates = [*map(date_in, texts)]
    # One mistyped date must not turn all the others round.
    day_first = sum((d.day > 12) - (d.month > 12) for d in dates if d and d.is_ambiguous) > 0
    dates = [date and date.settled(day_first) for date in dates]
    pairs = [(day.days(), day.year or math.nan) if day else (math.nan,) * 2 for day in dates]
    return np.array(pairs, np.float64).reshape(-1, 2).T
