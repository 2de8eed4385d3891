"""The periods that a question may name, and the conditions on dates that they stand for."""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from progsmith.data.dates import DAY_SECONDS, EPOCH, TIME, find_date, seconds_of
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.expressions import Constant, Expression, call
from progsmith.languages.tables.algebra.operators import WEEKDAYS

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NAMES = _MONTHS.split()
_ORDINALS = ("first", "second", "third", "fourth", "1st", "2nd", "3rd", "4th")
_QUARTERS = {word: at % 4 + 1 for at, word in enumerate(_ORDINALS)}
_MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
_DAYS_IN = {"week": 7, "day": 1}
_UNIT = r"(?P<unit>year|quarter|month|week|day)"
_NTH = rf"(?P<nth>{'|'.join(_QUARTERS)})"
_YEAR = r"(?P<year>[12]\d{3})"
_ASKED = [
    re.compile(pattern)
    for pattern in (
        rf"\b{_YEAR}[- ]?q(?P<quarter>[1-4])\b",
        rf"\b(?:q(?P<quarter>[1-4])|{_NTH} quarter)(?: (?:of |in )?{_YEAR})?\b",
        rf"\b{_YEAR}-(?P<month>0[1-9]|1[0-2])\b(?!-)",
        rf"\b(?P<name>{'|'.join(_MONTH_NAMES)})\b(?: (?:of|in) {_YEAR}\b)?",
        rf"\b(?P<when>(?:this|last|next) {_UNIT}|today|yesterday)\b",
        rf"\b(?:last|past) (?P<when>\d{{1,3}} {_UNIT}s)\b",
        rf"\b(?P<day>{'|'.join(WEEKDAYS).lower()})s?\b",
        rf"\b{_YEAR}\b",
    )
]
_WRITTEN = re.compile(
    r"(?P<year>\d{4}|-)(?:-Q(?P<quarter>[1-4])|-(?P<month>\d\d)(?:-(?P<day>\d\d))?)?"
    r"(?:T(?P<time>\d\d:\d\d(?::\d\d)?))?"
)
_RELATIVE = re.compile(rf"(this|last|next) (?:(\d+) )?{_UNIT}s?")
SLASHED = re.compile(r"(\d\d?)/(\d\d?)/(\d{4})(T[\d:]+)?")
"""Its first number may be the day or the month, so it is read as its column is."""


class Span(NamedTuple):
    start: float
    end: float
    """The first value that is past it."""
    of: str = ""
    """The part of a date that it is about, if it comes again every year, week or day."""

    def compared(self, operator: str, dates: Expression) -> tuple[Expression, ...]:
        """A date is equal to a period that holds it, and more than one that has ended."""
        value = call(self.of, dates) if self.of else dates
        if self.of == "month_and_day":
            value = call(
                "+", call("*", call("month", dates), Constant(100.0)), call("day_of_month", dates)
            )
        start, end = (Constant(float(edge), not self.of) for edge in (self.start, self.end))
        if self.of and self.end == self.start + 1:
            return (call(operator, value, start),)
        since, until = call(">=", value, start), call("<", value, end)
        others = {
            ">": call(">=", value, end),
            "<": call("<", value, start),
            ">=": since,
            "<=": until,
        }
        return (others[operator],) if operator in others else (since, until)


class Period(float):
    """As a number, it is where it starts."""

    written: str

    def __new__(cls, written: str) -> Self:
        period = super().__new__(cls, span_of(written).start)
        period.written = written
        return period

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Period) and self.written == other.written

    def __hash__(self) -> int:
        return hash(self.written)


def span_of(written: str, is_day_first: bool = False) -> Span:
    """Read a period as a program writes it."""
    try:
        if slashed := SLASHED.fullmatch(written):
            one, other, year = map(int, slashed.groups()[:3])
            month, day = (other, one) if is_day_first else (one, other)
            return span_of(f"{year}-{month:02}-{day:02}{slashed[4] or ''}")
        if written in WEEKDAYS:
            return Span(day := (WEEKDAYS.index(written) + 1) % 7, day + 1, "day_of_week")
        if found := _WRITTEN.fullmatch(written):
            return _fixed(found)
        return _relative({"today": "this day", "yesterday": "last day"}.get(written, written))
    except (ValueError, OverflowError):
        raise Undefined(f"'{written}' is no date or period, such as 2024-03 or 2024-Q1") from None


