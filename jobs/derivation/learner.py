"""What a kind of data supplies, for the derivation search to learn from it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from progsmith.jobs.derivation.record import DerivationRecord
from progsmith.jobs.job import Request
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.search.derivation.search import STRATEGIES, Search
from progsmith.store.runs import StoredRun


class Learner(ABC):
    """Data and settings that have been read and checked. None of it depends on the seed."""

    strategies: ClassVar[Sequence[str]] = STRATEGIES
    flow: ClassVar[str] = "learn derivation"
    has_slow_fits: ClassVar[bool] = False
    """Whether a single fit is worth sending to a local worker."""
    can_use_device: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def check(cls, request: Request) -> dict[str, Any]:
        """Return what was read, with a list of `warnings`."""

    @classmethod
    @abstractmethod
    def read(cls, request: Request, warnings: list[str]) -> Self:
        """Find every fault in the data and the settings, and add what a user should know."""

    @classmethod
    @abstractmethod
    def reread(cls, run: StoredRun, data: Path, valid: Path | None) -> Self:
        """Read a run's data again, and refuse it if it has changed."""

    @abstractmethod
    def spec(self) -> dict[str, Any]:
        """Return what the run keeps, as JSON data: its `settings`, and all that `predict` needs."""

    @abstractmethod
    def searches(self, seed: int, device: str = "cpu") -> dict[str, Search]:
        """Return a search for each target."""

    def record(
        self, run: StoredRun, grammars: Mapping[str, DifferentiableGrammar]
    ) -> DerivationRecord:
        return DerivationRecord(run, grammars)
