"""Make the modules' table from the Arrow columns that the one table reader has parsed."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.tables.cells import is_text
from progsmith.data.tables.columns import as_text, holds_numbers
from progsmith.data.tables.table import Table as File
from progsmith.languages.tables.column import (
    BLANK,
    TOTAL,
    Column,
    coded,
    days_and_years,
    first_two_numbers,
    spaced,
)
from progsmith.languages.tables.table import Table
from progsmith.languages.tables.terms import terms

MANY_ROWS = 2000
"""A table with more stays in Arrow, and its questions' programs are chosen on excerpts."""

_NEEDS_NO_READER = re.compile(r"(?:-?[0-9]+(?:\.[0-9]{1,2})?)?")
_BEFORE_A_NUMBER = r"(?:[A-Za-z$€£#_ ]|[A-Za-z]-)+"
_ONE_NUMBER = rf"^(?:{_BEFORE_A_NUMBER})?(?P<digits>(?:\d{{1,15}}|[1-9]\d{{0,2}}(?:,\d{{3}})+)"
_ONE_NUMBER += r"(?:\.\d+)?)%?$"
_DATE_AND_TIME = r"^([12]\d{3}-\d\d-\d\d[ T]|\d\d?[-/.]\d\d?[-/.][12]\d{3} ).*$"
_MAY_BE_BLANK = r"^[^0-9A-Za-z]*$|^[^0-9]{1,7}$"
_MAY_HAVE_PARTS = r"[,\n(;]|[^0-9A-Za-z][/\x{2013}-]"
_SIGNS_AS_SPACES = np.array(
    [byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)], np.uint8
)


def table_of(file: File) -> Table:
    return Table(_column(file, at) for at in file.used_columns or [0])


def _column(file: File, at: int) -> Column:
    name, content = file.head.names[at], file.content[at]
    if len(file) > MANY_ROWS:
        return LongColumn(name, *_typed(file, at))
    texts, codes = coded(_cells_of(content))
    if all(map(_NEEDS_NO_READER.fullmatch, texts)):  # Typing a column takes longer than parsing it.
        return Column(name, texts, codes)
    respelt, typed = _typed(file, at)
    if respelt is not content:
        texts, codes = coded(_cells_of(respelt))
    return Column(name, texts, codes, typed)


def _typed(file: File, at: int) -> tuple[Any, Floats | None]:
    """Return a column's cells, and their numbers if they are all numbers."""
    content = file.content[at]
    if holds_numbers(content):
        # By way of text, a 32-bit 0.1 stays 0.1.
        exact = content.cast(pa.string()) if content.type == pa.float32() else content
        return content, _finite(exact.cast(pa.float64(), safe=False).to_numpy())
    if pa.types.is_temporal(content.type) or (found := file.only_numbers(at)) is None:
        return content, None
    if found.decimal_comma.any() and file.head.delimiter != ",":
        # As an answer, the cell `1.250` would be taken for 1.25.
        texts = as_text(content)
        plain = pc.replace_substring(pc.replace_substring(texts, ".", ""), ",", ".")
        content = pc.if_else(found.decimal_comma, plain, texts)
    return content, _finite(found.values)


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isfinite(numbers), numbers, np.nan)


