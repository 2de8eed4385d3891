"""One number or time, as spreadsheets spell it. columns.py applies the same patterns in bulk."""

import json
import math
import re
import unicodedata
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any

Cell = str | int | float | bool

ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
MISSING = ("", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "null", "NULL", "None", "-", *ERRORS)

MINUS = "\N{MINUS SIGN}"
SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\u2019"
"""What may stand between thousands, whichever the decimal mark is."""
OTHER_MARK = {".": ",", ",": "."}


WHOLE = {
    ".": rf"(\d+|[1-9]\d{{0,2}}([{SPACERS},]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})",
    ",": rf"(\d+|[1-9]\d{{0,2}}([{SPACERS}.]\d{{3}})+)",
}
"""The digits before each decimal mark. India groups them as in 1,08,400."""


def _pattern(decimal: str) -> str:
    digits = rf"({WHOLE[decimal]}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+{MINUS}]?\d+)?"
    return rf"^([-+{MINUS}] ?)?({digits}|[iI]nf(inity)?)$"


NUMBER = {decimal: _pattern(decimal) for decimal in OTHER_MARK}
"""The pattern of a number, for each decimal mark."""

_ANY_NUMBER = re.compile("|".join(NUMBER.values()))
_FULL_WIDTH = str.maketrans("\uff0b\uff0c\uff0d\uff0e", "+,-.")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")


def with_ascii_digits(cell: str) -> str:
    """Respell the digits of other scripts, and full-width signs and points."""
    if cell.isascii():
        return cell
    digits = re.sub(r"\d", lambda digit: str(unicodedata.digit(digit[0])), cell)
    return digits.translate(_FULL_WIDTH)


def is_number(cell: str) -> bool:
    return bool(_ANY_NUMBER.match(with_ascii_digits(cell.strip())))


def is_text(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def number(cell: str, decimal: str = ".") -> float:
    """Return NaN for a missing value. Raise ValueError for what is not a number."""
    if (cell := with_ascii_digits(cell.strip())) in MISSING:
        return math.nan
    if not re.match(NUMBER[decimal], cell):
        raise ValueError(cell)
    bare = re.sub(f"[{SPACERS}{OTHER_MARK[decimal]}]", "", cell)
    return float(bare.replace(decimal, ".").replace(MINUS, "-"))


def seconds(cell: str, decimal: str = ".") -> float:
    """Read a number, a time such as 01:02:03.5, or an ISO date and time."""
    if clock := _CLOCK.fullmatch(cell.strip()):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    try:
        return number(cell, decimal)
    except ValueError:
        moment = datetime.fromisoformat(cell.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def as_cell(value: Any) -> Cell | None:
    """Turn what a database's driver gives into a cell. A duration is in seconds."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            is_whole = value.is_finite() and value == value.to_integral_value()
            return int(value) if is_whole else as_cell(float(value))
        case datetime():
            is_midnight = value.time() == time()
            return str(value.date() if is_midnight else value.replace(tzinfo=None))
        case timedelta():
            return value.total_seconds()
        case bytes() | bytearray() | memoryview():
            return value.hex()
        case list() | tuple() | dict():
            return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=as_cell)
    return str(value)
