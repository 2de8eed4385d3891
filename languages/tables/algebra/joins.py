"""Imply a join: the shortest tree of links over the tables that a query names."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from progsmith.data.databases.database import Database, Link
from progsmith.languages.module import Undefined

_MOST_TABLES = 7
_INFERRED, _SHARED_PARENT = 0.1, 1.5
"""What a step costs besides 1. Two tables that merely point to a third are seldom meant to meet."""


class Step(NamedTuple):
    """A link, followed from one of its tables to the other."""

    start: str
    end: str
    link: Link
    is_to_one: bool
    is_from_one: bool

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The columns that must be equal, of the start and of the end."""
        pairs = zip(self.link.columns, self.link.keys, strict=True)
        return [pair if self.start == self.link.table else pair[::-1] for pair in pairs]


class Join(NamedTuple):
    first: str
    steps: tuple[Step, ...]
    grain: tuple[str, ...]
    """The tables whose rows it does not repeat."""
    is_ambiguous: bool
    """Another link joins two of its tables."""

    @property
    def tables(self) -> frozenset[str]:
        return frozenset([self.first, *(step.end for step in self.steps)])


class LinkGraph:
    def __init__(self, database: Database) -> None:
        self.steps = defaultdict[str, list[Step]](list)
        """From each table. A link from a table to itself is never implied."""
        for link in database.links:
            if link.table != link.target:
                is_once = set(link.columns) == set(database.tables[link.table].key)
                one, other = link.table, link.target
                self.steps[one].append(Step(one, other, link, link.is_to_one, is_once))
                self.steps[other].append(Step(other, one, link, is_once, link.is_to_one))
        self._joins: dict[frozenset[str], Join | None] = {}

    def join(self, tables: frozenset[str]) -> Join:
        if tables not in self._joins:
            self._joins[tables] = self._tree(tables) if tables else None
        if (join := self._joins[tables]) is None:
            named = " and ".join(sorted(tables))
            raise Undefined(f"no links join {named}" if tables else "it names no table")
        return join

    def _tree(self, tables: frozenset[str]) -> Join | None:
        """It starts from the table that points to most of the others, since that relates them."""

        def pointed_to(table: str) -> int:
            return len({step.link.target for step in self.steps[table]} - {table} & tables)

        first = max(sorted(tables), key=pointed_to)
        reached, steps = [first], list[Step]()
        while wanted := tables.difference(reached):
            if not (path := self._nearest(reached, wanted)) or len(steps + path) >= _MOST_TABLES:
                return None
            steps += path
            reached += [step.end for step in path]
        links = {
            step.link for table in reached for step in self.steps[table] if step.end in reached
        }
        grain = tuple(table for table in reached if _is_unrepeated(table, steps))
        return Join(first, tuple(steps), grain, len(links) > len(steps))

    def _nearest(self, reached: list[str], wanted: Iterable[str]) -> list[Step]:
        """Dijkstra's search. Of equal paths, that from the earliest table and link wins."""
        queue = [(0.0, at, table, list[Step]()) for at, table in enumerate(reached)]
        seen, pushed = set[str](), len(queue)
        while queue:
            cost, _, table, path = heapq.heappop(queue)
            if table in wanted:
                return path
            if table in seen:
                continue
            seen.add(table)
            for step in self.steps[table]:
                is_turn = bool(path) and not path[-1].is_from_one and not step.is_to_one
                more = 1 + _INFERRED * (not step.link.is_declared) + _SHARED_PARENT * is_turn
                heapq.heappush(queue, (cost + more, pushed := pushed + 1, step.end, [*path, step]))
        return []


def _is_unrepeated(table: str, steps: list[Step]) -> bool:
    """Every step away from the table must lead to one row at most."""
    towards = set[Step]()
    for step in reversed(steps):
        if step.end == table:
            towards.add(step)
            table = step.start
    return all(step.is_from_one if step in towards else step.is_to_one for step in steps)
