"""The dates that people write in a cell or a question, among other text."""

import datetime
import math
import re
from functools import lru_cache
from typing import NamedTuple

from progsmith.data.numerals import DASHES

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"\b(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_DAY = rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\d:])(?:\s?[{DASHES}]\s?\d\d?\b)?"
_YEAR = r"(?P<year>[12]\d{3})\b"
_SHORT_YEAR = r"(?P<year>\d\d)(?![\w/])"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"\b{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        rf"\b(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
        # Only these have a short year, since 10-5-12 may be wins, losses and draws.
        rf"^(?P<day>[0-3]\d)\.(?P<month>[01]\d)\.{_SHORT_YEAR}(?!\.)",
        rf"^(?P<day>\d\d?) {_MONTH} {_SHORT_YEAR}$",
        rf"(?<![\w/])(?P<day>\d\d?)/(?P<month>\d\d?)/{_SHORT_YEAR}",
        rf"\b(?P<day>\d\d?)-{_MONTH}-{_SHORT_YEAR}",
        rf"{_DAY}[\s.-]+(?:of )?{_MONTH}(?:[\s,-]+{_YEAR})?",
        rf"{_MONTH}\s*{_DAY}(?:[\s,]+{_YEAR})?",
        rf"{_MONTH}[\s,-]+{_YEAR}",
    )
]
TIME = re.compile(
    r"(?:t|,? +(?:at )?)(?P<hour>[01]?\d|2[0-3])(?=:\d\d| ?[ap]\.?m\b)(?::(?P<minute>[0-5]\d))?"
    r"(?::(?P<second>[0-5]\d(?:\.\d+)?))?(?: ?(?P<half>[ap])\.?m\b\.?)?"
)
_AROUND_A_DATE = re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)?\W*(?:z|utc|[-+][\d:]+)?")
_MAY_HOLD_DATE = re.compile("|".join([r"\d[-/.]\d\d?[-/.]\d", *_MONTHS]))
EPOCH = datetime.date(1970, 1, 1)
DAY_SECONDS = 86_400
_FIRST_SHORT_YEAR = 50  # 49 is 2049, and 50 is 1950.
_NO_YEAR = 2000  # A leap year, so that every day is in it.


class Date(NamedTuple):
    year: int | None
    month: int
    day: int
    is_ambiguous: bool = False
    """It was written like 3/4/2001, whose first number may be the day or the month."""
    is_month: bool = False
    """It names a whole month, as March 2024 does."""
    seconds: float | None = None
    """Its time of day, as written: a time zone is not applied."""

    def days(self) -> float:
        """Return the days since 1970 began, or NaN if there is no such date."""
        try:
            whole = (datetime.date(self.year or _NO_YEAR, self.month, self.day) - EPOCH).days
        except ValueError:
            return math.nan
        return (whole * DAY_SECONDS + (self.seconds or 0)) / DAY_SECONDS

    def settled(self, day_first: bool = False) -> "Date":
        """Take its numbers in this order, unless only the other gives a month."""
        is_turned = self.is_ambiguous and (self.month > 12 or (self.day <= 12 and not day_first))
        return self._replace(month=self.day, day=self.month) if is_turned else self


def date_in(text: str) -> Date | None:
    text = text.casefold()
    # Times make every cell different, but their days repeat.
    time = TIME.search(text) if ":" in text else None
    if time and (found := _found(text[: time.start()])) and found[1][1] == time.start():
        return found[0]._replace(seconds=seconds_of(time))
    return found[0] if (found := _found(text)) else None


def is_only_a_date(text: str) -> bool:
    """It may also have a day of the week, a time and a time zone."""
    found = _found(text := text.casefold())
    return bool(found and _AROUND_A_DATE.fullmatch(text[: found[1][0]] + text[found[1][1] :]))


@lru_cache(2**18)
def _found(text: str) -> tuple[Date, tuple[int, int]] | None:
    return find_date(text) if _MAY_HOLD_DATE.search(text) else None


def find_date(text: str) -> tuple[Date, tuple[int, int]] | None:
    """Return the first date in lower-case text, with where it starts and ends."""
    matches = [found for pattern in _DATES if (found := pattern.search(text))]
    if not matches:
        return None
    found = min(matches, key=re.Match.start)
    year, month, day = found["year"], found["month"], found.groupdict().get("day")
    number = int(month) if month.isdigit() else 1 + _MONTHS.index(month[:3])
    if year and len(year) == 2:
        year = int(year) + (2000 if int(year) < _FIRST_SHORT_YEAR else 1900)
    is_ambiguous = month.isdigit() and found.start("day") < found.start("month")
    date = Date(int(year) if year else None, number, int(day or 1), is_ambiguous, not day)
    if day and (time := TIME.match(text, found.end())):
        return date._replace(seconds=seconds_of(time)), (found.start(), time.end())
    return date, found.span()


def seconds_of(time: re.Match[str]) -> float:
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    return 3600 * hour + 60 * int(time["minute"] or 0) + float(time["second"] or 0)
