"""Cells that are wholly one amount, such as `($1,200.00)`, `1.250,00 €`, `25%` or `8,611 m`."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.tables.cells import MINUS, NUMBER, OTHER_MARK, SPACERS

CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|BRL|MXN|ZAR|SGD|HKD|KRW|kr\.?|zł|Kč|Rs\.?|Fr\.)"
)
_SIGN = rf"[-+{MINUS}\u2013(]?\s?"
_UNIT = r"\s(?!(?i:mil(?!e)|bn|bil|tho|hun|doz))[a-zA-Zµ/²³]{1,6}"
_AMOUNT = re.compile(
    rf"\s*(?P<before>{_SIGN}(?P<currency>{CURRENCY})?\s?{_SIGN})"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{SPACERS}]*[0-9])?(?:[eE][-+]?[0-9]{{1,3}})?)"
    r"(?(currency)(?P<scale>[kKmMB]|bn)?)"
    rf"(?P<after>[-)]?(?P<unit>\s?(?:{CURRENCY}|%|°[CF]?)|{_UNIT})?[-)]?)\s*"
)
_SCALES = {"k": "e3", "m": "e6", "b": "e9", "bn": "e9"}
_CENTS_OR_THOUSANDS = re.compile(r"\d[.,]\d\d\d?(?:\D|$)")
_NINES = str.maketrans("12345678", "9" * 8)
_PLAIN = {mark: str.maketrans(mark, ".", SPACERS + other) for mark, other in OTHER_MARK.items()}


class Shapes(NamedTuple):
    """Texts with 9 for each digit but 0. There are few, so patterns are tried on these."""

    distinct: list[str]
    places: Integers

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Shapes":
        shapes = [text.translate(_NINES) for text in texts]
        places = {shape: at for at, shape in enumerate(dict.fromkeys(shapes))}
        return cls([*places], np.fromiter(map(places.get, shapes), np.int64, len(shapes)))

    def matching(self, pattern: re.Pattern[str]) -> Flags:
        """For each text."""
        return np.array([*map(pattern.fullmatch, self.distinct)], bool)[self.places]


class Amounts(NamedTuple):
    values: Floats
    """For each text, or NaN."""
    units: set[str]


def amounts_in(texts: Sequence[str], shapes: Shapes, decimal: str, semicolons: bool) -> Amounts:
    """`decimal` is the mark that the rest of the file shows, if it shows one."""
    found = {at: m for at, shape in enumerate(shapes.distinct) if (m := _AMOUNT.fullmatch(shape))}
    mark = _mark(found.values(), decimal, semicolons)
    found = {at: match for at, match in found.items() if re.match(NUMBER[mark], match["digits"])}
    is_account = 2 * len(found) >= len(shapes.distinct) and _is_account(found.values())
    plain = _PLAIN[mark]
    ways = {
        at: (
            "-" if _has_minus(match) or (is_account and _is_owed(match)) else "",
            slice(*match.span("digits")),
            ""
            if "e" in match["digits"].lower()
            else _SCALES.get((match["scale"] or "").lower(), ""),
        )
        for at, match in found.items()
        if is_account or not _is_owed(match)
    }
    spelt = (
        way[0] + text[way[1]].translate(plain) + way[2] if way else "nan"
        for text, way in zip(texts, map(ways.get, shapes.places.tolist()), strict=True)
    )
    units = {(match["currency"] or match["unit"] or "").strip() for match in found.values()}
    return Amounts(np.fromiter(map(float, spelt), np.float64, len(texts)), units - {""})


def marks_shown(texts: Sequence[str]) -> set[str]:
    """Return the decimal marks that some must have, if all of these texts are amounts."""
    found = [match for text in texts if (match := _AMOUNT.fullmatch(text))]
    return set(_needed_marks(found)) if len(found) == len(texts) else set()


def _needed_marks(amounts: Collection[re.Match[str]]) -> list[str]:
    fits = ([mark for mark in NUMBER if re.match(NUMBER[mark], m["digits"])] for m in amounts)
    return [marks[0] for marks in fits if len(marks) == 1]


def _mark(amounts: Collection[re.Match[str]], decimal: str, semicolons: bool) -> str:
    # Among many thousands, "09,380" is padded and "13,50" is mistyped.
    thousands = sum(bool(re.fullmatch(r"9\d{0,2},\d{3}", match["digits"])) for match in amounts)
    if (needed := _needed_marks(amounts)) and len(needed) >= thousands:
        return max(".,", key=needed.count)
    with_points = [match for match in amounts if "." in match["digits"]]
    is_european = any(semicolons or "€" in match["after"] for match in with_points)
    return decimal or ("," if is_european else ".")


def _has_minus(amount: re.Match[str]) -> bool:
    return any(sign in amount["before"] for sign in f"-{MINUS}\u2013")


def _is_owed(amount: re.Match[str]) -> bool:
    return ("(" in amount["before"] and ")" in amount["after"]) or "-" in amount["after"]


def _is_account(amounts: Collection[re.Match[str]]) -> bool:
    """In a column of money, (12.50) and 12.50- are negative. Elsewhere they are remarks."""
    if any(re.search(f"{CURRENCY}|%", match[0]) for match in amounts):
        return True
    # Brackets around every number, or beside minus signs, mean something else.
    may_be_sign = not all(map(_is_owed, amounts)) and not any(map(_has_minus, amounts))
    money = sum(bool(_CENTS_OR_THOUSANDS.search(match[0])) for match in amounts)
    return may_be_sign and 2 * money >= len(amounts)