class LongColumn(Column):
    """A column of very many rows. It gives what `Column` gives, but only when asked, and in bulk.

    Arrow reads the cells that are simple, and rules out those that cannot match. Python has the
    rest.
    """

    def __init__(self, name: str, content: Any, typed: Floats | None) -> None:
        self.name, self._content, self.typed = name, content, typed
        self.length = len(content)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return LongColumn, (self.name, self._content, self.typed)

    @cached_property
    def _coded(self) -> Any:
        return _as_cells(self._content).dictionary_encode()

    @cached_property
    def distinct(self) -> Any:
        """`texts`, in Arrow."""
        return self._coded.dictionary

    @cached_property
    def texts(self) -> list[str]:  # type: ignore[override]
        return _listed(self.distinct)

    @cached_property
    def codes(self) -> Integers:  # type: ignore[override]
        return np.asarray(self._coded.indices, np.int64)

    @cached_property
    def folded(self) -> Any:
        """Each text in lower case, with no accents. It holds each of the text's terms."""
        is_other = pc.invert(pc.string_is_ascii(self.distinct))
        others = [" ".join(terms(text)) for text in _listed(self.distinct.filter(is_other))]
        return _replaced(pc.ascii_lower(self.distinct), is_other, others)

    def cells(self, rows: Integers) -> list[str]:
        return _cells_of(self._content.take(rows))

    def equals(self, text: str) -> Flags:
        if self.typed is not None and is_text(text):
            return np.zeros(self.length, bool)
        return np.asarray(pc.equal(self.distinct, text), bool)[self.codes]

    def contains(self, phrase: str) -> Flags:
        wanted = terms(phrase)
        found = np.asarray(pc.match_substring(self.folded, max(wanted, key=len, default="")), bool)
        holds = np.zeros_like(found)
        holds[found] = pc.match_substring(spaced_terms(self.distinct.filter(found)), spaced(wanted))
        return holds[self.codes]

    def says_total(self) -> Flags:
        if self.typed is not None:
            return np.zeros(self.length, bool)
        return self._passing("(?i)total", TOTAL.fullmatch)[self.codes]

    @cached_property
    def is_blank(self) -> Flags:
        return self._passing(_MAY_BE_BLANK, BLANK.fullmatch)

    @cached_property
    def _pairs(self) -> Floats:
        pairs = np.full((2, len(self.distinct)), np.nan)
        is_simple = self._matching(_ONE_NUMBER)
        digits = pc.extract_regex(self.distinct.filter(is_simple), _ONE_NUMBER).field("digits")
        pairs[0, is_simple] = pc.replace_substring(digits, ",", "").cast(pa.float64())
        others = ~is_simple & self._matching(r"\pN")
        pairs[:, others] = first_two_numbers(_listed(self.distinct.filter(others)))
        return pairs

    @cached_property
    def _calendar(self) -> Floats:
        days = pc.replace_substring_regex(self.distinct, _DATE_AND_TIME, r"\1").dictionary_encode()
        return days_and_years(_listed(days.dictionary))[:, days.indices.to_numpy()]

    def _parts(self, how: str, at: int) -> Column | None:
        may_have = self.typed is None and self._is_enough(self._matching(_MAY_HAVE_PARTS))
        return super()._parts(how, at) if may_have else None

    def _matching(self, pattern: str) -> Flags:
        return np.asarray(pc.match_substring_regex(self.distinct, pattern), bool)

    def _passing(self, pattern: str, test: Callable[[str], Any]) -> Flags:
        """For each text. Only those that match the pattern can pass the test."""
        found = self._matching(pattern).copy()
        found[found] = [bool(test(text)) for text in _listed(self.distinct.filter(found))]
        return found


def _cells_of(content: Any) -> list[str]:
    """Return the text of each cell of a short Arrow column."""
    if content.type != pa.string():
        content = _as_cells(content)
    return [unicodedata.normalize("NFC", (cell or "").strip()) for cell in content.to_pylist()]


def spaced_terms(texts: Any) -> Any:
    """Return `spaced(terms(text))` for each of these Arrow texts. Each word is read only once."""
    if not len(texts):
        return texts
    valid, offsets, data = texts.buffers()
    plain = pa.py_buffer(_SIGNS_AS_SPACES[np.frombuffer(data, np.uint8)])
    unsigned = pa.Array.from_buffers(
        pa.string(), len(texts), [valid, offsets, plain], -1, texts.offset
    )
    split = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(unsigned))
    words = split.flatten().dictionary_encode()
    has_letters = pc.invert(pc.ascii_is_decimal(words.dictionary))
    read = [" ".join(terms(word)) for word in _listed(words.dictionary.filter(has_letters))]
    stems = _replaced(words.dictionary, has_letters, read).take(words.indices)
    is_kept = np.asarray(pc.not_equal(stems, ""), bool)
    starts = np.concatenate([[0], is_kept.cumsum()])[split.offsets.to_numpy()]
    joined = pc.binary_join(pa.ListArray.from_arrays(starts, stems.filter(is_kept)), " ")
    return pc.binary_join_element_wise(" ", joined, " ", "")


def _as_cells(content: Any) -> Any:
    texts = as_text(content).combine_chunks()
    if pa.types.is_timestamp(content.type) or pa.types.is_time(content.type):
        # Parquet pads a time with zeros, and pandas writes a date as its midnight.
        texts = pc.replace_substring_regex(texts, r"(?: 00:00:00(?:\.0+)?|\.0+)(Z?)$", "")
    is_other = pc.invert(pc.string_is_ascii(texts))
    if not is_other.true_count:
        return texts
    others = texts.filter(is_other).dictionary_encode()
    normal = [unicodedata.normalize("NFC", text) for text in _listed(others.dictionary)]
    return _replaced(texts, is_other, pa.array(normal).take(others.indices))


def _replaced(texts: Any, where: Any, others: Any) -> Any:
    if not len(others):
        return texts
    return pc.replace_with_mask(texts, where, pa.array(others, pa.string()))


def _listed(texts: Any) -> list[str]:
    return list(texts.to_numpy(zero_copy_only=False).tolist())
