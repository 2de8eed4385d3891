"""Which cells of a column are numbers, and what their commas and points mean.

All typing of columns is here. It works on whole Arrow arrays, with no loop over rows.
"""

import contextlib
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from progsmith.common.arrays import Flags, Floats
from progsmith.data.tables.cells import (
    MINUS,
    MISSING,
    NUMBER,
    OTHER_MARK,
    SPACERS,
    with_ascii_digits,
)

_AMBIGUOUS = rf"^([-+{MINUS}] ?)?[1-9]\d{{0,2}}[.,]\d{{3}}$"
_MISSING = pa.array(MISSING)
_EXACT_INTEGERS = 2**53


class Numbers(NamedTuple):
    values: Floats
    """NaN where a cell is missing, text or unsettled."""
    text: Flags
    unsettled: Flags
    """Cells such as `1,250`, where nothing says whether the mark is for decimals or thousands."""
    decimal_comma: Flags


def as_text(column: Any) -> Any:
    texts = column if column.type == pa.string() else column.cast(pa.string())
    return pc.utf8_trim_whitespace(texts.fill_null("") if texts.null_count else texts)


def holds_numbers(column: Any) -> bool:
    """Say whether Arrow has typed the column as numbers already."""
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


class TextColumn:
    def __init__(self, column: Any, delimiter: str) -> None:
        self._texts, self._delimiter = _with_ascii_digits(as_text(column)), delimiter

    @property
    def is_number(self) -> Flags:
        return self._fits["."] | self._fits[","]

    @cached_property
    def is_text(self) -> Flags:
        missing: Flags = np.asarray(pc.is_in(self._texts, _MISSING), bool)
        return ~(self.is_number | missing)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some cell must have as its decimal mark, as `2.5` and `1,234,567` do."""
        only = {mark: self._fits[mark] & ~self._fits[other] for mark, other in OTHER_MARK.items()}
        only["."] &= ~np.asarray(pc.ends_with(self._texts, "."), bool)  # As in "1." for first.
        if self._delimiter == "," and only[","].any():
            # Among thousands, "09,380" is padded, and a rare "13,5000" is mistyped.
            long, ambiguous = self._matching(r",\d{4,}$"), self._matching(_AMBIGUOUS)
            only[","] &= ~(
                self._matching(r"^0\d+,\d{3}$") | (long & (long.sum() < ambiguous.sum()))
            )
        return {mark for mark, cells in only.items() if cells.any()}

    def holds_codes(self) -> bool:
        """Say whether floats would lose digits: leading zeros, or the end of a long id."""
        lengths = np.asarray(pc.binary_length(self._texts))
        digits = pc.and_(pc.ascii_is_decimal(self._texts), pc.starts_with(self._texts, "0"))
        padded = np.asarray(digits, bool) & (lengths > 1)
        if padded.any() and (lengths[self._fits["."]] != 2).any():  # 01 to 12 are numbers.
            return True
        long = self._texts.filter(lengths >= len(str(_EXACT_INTEGERS)))
        if not len(long):
            return False
        whole = long.filter(pc.match_substring_regex(long, r"^[-+]?\d+$"))
        return bool((np.abs(np.asarray(whole.cast(pa.float64()))) >= _EXACT_INTEGERS).any())

    def numbers(self, marks_in_file: Callable[[], set[str]], usually_decimals: bool) -> Numbers:
        """A cell such as `1,250` follows its column, or else its file, or else the delimiter."""
        point, comma = self._fits["."], self._fits[","]
        marks, delimiter = self.decimal_marks, self._delimiter
        if (
            delimiter == ","
            and (comma & ~point).any()
            and (marks != {","} or "." in marks_in_file())
        ):
            comma, marks = comma & point, {"."}  # Beside 2.5, "3,4" is a list.
        decimal_comma, unsettled = comma & ~point, np.zeros_like(point)
        ambiguous = self._matching(_AMBIGUOUS) if marks != {"."} else unsettled
        if ambiguous.any():
            marks = marks or marks_in_file()
            commas = ambiguous & np.asarray(pc.match_substring(self._texts, ","))
            # A workbook's or a Parquet file's own numbers come here with decimal points.
            points = ambiguous & ~commas & bool(delimiter)
            if marks == {","}:
                decimal_comma |= commas | points
            elif marks != {"."}:
                commas, points = commas & (delimiter != ","), points & (delimiter == ";")
                if commas.any() != points.any() and self._groups_thousands():
                    decimal_comma |= points
                elif usually_decimals:
                    decimal_comma |= commas
                else:
                    unsettled = commas | points
        values = np.full(len(point), np.nan)
        for mark, cells in (".", point & ~decimal_comma & ~unsettled), (",", decimal_comma):
            if cells.any():
                values[cells] = _floats(self._texts.filter(cells), mark)
        text = self.is_text | (self._fits[","] & ~comma)
        return Numbers(values, text, unsettled, decimal_comma)

    def _groups_thousands(self) -> bool:
        """If `1,250` had decimals, it would be `1,25`, or else `980` would be `980,000`."""
        hundreds, ungrouped = self._matching(r"^-?\d{3}$"), self._matching(r"^-?\d{4,}$")
        return bool(hundreds.any() and not ungrouped.any() and self._matching(r"[.,]\d\d0$").any())

    @cached_property
    def _fits(self) -> dict[str, Flags]:
        """For each decimal mark, the cells that are numbers with it."""
        whole = np.asarray(pc.ascii_is_decimal(self._texts), bool)
        return {mark: whole if whole.all() else self._matching(NUMBER[mark]) for mark in NUMBER}

    def _matching(self, pattern: str) -> Flags:
        return np.asarray(pc.match_substring_regex(self._texts, pattern), bool)


def _floats(texts: Any, decimal: str) -> Floats:
    if decimal == ".":
        with contextlib.suppress(pa.ArrowInvalid):  # Most columns need no respelling.
            return np.asarray(texts.cast(pa.float64()))
    texts = pc.replace_substring_regex(texts, f"[{SPACERS}{OTHER_MARK[decimal]}]", "")
    texts = pc.replace_substring(pc.replace_substring(texts, ",", "."), MINUS, "-")
    return np.asarray(texts.cast(pa.float64()))


def _with_ascii_digits(texts: Any) -> Any:
    """Arrow knows only 0 to 9, and not the digits of other scripts."""
    others = texts.filter(pc.invert(pc.string_is_ascii(texts)))
    if not len(others) or not pc.any(pc.match_substring_regex(others, r"[^\P{Nd}0-9]")).as_py():
        return texts
    return pa.array(map(with_ascii_digits, texts.to_pylist()), pa.string())
