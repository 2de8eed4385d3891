"""When two answers are the same, and how a data set spells them."""

import json
import math
import re
import unicodedata
from abc import ABC, abstractmethod
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

from progsmith.data.numerals import Amount, amount_in, bare_number

Item = str | float
"""A number, or lower-case text with "yes" and "no" for truth."""

Row = tuple[Item, ...]
"""Its items are sorted, since the order of columns does not count."""


class Ordered(tuple[Any, ...]):
    """Items or rows whose order counts."""


Answer = Item | frozenset[Item | Row] | Ordered
"""An answer in normal form. A set has no items, or several, or rows."""

SETS = (list, tuple, set, frozenset)
"""A value of any of these is a set of answers."""

TOLERANCE = 1e-5
"""Numbers this close, absolutely or relatively, are equal, unless both are whole."""

_ROUNDING = 1e-15
_SMALL, _NOTHING = 1e-3, 1e-12  # Small numbers are compared only relatively: 2.5e-08 is not 1e-07.
_DIGITS, _DIGITS_IN_ROWS = 14, 10
_ROWS_JUDGED, _LARGEST_JUDGED = 8, 1000
_SPARE = 4  # Rows that differ only in spelling are one row of an answer.
_MIDNIGHT = " 00:00:00"
_TRUTH = {"true": "yes", "false": "no"}
_COUNTED = re.compile(
    r"(-?\d[\d,]*(?:\.\d+)?) (?!(?:hundred|thousand|[mb]illion)\b)[a-z]+(?: [a-z]+)?"
)
"""People write 25 as "25 years"."""
_CODE = re.compile(r"0\d{2,}|\d{16,}|\+\d{7,}|\d+\.\d+0")


class Result(ABC):
    """An answer of rows that are costly to list, so that most are judged by their first."""

    width: int
    is_ordered: bool = False
    is_conclusive: bool = True
    """Otherwise it was found on a sample that has none of the rows that it is about."""

    @property
    @abstractmethod
    def rows(self) -> Sequence[tuple[Any, ...]]:
        """Each different row."""

    @property
    def most_rows(self) -> int:
        return len(self.rows)

    def first(self, count: int) -> Sequence[tuple[Any, ...]]:
        return self.rows[:count]

    def plain(self) -> Any:
        rows = self.rows if self.width > 1 else [row[0] for row in self.rows]
        if self.width == len(rows) == 1:
            return rows[0]
        return Ordered(rows) if self.is_ordered else frozenset(rows)


def plain(value: Any) -> Any:
    return value.plain() if isinstance(value, Result) else value


def normalise(value: Any) -> Answer:
    if not isinstance(value := plain(value), SETS):
        return _normal_item(value)
    items = dict.fromkeys(map(_normal, _items(value)))
    if len(items) > 1 and isinstance(value, Ordered):
        return Ordered(items)
    only = next(iter(items)) if len(items) == 1 else ()
    return frozenset(items) if isinstance(only, tuple) else only


def same_answer(given: Any, wanted: Answer) -> bool:
    """Whether a program's value is this answer."""
    if isinstance(wanted, str) and (counted := _COUNTED.fullmatch(wanted)) and _is_number(given):
        wanted = _normal_text(counted[1])
    if isinstance(given, Result):
        if not (outline := _outline(wanted)).length:
            return not given.first(1)
        if given.width != outline.width or not all(map(outline.holds, chain(*given.first(1)))):
            return False
        if (
            given.most_rows < outline.length
            or len(given.first(outline.length + _SPARE)) >= outline.length + _SPARE
        ):
            return False
    if not isinstance(wanted, Ordered):
        found = normalise(given)
        return _same(frozenset(found) if isinstance(found, Ordered) else found, wanted)
    found = normalise(Ordered(given) if isinstance(given, list | tuple) else given)
    return (
        isinstance(found, Ordered)
        and len(found) == len(wanted)
        and all(map(_same_row, found, wanted))
    )


def has_shape(given: Any, wanted: Answer) -> bool:
    outline = _outline(wanted)
    return not isinstance(given, Result) or not outline.length or given.width == outline.width


