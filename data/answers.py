"""When two answers are the same, and how a data set spells them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

Answer = str | float
"""An answer in normal form: a number, or lower-case text with "yes" and "no" for truth."""

TOLERANCE = 1e-5
"""Numbers this close, absolutely or relatively, are equal."""

_DIGITS = 14
_TRUTH = {"true": "yes", "false": "no"}
_NUMBER = re.compile(r"[+-]?(\d{1,3}(,\d{3})+(\.\d*)?|\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?")
_FRACTION = re.compile(r"([+-]?\d+) ?/ ?([1-9]\d*)")


def normalise(value: Any) -> Answer:
    if type(value) in (int, float) and abs(value) < 1e99:
        return float(value)
    text = " ".join(unicodedata.normalize("NFC", str(value)).casefold().split())
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", ""))
    if fraction := _FRACTION.fullmatch(text):
        return float(fraction[1]) / float(fraction[2])
    return _TRUTH.get(text, text)


def same(first: Answer, second: Answer) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


@dataclass(frozen=True)
class Spelling:
    """The way that the training data wrote its answers."""

    words: dict[str, Any]
    numbers_as_text: bool

    @classmethod
    def of(cls, written: Iterable[Any], own: Mapping[str, Any] | None = None) -> "Spelling":
        """`own` has spellings that cannot be told from the answers, such as 1 for yes."""
        words = dict(own or {})
        quoted = 0
        # Keyed by type too, because True == 1.
        for (kind, value), count in Counter((type(v), v) for v in written).most_common():
            answer = normalise(value)
            if isinstance(answer, str):
                words.setdefault(answer, value)
            else:
                quoted += count if kind is str else -count
        return cls(words, quoted > 0)

    def spell(self, value: Any) -> Any:
        answer = normalise(value)
        if isinstance(answer, str):
            return self.words.get(answer, answer if isinstance(value, bool) else value)
        if not answer.is_integer():
            answer = float(f"{answer:.{_DIGITS}g}")  # So that 0.1 + 0.2 is 0.3.
        number = int(answer) if answer.is_integer() else answer
        return str(number) if self.numbers_as_text else number
