"""Operators and statistics on arrays of floats, in which NaN is a missing value."""

import datetime
from collections.abc import Callable, Sequence
from functools import reduce
from statistics import fmean
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.dates import DAY_SECONDS, EPOCH
from progsmith.data.tables.column import Cell

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_FEW = 2000  # Pairs of values, below which to compare them all is quickest.
_LAST_SECOND = 253_402_300_799  # Of 9999, which databases use for "no end".


def _calendar(days: Floats, unit: str) -> Floats:
    """Return the years or months since 1970 began."""
    whole = np.floor(np.nan_to_num(days)).astype(np.int64).astype("datetime64[D]")
    return np.where(np.isnan(days), np.nan, whole.astype(f"datetime64[{unit}]").astype(np.int64))


def _day_of_month(days: Floats) -> Floats:
    months = np.nan_to_num(_calendar(days, "M")).astype(np.int64).astype("datetime64[M]")
    return np.asarray(np.floor(days) - months.astype("datetime64[D]").astype(np.int64) + 1)


def _weekday(days: Floats) -> Floats:
    """Like any text, a day's name is coded by its place in the alphabet."""
    places = np.array([*map(sorted(WEEKDAYS).index, WEEKDAYS), np.nan])
    numbers = np.nan_to_num((np.floor(days) + EPOCH.weekday()) % 7, nan=7).astype(int)
    return np.asarray(places[numbers])


def _finite(operator: np.ufunc) -> Callable[[Floats, Floats], Floats]:
    def apply(one: Floats, other: Floats) -> Floats:
        with np.errstate(all="ignore"):
            found = operator(one, other)
        return np.where(np.isfinite(found), found, np.nan)

    return apply


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": _finite(np.add),
    "-": _finite(np.subtract),
    "*": _finite(np.multiply),
    "/": _finite(np.divide),
    "abs": np.abs,
    "=": np.equal,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "and": lambda *flags: reduce(np.logical_and, flags),
    "or": lambda *flags: reduce(np.logical_or, flags),
    "not": np.logical_not,
    "missing": np.isnan,
    "one_of": lambda values, *others: np.isin(values, others),
    "or_zero": lambda values: np.where(np.isnan(values), 0.0, values),
    "days": lambda days: days,
    "day": np.floor,
    "weekday": _weekday,
    "day_of_week": lambda days: (np.floor(days) + EPOCH.isoweekday()) % 7,
    "year": lambda days: _calendar(days, "Y") + EPOCH.year,
    "month": lambda days: _calendar(days, "M") % 12 + 1,
    "day_of_month": _day_of_month,
    "time": lambda days: np.round(days % 1 * DAY_SECONDS),
    "year_month": lambda days: _calendar(days, "M"),
    "year_quarter": lambda days: _calendar(days, "M") // 3,
}
OPERATORS["even_none"] = OPERATORS["or_zero"]


def as_iso(days: float) -> str:
    seconds = datetime.timedelta(seconds=min(round(days * DAY_SECONDS), _LAST_SECOND))
    moment = datetime.datetime.combine(EPOCH, datetime.time()) + seconds
    return str(moment).removesuffix(" 00:00:00")


LABELS: dict[str, Callable[[float], Cell]] = {
    "day": as_iso,
    "weekday": lambda day: sorted(WEEKDAYS)[int(day)],
    "year_month": lambda months: f"{EPOCH.year + int(months // 12)}-{int(months % 12) + 1:02}",
    "year_quarter": lambda count: f"{EPOCH.year + int(count // 4)}-Q{int(count % 4) + 1}",
    **dict.fromkeys(["=", "<", ">", "<=", ">=", "and", "or", "not"], bool),
}
"""How an answer gives what an operator has computed, if not as a number."""


def numbered(keys: Sequence[Floats]) -> tuple[Integers, int]:
    """Number the different rows of these columns in their order, and count them."""
    keys = [np.fmin(key, np.inf) for key in keys]  # So that missing values are equal, and last.
    order = np.lexsort(keys[::-1]) if keys[1:] else keys[0].argsort()
    steps, numbers = np.zeros(len(order), bool), np.empty(len(order), int)
    for key in keys:
        ordered = key[order]
        steps[1:] |= ordered[1:] != ordered[:-1]
    numbers[order] = steps.cumsum()
    return numbers, int(numbers[order[-1]]) + 1 if len(order) else 0


def firsts(numbers: Integers) -> Integers:
    """Return the place of one of each number."""
    order = numbers.argsort()
    is_new, ordered = np.ones(len(order), bool), numbers[order]
    is_new[1:] = ordered[1:] != ordered[:-1]
    return order[is_new]


def is_in(keys: Sequence[Floats], others: Sequence[Floats]) -> Flags:
    if keys[1:]:
        numbers, _ = numbered([np.concatenate(pair) for pair in zip(keys, others, strict=True)])
        ours, theirs = np.split(numbers, [len(keys[0])])
        return np.asarray(np.isin(ours, theirs) & ~np.isnan(keys).any(0))
    if len(keys[0]) * len(others[0]) < _FEW:
        return np.asarray((keys[0][:, None] == others[0]).any(1))
    return np.isin(keys[0], others[0])


_OVERALL: dict[str, Callable[[list[float]], float]] = {
    "min": min,
    "max": max,
    "sum": sum,
    "avg": fmean,
}
"""On a short list, Python is quicker."""


def by_group(function: str, values: Floats, groups: Integers, count: int) -> Floats:
    """Return a statistic of each group's values, which are all there."""
    if count == 1 and function in _OVERALL and len(values) < _FEW:
        return np.array([_OVERALL[function](values.tolist()) if len(values) else np.nan])
    if function in ("min", "max"):
        found = np.full(count, np.nan)
        (np.fmin if function == "min" else np.fmax).at(found, groups, values)
        return found
    if function == "distinct":
        numbers, kinds = numbered([values])
        groups = groups[firsts(groups * kinds + numbers)]
    sizes = np.bincount(groups, minlength=count)
    if function in ("count", "distinct"):
        return sizes.astype(float)
    if function == "median":
        ordered = np.append(values[np.lexsort((values, groups))], np.nan)
        starts = sizes.cumsum() - sizes
        found = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
    else:
        found = np.bincount(groups, values, count) / (sizes.clip(1) if function == "avg" else 1)
    return np.where(sizes, found, np.nan)


def run_starts(keys: Sequence[Floats], length: int) -> Integers:
    """Return, for each row of these sorted columns, the place of the first that equals it."""
    is_new = np.zeros(length, bool)
    for key in keys:
        is_missing = np.isnan(key)
        is_new[1:] |= (key[1:] != key[:-1]) & ~(is_missing[1:] & is_missing[:-1])
    return np.maximum.accumulate(np.arange(length) * is_new)