def closeness(given: Any, wanted: Answer) -> float:
    """From 0 to 1: how many of its first cells the answer has, and how alike their sizes are."""
    if isinstance(given, Result):
        rows, width = given.first(_ROWS_JUDGED), given.width
        length = given.most_rows if len(rows) == _ROWS_JUDGED else len(rows)
    elif isinstance(given, SETS) and len(given) <= _LARGEST_JUDGED:
        rows, width, length = [(item,) for item in given], 1, len(given)
    else:
        return 0.0
    outline, cells = _outline(wanted), [*chain(*rows)]
    if not cells or not outline.length:
        return 0.0
    held, size = sum(map(outline.holds, cells)) / len(cells), length * width
    shared = min(held * size, whole := outline.length * outline.width)
    return shared / (size + whole - shared)


class _Outline:
    """An answer's size and its cells, among which one can be looked up quickly."""

    def __init__(self, answer: Answer) -> None:
        rows = [item if isinstance(item, tuple) else (item,) for item in items_of(answer)]
        self.length, self.width = len(rows), len(rows[0]) if rows else 1
        cells = {*chain(*rows)}
        self._texts = {cell.removesuffix(_MIDNIGHT) for cell in cells if isinstance(cell, str)}
        self._numbers = sorted(amount.number for cell in cells if (amount := amount_of(cell)))
        self.holds = lru_cache(None, typed=True)(self._holds)

    def _holds(self, cell: Any) -> bool:
        item = "" if cell is None else _normal_item(cell)
        if isinstance(item, str) and item.removesuffix(_MIDNIGHT) in self._texts:
            return True
        if not self._numbers or not (amount := amount_of(item)):
            return False
        at = bisect(self._numbers, amount.number)
        return any(_same_number(amount.number, n) for n in self._numbers[max(at - 1, 0) : at + 1])


_outline = lru_cache(256)(_Outline)


@lru_cache(2**16)
def amount_of(item: Item) -> Amount | None:
    return amount_in(item) if isinstance(item, str) else Amount(item)


def items_of(answer: Answer) -> Collection[Any]:
    return answer if isinstance(answer, frozenset | Ordered) else (answer,)


def as_text(answer: Answer) -> str:
    """A set is a JSON list."""
    if isinstance(answer, frozenset | Ordered):
        return json.dumps(Spelling({}, False).spell(answer), ensure_ascii=False)
    return answer if isinstance(answer, str) else str(answer).removesuffix(".0")


@dataclass(frozen=True)
class Spelling:
    """The way that the training data wrote its answers."""

    words: dict[str, Any]
    numbers_as_text: bool

    @classmethod
    def of(cls, written: Iterable[Any], known: Mapping[str, Any] | None = None) -> "Spelling":
        """`known` has spellings that cannot be told from the answers, such as 1 for yes."""
        words = dict(known or {})
        quoted = 0
        rows = (row for answer in written for row in _in_order(answer))
        items = (item for row in rows for item in (_items(row) if _is_row(row) else [row]))
        # Keyed by type too, because True == 1.
        for (kind, value), count in Counter((type(v), v) for v in items).most_common():
            answer = normalise(value)
            if isinstance(answer, str):
                words.setdefault(answer, value)
            else:
                quoted += count if kind is str else -count
        return cls(words, quoted > 0)

    def spell(self, value: Any) -> Any:
        """Several items, or none, make a list. Unless it is `Ordered`, numbers come before text."""
        items = [*map(self._spell_item, _in_order(value, self._normal))]
        return items[0] if len(items) == 1 and not _is_row(items[0]) else items

    def _normal(self, value: Any) -> Any:
        """As a float, 01234, 1.10, a telephone number or a long id would lose something."""
        if _is_row(value):
            return tuple("" if cell is None else self._normal(cell) for cell in value)
        is_code = isinstance(value, str | int) and _CODE.fullmatch(str(value))
        return str(value) if is_code else _normal_item(value)

    def _spell_item(self, value: Any) -> Any:
        if _is_row(value):
            return [cell if cell is None else self._spell_item(cell) for cell in value]
        if type(value) is int and not self.numbers_as_text:
            return value
        answer = self._normal(value)
        if isinstance(answer, str):
            return self.words.get(answer, answer if isinstance(value, bool) else value)
        if not answer.is_integer():
            answer = float(f"{answer:.{_DIGITS}g}")  # So that 0.1 + 0.2 is 0.3.
        number = int(answer) if answer.is_integer() else answer
        return str(number) if self.numbers_as_text else number


