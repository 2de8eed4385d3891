"""Show an answer's cells as people write them."""

from typing import Any

from progsmith.jobs.reply import Reply

_SIGNIFICANT = 3


def formats_of(reply: Reply) -> list[str]:
    return reply.get("formats") or ["cell"] * len(reply.columns)


def is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def has_decimals(reply: Reply) -> list[bool]:
    """In a column, all numbers have decimals or none has."""
    columns = zip(*reply.rows, strict=True)
    return [any(isinstance(cell, float) for cell in column) for column in columns]


def shown(cell: Any, form: str, has_decimals: bool = False) -> str:
    """The data's own cells are not rounded or grouped, since one may be a year or an id."""
    if cell is None or isinstance(cell, bool):
        return "" if cell is None else "yes" if cell else "no"
    if not is_number(cell) or form in ("cell", "period"):
        return str(cell)
    if form in ("share", "percent"):
        return f"{_rounded(cell * (100 if form == 'share' else 1), 1)}%"
    return _rounded(cell, 2 if has_decimals or isinstance(cell, float) else 0)


def _rounded(number: float, decimals: int) -> str:
    """A small number would be shown as 0."""
    if decimals and 0 < abs(number) < 10 ** (1 - decimals):
        return f"{number:.{_SIGNIFICANT if decimals > 1 else 2}g}"
    return f"{number:,.{decimals}f}"
