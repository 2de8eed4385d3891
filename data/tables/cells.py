"""Numbers and times, as spreadsheets spell them."""

import math
import re
from datetime import UTC, datetime

MISSING = ("", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "-")

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?(inf|Inf|infinity|Infinity)")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(\{}\d{{3}})+(\{}\d*)?"
_COMMA_GROUPED, _DOT_GROUPED = (re.compile(_GROUPED.format(*marks)) for marks in (",.", ".,"))


def number(cell: str, decimal: str = ".") -> float:
    """Return NaN for a missing value. Raise ValueError for what is not a number."""
    if cell.strip() in MISSING:
        return math.nan
    text = re.sub(r"[\s']", "", cell).replace("\N{MINUS SIGN}", "-")
    grouping, grouped = (",", _COMMA_GROUPED) if decimal == "." else (".", _DOT_GROUPED)
    if grouped.fullmatch(text):
        text = text.replace(grouping, "")
    text = text.replace(decimal, ".")
    if not _NUMBER.fullmatch(text):
        raise ValueError(cell)
    return float(text)


def seconds(cell: str, decimal: str = ".") -> float:
    """Read a number, a time such as 01:02:03.5, or an ISO date and time."""
    if clock := _CLOCK.fullmatch(cell.strip()):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    try:
        return number(cell, decimal)
    except ValueError:
        moment = datetime.fromisoformat(cell.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(re.sub(r"[\s,']", "", cell)))


def decimal_mark(cells: list[str], delimiter: str) -> str | None:
    """Say which mark these cells put before decimals, or None if `1,234` could be either."""
    marked = [cell.strip() for cell in cells if ("," in cell or "." in cell) and is_number(cell)]
    if any("." in cell and not _DOT_GROUPED.fullmatch(cell) for cell in marked):
        return "."
    commas = [cell for cell in marked if "," in cell]
    if not commas:
        return "."
    unclear = delimiter == "," and all(_COMMA_GROUPED.fullmatch(cell) for cell in commas)
    return None if unclear else ","