def _normal(value: Any) -> Item | Row:
    if not _is_row(value):
        return _normal_item(value)
    items = ("" if cell is None else _normal_item(cell) for cell in value)
    rounded = (
        i if isinstance(i, str) or i.is_integer() else float(f"{i:.{_DIGITS_IN_ROWS}g}")
        for i in items
    )
    return tuple(sorted(rounded, key=_place))


def _is_number(value: Any) -> bool:
    cells = [*chain(*value.first(1))] if isinstance(value, Result) else [value]
    return all(type(cell) in (int, float) for cell in cells)


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _place(item: Any) -> Any:
    return (2, [*map(_place, item)]) if _is_row(item) else (isinstance(item, str), item)


def _normal_item(value: Any) -> Item:
    if type(value) in (int, float) and abs(value) < 1e99:
        return float(value)
    return _normal_text(str(value))


@lru_cache(2**16)
def _normal_text(written: str) -> Item:
    text = " ".join(unicodedata.normalize("NFC", written).casefold().split())
    number = bare_number(text)
    return _TRUTH.get(text, text) if number is None else number


def _items(values: Iterable[Any]) -> list[Any]:
    """A blank is no item, a row of one is its cell, and what JSON cannot hold is taken as text."""
    cells = (value[0] if _is_row(value) and len(value) == 1 else value for value in values)
    return [
        v if isinstance(v, str | int | float | list | tuple) else str(v)
        for v in cells
        if v is not None
    ]


def _in_order(value: Any, normal: Callable[[Any], Any] = _normal) -> list[Any]:
    """Return each distinct item as it was written, in an order that no hash affects."""
    if not isinstance(value, SETS):
        return [value]
    if isinstance(value, Ordered):
        return [*{normal(item): item for item in _items(value)}.values()]
    written = {normal(item): item for item in sorted(_items(value), key=repr)}
    return [written[item] for item in sorted(written, key=_place)]


def _same(first: Answer, second: Answer) -> bool:
    """Text that spells an amount, as `$12` and `25%` do, equals its number."""
    if isinstance(first, float) and isinstance(second, float):
        return _same_number(first, second)
    if first == second:
        return True
    if isinstance(first, frozenset) or isinstance(second, frozenset):
        ours, theirs = items_of(first), items_of(second)
        return _covers(ours, theirs) and _covers(theirs, ours)
    assert not isinstance(first, Ordered) and not isinstance(second, Ordered)
    if str(first).removesuffix(_MIDNIGHT) == str(second).removesuffix(_MIDNIGHT):
        return True
    if not (one := amount_of(first)) or not (other := amount_of(second)):
        return False
    units = {one.unit, other.unit} - {""}
    return len(units) < 2 and _same_number(one.number, other.number)


def _same_row(first: Any, second: Any) -> bool:
    if not (_is_row(first) and _is_row(second)):
        return not (_is_row(first) or _is_row(second)) and _same(first, second)
    left = [*second]
    for cell in first:
        if (at := next((at for at, other in enumerate(left) if _same(cell, other)), None)) is None:
            return False
        del left[at]
    return not left


def _covers(ours: Collection[Any], theirs: Collection[Any]) -> bool:
    return all(item in ours or any(_same_row(other, item) for other in ours) for item in theirs)


def _same_number(first: float, second: float) -> bool:
    is_small = max(abs(first), abs(second)) < _SMALL
    if not math.isclose(
        first, second, rel_tol=TOLERANCE, abs_tol=_NOTHING if is_small else TOLERANCE
    ):
        return False
    if math.isclose(first, second, rel_tol=_ROUNDING):
        return True
    return not all(math.isclose(n, round(n), rel_tol=_ROUNDING) for n in (first, second))
