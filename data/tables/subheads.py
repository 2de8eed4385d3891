"""A header of two rows: groups above their columns, or units below them."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from progsmith.data.tables.amounts import CURRENCY
from progsmith.data.tables.cells import MISSING, is_text

_ONE_UNIT = (
    r"(?:[kMGTmcdnµμu]?(?:m|g|s|l|L|W|Wh|V|A|Hz|J|N|Pa|B|mol|M|bar|cal|t)|°[CF]?|K|%|h|hrs?|min|sec"
    r"|deg|rad|ft|in|mi|lbs?|oz|ha|mph|rpm|pp[mb]|psi|px|pcs|(?:year|day|hour|minute|second|unit)s?"
    rf"|count|percent|{CURRENCY})(?:\^?-?[23²³])?"
)
_UNIT = re.compile(rf"[(\[]\D.*[)\]]|(?:in )?{_ONE_UNIT}(?:[ /·*]{_ONE_UNIT})*|Units?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_FIGURE = re.compile(r"\W{0,3}\d[\d\W]*")


def joined(rows: Sequence[list[str]], is_known: bool) -> list[str] | None:
    """Return the names that the first two rows give together, if both are of the header.

    `is_known` says that the second is. Otherwise the first is.
    """
    columns = [*zip_longest(*rows, fillvalue="")][: max(len(rows[0]), len(rows[1]))]
    used = [column for column in columns if any(column)]
    under = [column for column in used if column[1] not in MISSING]
    if not is_known and "-" in rows[1] and {*rows[1]} <= {"-", ""} and len(used) > 1:
        return [*rows[0]]  # No column has a unit.
    if not under or not all(is_text(low) or _YEAR.fullmatch(low) for _, low, *_ in under):
        return None
    are_units = all(up and _UNIT.fullmatch(low) for up, low, *_ in under)
    if are_units and 2 * sum(map(_heads_figures, under)) >= len(under):
        return [_with_unit(up, low) for up, low, *_ in columns]
    names, group, has_span = [], "", False
    for up, low, *_ in columns:
        has_span |= bool(group and low and up in ("", group))
        group = (up or group) if low and low != up else ""
        names.append(f"{group} {low}".strip() if group else up or low)
    lows, groups = [low for _, low, *_ in under], {up for up, low, *_ in under if up and up != low}
    repeats, (corner, stub, *_) = len(set(lows)) < len(lows), used[0]
    is_stub_shared = bool(corner) and stub in ("", corner)
    if is_known:
        is_header = is_stub_shared or (len(groups) > 1 and (repeats or not corner))
    elif stub in ("", corner):
        is_header = bool(stub) or all(_YEAR.fullmatch(c[1]) or _heads_figures(c) for c in under)
    else:  # As where "Shop" stands in the lower row, under nothing.
        is_header = not corner and repeats and all(map(_heads_figures, under[1:]))
    named = [name for name in names if name]
    return names if has_span and is_header and len(set(named)) == len(named) else None


def _heads_figures(column: Sequence[str]) -> bool:
    below = [cell for cell in column[2:] if cell not in MISSING]
    return bool(below) and all(_FIGURE.fullmatch(cell) or not is_text(cell) for cell in below)


def _with_unit(name: str, unit: str) -> str:
    return name if unit in MISSING or unit.startswith("Unit") else f"{name} ({unit.strip('()[]')})"
