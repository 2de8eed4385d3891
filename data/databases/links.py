"""Keys, and the links between tables: those that are declared, and those that the data shows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from progsmith.data.databases.database import Link, Table
from progsmith.data.tables.column import Column
from progsmith.data.tables.names import in_any_case, words

_ENDINGS = ("id", "key", "code", "no", "nr", "num", "number", "ref", "uuid")
_GENERIC = {*_ENDINGS, "name", "title", "description", "date", "type", "rank", "index", "rowid"}
_SHARE_FOUND = 0.9  # Of a column's different cells. Real data has a few that have lost their row.
_MOST_TARGETS = 3  # A name that fits more keys than this says nothing.
_FEWEST_CELLS, _CHANCE = 5, 1e-6  # For a link that only values show.

_OWN, _ABBREVIATED, _SHARED = range(3)
"""How a name fits a key: it has the table's name, or a short form of that, or only the key's."""


def with_key(table: Table) -> Table:
    """Keep its declared key if that is never missing, or else find a column named as one."""
    columns = table.columns
    if table.key and all(name in columns and not columns[name].has_missing for name in table.key):
        return table
    own = _names_for(table.name, "")
    keys = [name for name, column in columns.items() if column.is_unique and _is_id(name)]
    # A unique `customer_id` late in a short list of orders is so by chance.
    keys = [k for k in keys if _joined(k) in (*own, "id") or k == next(iter(columns))]
    return replace(table, key=tuple(keys[:1]))


def declared_links(
    tables: Mapping[str, Table], links: Iterable[Link], is_whole: bool
) -> list[Link]:
    """Mend their letter case and missing keys, and leave out those that name nothing."""
    found = []
    for link in links:
        table, target = (tables.get(in_any_case(n, tables)) for n in (link.table, link.target))
        if table is None or target is None:
            continue
        columns = _spelt(table, link.columns)
        keys = _spelt(target, link.keys) or target.key
        if columns and len(columns) == len(keys) and (table, columns) != (target, keys):
            is_to_one = _tell_rows_apart(target, keys, is_whole)
            found.append(Link(table.name, columns, target.name, keys, is_to_one))
    return [*dict.fromkeys(found)]


def inferred_links(tables: Mapping[str, Table], declared: Sequence[Link]) -> list[Link]:
    """Link each other column to the likeliest key that holds its cells."""
    taken = {(link.table, name) for link in declared for name in link.columns}
    joined = {(link.table, link.columns, link.target, link.keys) for link in declared}
    cells: dict[Column, set[str]] = {}
    found = []
    for link in candidates(tables):
        table, [name], target, [key], *_ = link
        if (table, name) in taken or (target, (key,), table, (name,)) in joined:
            continue
        own, theirs = tables[table].columns[name], tables[target].columns[key]
        for column in {own, theirs} - cells.keys():
            cells[column] = {*column.texts}
        if cells[own] and len(cells[own] & cells[theirs]) >= _SHARE_FOUND * len(cells[own]):
            found.append(link)
            taken.add((table, name))
            joined.add((table, (name,), target, (key,)))
    # Beside a station's id, its name is only a copy.
    keyed = {(k.table, k.target) for k in [*declared, *found] if k.keys == tables[k.target].key}
    found = [k for k in found if k.keys == tables[k.target].key or (k.table, k.target) not in keyed]
    linked = {frozenset([link.table, link.target]) for link in [*declared, *found]}
    unnamed = (link for link in _by_values(tables) if (link.table, *link.columns) not in taken)
    return found + [link for link in unnamed if frozenset([link.table, link.target]) not in linked]


def _by_values(tables: Mapping[str, Table]) -> Iterator[Link]:
    """Link a column of any name, such as `advisor`, whose cells only one table's key holds."""
    keys = {name: {*t.columns[t.key[0]].cells} for name, t in tables.items() if len(t.key) == 1}
    for table, column in ((t, column) for t in tables.values() for column in t.columns.values()):
        if len(cells := column.cells) < _FEWEST_CELLS or table.key == (column.name,):
            continue
        target, *others = [name for name in keys if keys[name].issuperset(cells)] or [table.name]
        if target != table.name and not others and _is_no_chance(column, keys[target]):
            yield Link(table.name, (column.name,), target, tables[target].key, is_declared=False)


def _is_no_chance(column: Column, key: set[Any]) -> bool:
    """Ids that count up hold any small number."""
    if column.kind == "text" or type(column.cells[0]) is not int:
        return column.kind == "text"
    low, high = int(min(column.cells)), int(max(column.cells))
    density = sum(low <= cell <= high for cell in key) / (high - low + 1)
    return density ** len(column.cells) < _CHANCE


