"""WikiTableQuestions' loose way to tell whether an answer is the one that a person wrote.

People leave out a cell's accents, quotation marks, footnotes and closing remark in brackets, and
add a unit to a number or write it with a decimal comma.
"""

import math
import re
import unicodedata
from collections.abc import Set
from functools import lru_cache
from typing import Any

from progsmith.data.answers import normalise
from progsmith.data.numerals import DASHES, bare_number

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys(DASHES, "-")
    | dict.fromkeys(map(chr, range(0x300, 0x370)))
)
_REMARKS = re.compile(r"(?<=.)(?:\[[^\]]*\]|[•♦†‡*#+]|\s\([^)]*\)|\s)+$")
_WITH_UNIT = re.compile(r"[$€£]?(-?\d[\d,]*(?:\.\d+)?)(?:%|\s[a-z]+(?: [a-z]+)?)?")
_CLOSE = 1e-6


def same_answer(given: Any, wanted: Any) -> bool:
    givens = given if isinstance(given, Set) else (given,)
    wanteds = wanted if isinstance(wanted, Set) else (wanted,)
    if len(givens) == len(wanteds) == 1:
        return _same_item(*givens, *wanteds)
    return len(givens) >= len(wanteds) and set(map(_bare, givens)) == set(map(_bare, wanteds))


def _same_item(given: Any, wanted: Any) -> bool:
    if (given := _bare(given)) == (wanted := _bare(wanted)):
        return True
    if isinstance(wanted, str) and (found := _WITH_UNIT.fullmatch(wanted)):
        wanted = _bare(found[1])
    if isinstance(given, str) or isinstance(wanted, str):
        return False
    return math.isclose(given, wanted, rel_tol=1e-12, abs_tol=_CLOSE)


@lru_cache(2**16, typed=True)
def _bare(item: Any) -> Any:
    if isinstance(item, str):
        text = unicodedata.normalize("NFKD", item).translate(_PLAIN_MARKS)
        item = _REMARKS.sub("", " ".join(text.split())).removesuffix(".")
        if len(item) > 2 and item[0] == item[-1] == '"' and item.count('"') == 2:
            item = _REMARKS.sub("", item[1:-1]).removesuffix(".")
        if (number := bare_number(item, decimal_comma=True)) is not None:
            return number
    return normalise(item)
