"""When an answer from a table is the one that a person wrote.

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
from progsmith.data.tables.cells import number

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys(map(chr, range(0x300, 0x370)))
)
_REMARKS = re.compile(r"(?<=.)(?:\[[^\]]*\]|[•♦†‡*#+]|\s\([^)]*\)|\s)+$")
_WITH_UNIT = re.compile(r"[$€£]?(-?\d[\d,]*(?:\.\d+)?)(?:%|\s[a-z]+(?: [a-z]+)?)?")
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d\d?")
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
    if isinstance(given, str):
        return False
    if isinstance(wanted, str):
        found = _WITH_UNIT.fullmatch(wanted)
        wanted = float(found[1].replace(",", "")) if found else math.nan
    return math.isclose(given, wanted, rel_tol=1e-12, abs_tol=_CLOSE)


@lru_cache(2**16, typed=True)
def _bare(item: Any) -> Any:
    if isinstance(item, str):
        text = unicodedata.normalize("NFKD", item).translate(_PLAIN_MARKS)
        item = _REMARKS.sub("", " ".join(text.split())).removesuffix(".")
        if len(item) > 2 and item[0] == item[-1] == '"' and item.count('"') == 2:
            item = _REMARKS.sub("", item[1:-1]).removesuffix(".")
        if _DECIMAL_COMMA.fullmatch(item):
            return number(item, ",")
    return normalise(item)
