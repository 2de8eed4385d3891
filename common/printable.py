"""Keep users' text from steering whatever shows it."""

import re
from collections.abc import Iterable
from typing import Any

# Controls, the marks that reorder the text around them, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# Where a spreadsheet splits at semicolons or tabs, one of those could begin a formula.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def printable(text: str, keep: str = "") -> str:
    """Spell out each such character, as Python would, except those in `keep`."""
    return _UNPRINTABLE.sub(lambda m: m[0] if m[0] in keep else ascii(m[0])[1:-1], text)


def csv_line(row: Iterable[Any]) -> str:
    return ",".join(map(_csv_cell, row)) or '""'


def inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula, unless a quote comes first."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _csv_cell(value: Any) -> str:
    text = inert(value) if isinstance(value, str) else "" if value is None else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
