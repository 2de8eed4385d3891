"""The numbers, lengths of time and dates that people write in a cell, among other text."""

import calendar
import contextlib
import datetime
import math
import re
from functools import lru_cache
from typing import NamedTuple

_SCALES = {"thousand": 1e3, "million": 1e6, "mil": 1e6, "billion": 1e9, "bn": 1e9}
_FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75, "⅓": 1 / 3, "⅔": 2 / 3}
_DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2212"
_DIGITS = r"[1-9]\d{0,2}(?:,\d\d)*(?:[, \xa0\u202f]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+"
_QUANTITY = re.compile(
    rf"(?:(?P<hours>\d+) ?[:h] ?)?(?P<minutes>\d+)[:'\u2032] ?(?P<seconds>\d\d(?:\.\d+)?)(?![\d/])"
    rf"|(?P<feet>\d+)\s?ft\.?\s?(?P<inches>\d+(?:\.\d+)?)\s?in"
    rf"|(?P<minus>(?:^|(?<=[(=]))[{_DASHES}]\s?[$€£]?)?(?P<digits>{_DIGITS})"
    rf"(?P<fraction>[{''.join(_FRACTIONS)}])?(?:\s?(?P<scale>{'|'.join(_SCALES)})\b)?"
)
_DECIMAL_COMMA = re.compile(r"^(\D{0,3}\d+),(\d\d?)(?![\d,])")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"\b(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_DAY = rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\d:])(?:\s?[{_DASHES}]\s?\d\d?\b)?"
_YEAR = r"(?P<year>[12]\d{3})\b"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"\b{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        rf"\b(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY}[\s.-]+(?:of )?{_MONTH}(?:[\s,-]+{_YEAR})?",
        rf"{_MONTH}\s*{_DAY}(?:[\s,]+{_YEAR})?",
        rf"{_MONTH}[\s,-]+{_YEAR}",
    )
]
_MAY_HOLD_DATE = re.compile("|".join([r"\d[-/.]\d\d?[-/.]\d", *_MONTHS]))
_NO_YEAR = 2000  # A leap year, so that every day is in it.


class Date(NamedTuple):
    year: int | None
    month: int
    day: int
    is_ambiguous: bool = False
    """It was written like 3/4/2001, whose first number may be the day or the month."""

    def days(self) -> float:
        """Return the days since 1970 began, or NaN if there is no such date."""
        with contextlib.suppress(ValueError):
            day = datetime.date(self.year or _NO_YEAR, self.month, self.day)
            return calendar.timegm(day.timetuple()) / 86400
        return math.nan

    def month_first(self) -> "Date":
        return self._replace(month=self.day, day=self.month) if self.is_ambiguous else self


@lru_cache(2**18)
def numbers_in(text: str) -> tuple[float, ...]:
    """A time such as 1:02:03.5 is in seconds, and 6 ft 3 in is in feet."""
    text = _DECIMAL_COMMA.sub(r"\1.\2", text.casefold())
    return tuple(value for value, _ in find_numbers(text))


def find_numbers(text: str) -> list[tuple[float, tuple[int, int]]]:
    """Return each number in lower-case text, with where it starts and ends."""
    return [(_value(found), found.span()) for found in _QUANTITY.finditer(text)]


@lru_cache(2**18)
def date_in(text: str) -> Date | None:
    text = text.casefold()
    found = find_date(text) if _MAY_HOLD_DATE.search(text) else None
    return found[0] if found else None


def find_date(text: str) -> tuple[Date, tuple[int, int]] | None:
    """Return the first date in lower-case text, with where it starts and ends."""
    matches = [found for pattern in _DATES if (found := pattern.search(text))]
    if not matches:
        return None
    found = min(matches, key=re.Match.start)
    year, month, day = found["year"], found["month"], found.groupdict().get("day")
    number = int(month) if month.isdigit() else 1 + _MONTHS.index(month[:3])
    date = Date(int(year) if year else None, number, int(day or 1), found.re is _DATES[1])
    return date, found.span()


def _value(found: re.Match[str]) -> float:
    if found["seconds"]:
        return (
            3600 * int(found["hours"] or 0) + 60 * int(found["minutes"]) + float(found["seconds"])
        )
    if found["feet"]:
        return int(found["feet"]) + float(found["inches"]) / 12
    value = float(re.sub(r"[^\d.]", "", found["digits"])) + _FRACTIONS.get(found["fraction"], 0)
    return value * _SCALES.get(found["scale"], 1) * (-1 if found["minus"] else 1)
