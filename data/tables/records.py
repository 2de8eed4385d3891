"""Which rows are records, and not totals or repeats of the header, which would be counted again."""

import re
from collections.abc import Sequence

import numpy as np

from progsmith.common.arrays import Flags, Floats
from progsmith.data.tables.column import Column

_SAYS_TOTAL = re.compile(
    r"\b(?:(?:sub|grand)?tota(?:ls?|le|ux|al)|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|overall)\b"
    r"|^all\b|合計|合计",
    re.IGNORECASE,
)
_STEMS = ("tota", "sum", "gesamt", "all", "合")  # These rule most columns out quickly.
_LABEL_COLUMNS = 4
_ROUNDING = 1e-3
_GROUPS = 1000  # A total may take in so many subtotals, or else all of them.


def says_total(text: str) -> bool:
    return bool(_SAYS_TOTAL.search(text))


def header_repeats(columns: Sequence[Column], written: Sequence[str]) -> Flags:
    alike = np.zeros(len(columns[0].codes), np.int32)
    for column, name in zip(columns, written, strict=True):
        if column.is_written and name in column.cells:
            alike += column.codes == column.cells.index(name)
    return alike > max(1, len(columns) // 2)


def totals(columns: Sequence[Column]) -> Flags:
    """A row is a total when it says so, and its numbers are the sums of others."""
    found = np.zeros(len(columns[0].codes), bool)
    for at, column in enumerate(columns[:_LABEL_COLUMNS]):
        words = " ".join(column.texts).lower() if column.is_written else ""
        if not any(stem in words for stem in _STEMS):
            continue
        says_so = np.array([*map(says_total, column.texts), False])[column.codes] & ~found
        # To the left of the label there may be ranks, and 1 + 2 = 3.
        if says_so.any() and (numbers := _numbers(columns[at + 1 :]) or _numbers(columns[:at])):
            found |= _sums(np.stack(numbers, 1), says_so, found)
    return found


def _numbers(columns: Sequence[Column]) -> list[Floats]:
    found = ((column.quantities("numbers"), column.codes) for column in columns)
    return [np.append(numbers, np.nan)[codes] for numbers, codes in found if numbers is not None]


def _sums(numbers: Floats, says_so: Flags, known: Flags) -> Flags:
    """Try the rows back to each earlier total, those down to the next, and all the others."""
    # A last column counts the rows that are added up.
    counted = np.column_stack([np.nan_to_num(numbers), np.ones(len(numbers))]) * ~known[:, None]
    running, plain = counted.cumsum(0), (counted * ~says_so[:, None]).cumsum(0)
    has_fractions = (counted[:, :-1] % 1 != 0).any(0)
    least, most = (
        np.fmin.reduce(numbers[~says_so], initial=np.inf),
        np.fmax.reduce(numbers[~says_so], initial=-np.inf),
    )
    rows, found = np.flatnonzero(says_so).tolist(), np.zeros_like(says_so)
    left_out, starts = np.zeros_like(running[0]), [np.zeros_like(running[0])]
    for row, following in zip(rows, [*rows[1:], len(numbers) - 1], strict=True):
        above, below = running[row] - counted[row] - left_out, plain[[following, -1]] - plain[row]
        groups = np.vstack([above - [starts[0], *starts[-_GROUPS:]], below, above + below[1]])
        own, sums, sizes = numbers[row], groups[:, :-1], groups[:, -1]
        is_sum = np.abs(sums - own) <= _ROUNDING * np.abs(own)
        may_be_average = has_fractions & (least <= own) & (own <= most)
        agree, differ = (is_sum & (own != 0)).sum(1), (~is_sum & ~np.isnan(own)).sum(1)
        against = (~is_sum & ~np.isnan(own) & ~may_be_average).sum(1)
        # A group of one row is only believed beside other totals.
        is_copy = (sizes == 1) & (differ == 0) & (len(rows) > 1 or len(numbers) == 2)
        if ((agree > 0) & (agree >= against) & ((sizes > 1) | is_copy)).any():
            found[row], left_out = True, left_out + counted[row]
            starts.append(above)
    return found