def in_words(written: str) -> str:
    """Spell out a period that comes round again, such as `--03`."""
    found = _WRITTEN.fullmatch(written)
    if not found or found["year"] != "-":
        return written.replace("T", " ") if found else written
    month = _MONTH_NAMES[int(found["month"]) - 1].title() if found["month"] else ""
    parts = found["day"], month, found["quarter"] and f"Q{found['quarter']}", found["time"]
    return " ".join(filter(None, parts))


def periods_in(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each period as a program writes it, with where it starts and ends in the text."""
    text = text.lower()
    while found := find_date(text):
        date, (start, end) = found[0].settled(), found[1]
        written = f"{date.year or '-'}-{date.month:02}" + f"-{date.day:02}" * (not date.is_month)
        if date.is_ambiguous and date.day <= 12 and date.day != date.month:
            written = f"{date.month}/{date.day}/{date.year}"
        if date.seconds is not None and date.year:
            written += _time(int(date.seconds))
        yield written, start, end
        text = text[:start].ljust(end, "_") + text[end:]
    for time in TIME.finditer(text):
        yield "-" + _time(int(seconds_of(time))), time.start("hour"), time.end()
    for pattern in _ASKED:
        for match in pattern.finditer(text):
            yield _as_written(match), *match.span()
            text = text[: match.start()].ljust(match.end(), "_") + text[match.end() :]


def _time(seconds: int) -> str:
    return f"T{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}".removesuffix(":00")


def _as_written(found: re.Match[str]) -> str:
    part = found.groupdict()
    if when := part.get("when"):
        return f"last {when}" if when[0].isdigit() else when
    if day := part.get("day"):
        return day.title()
    year = part.get("year") or "-"
    if quarter := part.get("quarter") or _QUARTERS.get(part.get("nth") or ""):
        return f"{year}-Q{quarter}"
    month = _MONTH_NAMES.index(name) + 1 if (name := part.get("name")) else part.get("month")
    return f"{year}-{int(month):02}" if month else year


def _fixed(found: re.Match[str]) -> Span:
    month = 3 * int(found["quarter"]) - 2 if found["quarter"] else int(found["month"] or 1)
    months = 3 if found["quarter"] else 1 if found["month"] else 12
    time = datetime.time.fromisoformat(found["time"] or "00:00")
    seconds = 3600 * time.hour + 60 * time.minute + time.second
    length = (1 if len(found["time"]) > 5 else 60) if found["time"] else DAY_SECONDS
    if found["year"] != "-":
        if not found["day"]:
            return _months(12 * int(found["year"]) + month - 1, months)
        day = (datetime.date(int(found["year"]), month, int(found["day"])) - EPOCH).days
        start = day * DAY_SECONDS + seconds
        return Span(start / DAY_SECONDS, (start + length) / DAY_SECONDS)
    if found["time"]:
        return Span(seconds, seconds + length, "time")
    if found["day"]:
        return Span(start := 100 * month + int(found["day"]), start + 1, "month_and_day")
    return Span(month, month + months, "month")


def _relative(written: str) -> Span:
    """The last month is the calendar's, and the last 3 months end today."""
    if not (found := _RELATIVE.fullmatch(written)):
        raise ValueError(written)
    today, shift = datetime.date.today(), ("last", "this", "next").index(found[1]) - 1
    day, month, unit = (today - EPOCH).days, 12 * today.year + today.month - 1, found["unit"]
    if found[2] and unit in _DAYS_IN:
        return Span(day + 1 - int(found[2]) * _DAYS_IN[unit], day + 1)
    if found[2]:
        start, end, _ = _months(month - int(found[2]) * _MONTHS_IN[unit], 1)
        return Span(min(start + today.day, end), day + 1)
    if length := _DAYS_IN.get(unit):
        return Span(start := day - today.weekday() % length + shift * length, start + length)
    return _months((month // _MONTHS_IN[unit] + shift) * _MONTHS_IN[unit], _MONTHS_IN[unit])


def _months(first: int, count: int) -> Span:
    ends = (datetime.date(month // 12, month % 12 + 1, 1) for month in (first, first + count))
    start, end = ((date - EPOCH).days for date in ends)
    return Span(start, end)
