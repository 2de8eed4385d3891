"""When two answers are the same, and how a data set spells them."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from progsmith.data.numerals import Amount, amount_in, bare_number

Item = str | float
"""A number, or lower-case text with "yes" and "no" for truth."""

Answer = Item | frozenset[Item]
"""An answer in normal form. A set has no items, or several."""

SETS = (list, tuple, set, frozenset)
"""A value of any of these is a set of answers."""

TOLERANCE = 1e-5
"""Numbers this close, absolutely or relatively, are equal, unless both are whole."""

_ROUNDING = 1e-15
_DIGITS = 14
_TRUTH = {"true": "yes", "false": "no"}
_CODE = re.compile(r"0\d{2,}|\d{16,}")


def normalise(value: Any) -> Answer:
    if not isinstance(value, SETS):
        return _normal_item(value)
    items = frozenset(map(_normal_item, _items(value)))
    return next(iter(items)) if len(items) == 1 else items


def same_answer(given: Any, wanted: Answer) -> bool:
    """Whether a program's value is this answer."""
    return _same(normalise(given), wanted)


@lru_cache(2**16)
def amount_of(item: Item) -> Amount | None:
    return amount_in(item) if isinstance(item, str) else Amount(item)


def items_of(answer: Answer) -> Collection[Item]:
    return answer if isinstance(answer, frozenset) else (answer,)


def as_text(answer: Answer) -> str:
    """A set is a JSON list."""
    if isinstance(answer, frozenset):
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
        items = (item for answer in written for item in _in_order(answer))
        # Keyed by type too, because True == 1.
        for (kind, value), count in Counter((type(v), v) for v in items).most_common():
            answer = normalise(value)
            if isinstance(answer, str):
                words.setdefault(answer, value)
            else:
                quoted += count if kind is str else -count
        return cls(words, quoted > 0)

    def spell(self, value: Any) -> Any:
        """Several items, or none, make a list: numbers in order, and then text."""
        items = [*map(self._spell_item, _in_order(value, self._normal))]
        return items[0] if len(items) == 1 else items

    def _normal(self, value: Any) -> Item:
        """Text such as 01234, or a long id, would lose digits as a number."""
        is_code = isinstance(value, str) and _CODE.fullmatch(value)
        return str(value) if is_code else _normal_item(value)

    def _spell_item(self, value: Any) -> Any:
        answer = self._normal(value)
        if isinstance(answer, str):
            return self.words.get(answer, answer if isinstance(value, bool) else value)
        if not answer.is_integer():
            answer = float(f"{answer:.{_DIGITS}g}")  # So that 0.1 + 0.2 is 0.3.
        number = int(answer) if answer.is_integer() else answer
        return str(number) if self.numbers_as_text else number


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
    """A blank is no item, and whatever JSON cannot hold is taken as text."""
    return [v if isinstance(v, str | int | float) else str(v) for v in values if v is not None]


def _in_order(value: Any, normal: Callable[[Any], Item] = _normal_item) -> list[Any]:
    """Return each distinct item as it was written, in an order that no hash affects."""
    if not isinstance(value, SETS):
        return [value]
    written = {normal(item): item for item in sorted(_items(value), key=repr)}
    return [written[item] for item in sorted(written, key=lambda i: (isinstance(i, str), i))]


def _same(first: Answer, second: Answer) -> bool:
    """Text that spells an amount, as `$12` and `25%` do, equals its number."""
    if isinstance(first, float) and isinstance(second, float):
        return _same_number(first, second)
    if first == second:
        return True
    if isinstance(first, frozenset) or isinstance(second, frozenset):
        ours, theirs = items_of(first), items_of(second)
        return _covers(ours, theirs) and _covers(theirs, ours)
    if not (one := amount_of(first)) or not (other := amount_of(second)):
        return False
    units = {one.unit, other.unit} - {""}
    return len(units) < 2 and _same_number(one.number, other.number)


def _covers(ours: Collection[Item], theirs: Collection[Item]) -> bool:
    return all(item in ours or any(_same(other, item) for other in ours) for item in theirs)


def _same_number(first: float, second: float) -> bool:
    if not math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
        return False
    if math.isclose(first, second, rel_tol=_ROUNDING):
        return True
    return not all(math.isclose(n, round(n), rel_tol=_ROUNDING) for n in (first, second))
