"""What the columns of `t` are called, and how users' text is written in SQL."""

from itertools import groupby

from progsmith.languages.tables.column import MEASURES, PARTS
from progsmith.languages.tables.table import Table

Key = tuple[str, ...]
"""A column's name, and then how it is read: ("Venue", "last_parts", "blank")."""

ROW: Key = ("", "row")
RECORD: Key = ("", "record")

_READINGS: list[Key] = [(how,) for how in (*MEASURES, *PARTS, "terms", "blank")]
_READINGS += [(how, "blank") for how in PARTS]


def names_in_sql(table: Table) -> dict[Key, str]:
    """Name every column that `t` may have. The user's come first, and so keep their names."""
    names, taken = dict[Key, str](), set[str]()

    def add(key: Key, wanted: str) -> None:
        name, count = wanted, 1
        while name.lower() in taken:  # DuckDB ignores letter case.
            name = f"{wanted}_{(count := count + 1)}"
        names[key] = name
        taken.add(name.lower())

    for own in table.columns:
        add((own,), "".join(sign if sign.isprintable() else " " for sign in own))
    for key in ROW, RECORD:
        add(key, f"#{key[1]}")
    for own in table.columns:
        for how in _READINGS:
            add((own, *how), " #".join([names[own,], *how]))
    return names


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """What cannot be printed is given by its code, so that a query is one line."""
    parts = []
    for is_printable, signs in groupby(text, str.isprintable):
        if is_printable:
            parts.append("'" + "".join(signs).replace("'", "''") + "'")
        else:
            parts += [f"chr({ord(sign)})" for sign in signs]
    return f"({' || '.join(parts)})" if parts[1:] else "".join(parts) or "''"
