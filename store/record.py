"""How a loop's state is kept in a store. Each job supplies the record of its own loop."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from progsmith.store.writer import Tables

_State = TypeVar("_State")
_Work = TypeVar("_Work")


@dataclass(frozen=True)
class Changes:
    """All that one round commits."""

    summary: Mapping[str, Any]
    """Its row in `rounds`, apart from its number and its seconds."""
    rows: Tables = field(default_factory=dict)
    weights: Mapping[str, Any] | None = None
    """Arrays that replace the stored ones."""


class Record(ABC, Generic[_State, _Work]):
    @abstractmethod
    def restore(self) -> _State:
        """Return the state of the last commit."""

    @abstractmethod
    def changes(self, round: int, before: _State, after: _State, work: _Work) -> Changes:
        """Describe a round, from the states on either side of it and what was done in it."""
