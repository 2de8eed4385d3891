"""The input of the language: a database, which may be a single table."""

import hashlib
import pickle
from functools import cached_property
from typing import Any, NewType

import numpy as np

from progsmith.common.arrays import Flags, Integers
from progsmith.data.databases.database import ROW, Field
from progsmith.languages.module import Undefined
from progsmith.languages.tables.algebra.catalog import Catalog
from progsmith.languages.tables.algebra.expressions import Constant, Scope, call
from progsmith.languages.tables.algebra.planning import Choice, settled
from progsmith.languages.tables.linking.index import Index
from progsmith.languages.tables.values import Rows

_MOST_BYTES_KEPT = 2**26
_received: dict[bytes, "Tables"] = {}
"""A worker is sent the same inputs in every round, and keeps what it has worked out about them."""
_sizes: list[int] = []


class Tables(Catalog):
    @cached_property
    def index(self) -> Index:
        return Index(self.database)

    @cached_property
    def held(self) -> "Tables":
        """With all of its rows in memory."""
        return self if self.is_whole else Tables(self.database.whole())

    def live(self) -> "Tables":
        tables = object.__new__(Tables)
        vars(tables).update(vars(self), is_live=True)
        return tables

    def positions(self, rows: Rows) -> Integers:
        """Return the places of some rows of one table, from 0."""
        chosen = Rows(self, Choice(settled(self, rows.choice)))
        if not self.is_whole or len(chosen.choice.scope.tables) != 1:
            raise Undefined("an added module needs the rows of one table, all held in memory")
        return np.flatnonzero(chosen.flags)

    def rows(self, flags: Flags) -> Rows:
        """Return the rows of the first table that these flags pick."""
        position = Field(table := next(iter(self.tables)), "", ROW)
        places = (Constant(float(at)) for at in np.flatnonzero(flags) + 1)
        return Rows(self, Choice(Scope(frozenset([table]), (call("one_of", position, *places),))))

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (self._packed, self.is_live)

    @cached_property
    def _packed(self) -> bytes:
        return pickle.dumps(self.database)


Table = NewType("Table", Tables)
"""The name by which a module asks for the input."""


def _receive(packed: bytes, is_live: bool) -> Tables:
    """Only another process of the same command sends this."""
    if (digest := hashlib.sha1(packed).digest()) not in _received:
        if sum(_sizes) > _MOST_BYTES_KEPT:
            _received.clear()
            _sizes.clear()
        _received[digest] = Tables(pickle.loads(packed))
        _sizes.append(len(packed))
    return _received[digest].live() if is_live else _received[digest]