def candidates(tables: Mapping[str, Table]) -> Iterator[Link]:
    """Yield the links that names allow, each column's likeliest first."""
    targets: dict[str, dict[int, list[tuple[str, str]]]] = {}
    ranks: dict[tuple[str, str, str], int] = {}
    for target in tables:
        for key in _targets_in(tables[target]):
            for name, rank in _ranked_names(tables[target], key).items():
                targets.setdefault(name, {}).setdefault(rank, []).append((target, key))
                ranks[target, key, name] = rank
    for table, column in ((name, column) for name in tables for column in tables[name].columns):
        parts = _words(column)
        for at in range(len(parts)):  # It may begin with a role, as `home_team_id` does.
            name = "".join(parts[at:])
            own_rank = ranks.get((table, column, name), _SHARED)
            worst = _SHARED if own_rank == _SHARED and not at else own_rank - 1
            for rank in range(worst + 1):
                if len(alike := targets.get(name, {}).get(rank, ())) <= _MOST_TARGETS:
                    others = (target for target in alike if target != (table, column))
                    for target, key in sorted(others, key=lambda other: len(other[0])):
                        yield Link(table, (column,), target, (key,), is_declared=False)
            if own_rank < _SHARED:
                break


def _targets_in(table: Table) -> list[str]:
    """Return its key, and the unique columns by which another table might name its rows."""
    own, first = {*_stems(table.name), *_names_for(table.name, "")}, next(iter(table.columns), "")

    def names_rows(name: str, column: Column) -> bool:
        if _joined(name) in own or _joined(name) in _ENDINGS:
            return True
        is_label = name == first or _words(name)[-1:] in (["name"], ["code"])
        return is_label and column.kind == "text"

    unique = [
        n for n, column in table.columns.items() if column.is_unique and names_rows(n, column)
    ]
    return [*dict.fromkeys([*(table.key if len(table.key) == 1 else ()), *unique])]


def _ranked_names(table: Table, key: str) -> dict[str, int]:
    """Return the names that a column might have, if it holds this key's cells."""
    name, stems = _joined(key), _stems(table.name)
    ranked = {name: _SHARED} if name not in _GENERIC else {}
    if table.key == (key,) or _is_id(key):
        ranked |= dict.fromkeys(_names_for(table.name, name), _ABBREVIATED)
        ranked |= {stem + ending: _OWN for stem in stems for ending in _ENDINGS}
    ranked |= {stem + name: _OWN for stem in stems}
    # A bare `team` may hold a team's id or its name, but a bare `rooms` may count them.
    ranked |= dict.fromkeys(stems[1:] or stems, _OWN)
    return ranked


def _names_for(table: str, key: str) -> set[str]:
    """Return `customerid`, `custno`, `cstmrkey` and the like for `customers`."""
    first, *others = _own_words(table) or [""]
    short = (
        {first[0] + "".join(word[0] for word in others), *_stems(others[-1])} if others else set()
    )
    least = len(first) + 2 if others else 3  # `order_id` is not short for `order_item_id`.
    for stem in _stems(table):
        for spelling in stem, stem[:1] + re.sub("[aeiou]", "", stem[1:]):
            short |= {spelling[:length] for length in range(least, len(spelling))} | {spelling}
    names = {start + ending for start in short for ending in _ENDINGS if start}
    return names | ({key} if key == f"{first[:1]}id" else set())


def _stems(table: str) -> list[str]:
    """Return its name, and then what its singular may be."""
    name = "".join(_own_words(table))
    endings = [] if name.endswith(("ss", "us")) else [("ies", "y"), ("es", ""), ("s", "")]
    return [name, *(name[: -len(old)] + new for old, new in endings if name.endswith(old))]


def _own_words(table: str) -> list[str]:
    """Leave out its schema, and a prefix that only says that it is a table."""
    parts = _words(table.rpartition(".")[2])
    return parts[1:] if parts[1:] and parts[0] in ("tbl", "dim", "ref", "t") else parts


def _words(name: str) -> list[str]:
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no")))


def _joined(name: str) -> str:
    return "".join(_words(name))


def _is_id(name: str) -> bool:
    parts = _words(name)
    return bool(parts) and (parts[-1] in _ENDINGS or parts[-1].endswith(("id", "key")))


def _spelt(table: Table, names: Sequence[str]) -> tuple[str, ...]:
    """Return the columns of these names in any letter case, or none if one is unknown."""
    found = tuple(in_any_case(name, table.columns) for name in names)
    return found if {*found} <= table.columns.keys() else ()


def _tell_rows_apart(table: Table, keys: tuple[str, ...], is_whole: bool) -> bool:
    columns = [table.columns[key] for key in keys]
    if (table.key and {*table.key} <= {*keys}) or any(column.is_unique for column in columns):
        return True
    rows = np.stack([column.codes for column in columns], axis=1)
    rows = rows[(rows >= 0).all(axis=1)]
    return is_whole and len(np.unique(rows, axis=0)) == len(rows)
