"""A column's cells, and the ways in which they can be read as quantities."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.languages.tables.quantities import date_in, numbers_in
from progsmith.languages.tables.terms import terms

_BLANK = re.compile(r"[\W_]*|n/?a|none|unknown|null|nan", re.IGNORECASE)
_PARTS = re.compile(r"\s*(?:,\s|\n|\s\(|\s[/\u2013-]\s|;)\s*")
_CATEGORIES = 4
_ENOUGH = 0.5  # The share of filled cells that must have a quantity, for the column to have it.


@dataclass(frozen=True)
class Measure:
    """A number for each row, or NaN."""

    name: str
    values: Floats

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Measure) and self.name == other.name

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


@dataclass(frozen=True)
class Column:
    name: str
    texts: Sequence[str]
    """Its different cells."""
    codes: Integers
    """Each row's place in `texts`."""

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and self.name == other.name

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Column, (self.name, self.texts, self.codes)

    @cached_property
    def is_blank(self) -> Flags:
        """For each text: it is empty, or only a dash or the like."""
        return np.array([bool(_BLANK.fullmatch(text)) for text in self.texts], bool)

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
        return {
            "distinct": len(self.texts) / len(self.codes),
            "all distinct": len(self.texts) == len(self.codes),
            "blanks": float(self.is_blank[self.codes].mean()),
            "long": min(sum(map(len, self.texts)) / len(self.texts), 60) / 30,
        }

    @cached_property
    def numbers(self) -> Measure | None:
        """The first number in each cell, unless the cells are dates."""
        return None if self.dates else self._measure("numbers", _nth_number(0))

    @cached_property
    def second_numbers(self) -> Measure | None:
        """As the 1 of the score 3-1."""
        return None if self.dates else self._measure("second_numbers", _nth_number(1))

    @cached_property
    def spans(self) -> Measure | None:
        """How far apart two numbers are, as in a score or a range of years."""
        return self.second_numbers and self._measure("spans", _span)

    @cached_property
    def sums(self) -> Measure | None:
        return self.second_numbers and self._measure("sums", _sum)

    @cached_property
    def dates(self) -> Measure | None:
        """In days. 3/4/2001 is in March, unless another cell could only have its day first."""
        if not any(map(date_in, self.texts[:20])):
            return None
        found = [date for date in map(date_in, self.texts) if date and date.is_ambiguous]
        is_day_first = any(date.day > 12 for date in found)

        def days(text: str) -> float:
            date = date_in(text)
            return (date if is_day_first else date.month_first()).days() if date else math.nan

        return self._measure("dates", days)

    @cached_property
    def years(self) -> Measure | None:
        return self.dates and self._measure("years", _year)

    @cached_property
    def first_parts(self) -> "Column | None":
        """As the city of "Lima, Peru"."""
        return self._parts("first_parts", 0)

    @cached_property
    def last_parts(self) -> "Column | None":
        return self._parts("last_parts", -1)

    def _measure(self, how: str, read: Callable[[str], float]) -> Measure | None:
        values = np.array([read(text) for text in self.texts], np.float64)
        has_value = np.isfinite(values)
        if not self._is_enough(has_value):
            return None
        return Measure(f"{self.name} #{how}", np.where(has_value, values, np.nan)[self.codes])

    def _parts(self, how: str, at: int) -> "Column | None":
        if self.dates:
            return None
        parts = [_PARTS.split(text) for text in self.texts]
        if not self._is_enough(np.array([len(own) > 1 for own in parts], bool)):
            return None
        texts, codes = np.unique([own[at].strip("()") for own in parts], return_inverse=True)
        return Column(f"{self.name} #{how}", texts.tolist(), codes[self.codes])

    def _is_enough(self, has_it: NDArray[np.bool_]) -> bool:
        return bool(has_it.any() and has_it.sum() >= _ENOUGH * (~self.is_blank).sum())


def _nth_number(at: int) -> Callable[[str], float]:
    return lambda text: (*numbers_in(text), math.nan, math.nan)[at]


def _span(text: str) -> float:
    first, second, *_ = *numbers_in(text), math.nan, math.nan
    is_short_year = 1000 < first < 2100 and second < 100  # As in 1999-02.
    return (second - first) % 100 if is_short_year else abs(first - second)


def _sum(text: str) -> float:
    return sum((*numbers_in(text), math.nan, math.nan)[:2])


def _year(text: str) -> float:
    return (date.year if (date := date_in(text)) else None) or math.nan
