"""Numbers as people write them in running text: with separators, signs and units."""

import functools
import re
import unicodedata
from typing import NamedTuple

from progsmith.data.tables.cells import MINUS, NUMBER, SPACERS, number, with_ascii_digits

_TYPESET = {"{,}": ",", "\\,": "\N{THIN SPACE}", "\\$": "$", "\\%": "%"}
_BOXED = re.compile(r"\$?\\boxed\{(.*)\}\$?|\$(.+)\$")
_AMOUNT = re.compile(rf"([-+{MINUS}]?)([^\w\s.+{MINUS}-]?) ?(.*?\d) ?([^\w\s.]?)")

_RUN_OF_DIGITS = re.compile(
    rf"(?<![\d.])(?<!\d[,/:])\d+(?:[.,]\d+|[{SPACERS}]\d{{3}}(?![\d/:]))*(?![\d/:])", re.A
)
_PLAIN = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_COULD_BE_TWO = re.compile(r"\d+,\d+|[\d,]+ \d{3}")


class Amount(NamedTuple):
    number: float
    unit: str = ""


@functools.lru_cache(maxsize=4096)
def amount_in(text: str) -> Amount | None:
    """Read text that is one number, with at most a currency sign or a percent sign."""
    if boxed := _BOXED.fullmatch(text):
        text = boxed[1] or boxed[2] or ""
    if not (found := _AMOUNT.fullmatch(_untypeset(text))):
        return None
    sign, before, digits, after = found.groups()
    unit = before + after
    if unit not in ("", "%") and ((before and after) or unicodedata.category(unit) != "Sc"):
        return None
    try:
        size = number(sign + digits)
    except ValueError:
        return None
    return Amount(size / 100 if unit == "%" else size, unit)


def with_plain_numbers(text: str) -> tuple[str, list[str]]:
    """Respell `8 400` as 8400, and `2,5` as 2.5. Also describe each reading that is a guess.

    One number that must have a decimal comma makes `1.250` in the same text 1250.
    """
    text = _untypeset(text)
    runs = _RUN_OF_DIGITS.findall(text)
    marks = ",." if any(_has_decimal_comma(run) for run in runs) else ".,"
    guesses = []

    def respell(found: re.Match[str]) -> str:
        run = found[0]
        mark = next((mark for mark in marks if _reads(run, mark)), None)
        if mark is None:
            guesses.append(f"'{run}' is read as several numbers")
            return run
        if mark == "." and _PLAIN.fullmatch(run):
            return run
        plain = re.sub(rf"[^\d{mark}]", "", run).replace(mark, ".")
        if _COULD_BE_TWO.fullmatch(run) or (plain != run and _PLAIN.fullmatch(run)):
            guesses.append(f"'{run}' is read as the one number {plain}")
        return plain

    return _RUN_OF_DIGITS.sub(respell, text), guesses


def _untypeset(text: str) -> str:
    """Undo TeX's separators, and the digits of other scripts."""
    for typeset, plain in _TYPESET.items():
        text = text.replace(typeset, plain)
    return re.sub(r"\d+(?:\uff0e\d+)?", lambda digits: with_ascii_digits(digits[0]), text)


def _reads(run: str, mark: str) -> bool:
    return bool(re.match(NUMBER[mark], run))


def _has_decimal_comma(run: str) -> bool:
    return _reads(run, ",") and not _reads(run, ".")
