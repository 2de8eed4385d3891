"""What every proposer does. Like the rest of a search's state, a proposer never changes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from progsmith.common.arrays import Arrays
from progsmith.languages.library import Library
from progsmith.search.questions.attempt import Attempt, Seeds, Trial
from progsmith.search.questions.setup import Setup
from progsmith.search.questions.standing import Standing


@dataclass(frozen=True)
class Situation:
    """All that a proposer may read."""

    setup: Setup
    standing: Standing
    library: Library


@dataclass(frozen=True)
class Saved:
    arrays: Arrays = field(default_factory=dict)
    """These replace the stored ones."""
    rows: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)
    """These join the stored ones, by table."""


class Proposer(ABC):
    origin: ClassVar[str]
    """What the store calls the programs that descend from its seeds."""

    @abstractmethod
    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        """Offer seeds to the trials, and return the proposer with whatever it has worked out."""

    def learn(self, attempts: Sequence[Attempt], now: Situation) -> Self:
        """Return the proposer after a round's tries."""
        return self

    def save(self, committed: Self) -> Saved:
        """Return what the store needs to hold this proposer in place of the `committed` one."""
        return Saved()

    def load(self, arrays: Arrays, columns_of: Callable[[str], Arrays]) -> Self:
        """Return the proposer that was saved, given the stored arrays and a reader of tables."""
        return self

    def offer(self, trial: Trial, seeds: Seeds) -> None:
        trial.seeds.append((self.origin, seeds))
