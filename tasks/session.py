"""What one `learn` or `resume` command lends to a flow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from progsmith.store.writer import Writer
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers


@dataclass(frozen=True)
class Progress:
    """Where a run stands after a committed round."""

    run: str
    round: int
    counts: Mapping[str, int]
    """Such as the size of each pool."""
    validation: float | None
    seconds_left: float
    """An estimate. With no budget, it assumes that validation improves no more."""


@dataclass(frozen=True)
class Session:
    writer: Writer
    budget: Budget
    workers: Workers
    asked_device: str
    listeners: list[Callable[[Progress], None]]

    @cached_property
    def device(self) -> str:
        """Resolved on first use, since that loads torch."""
        return self.workers.choose_device(self.asked_device)

    @property
    def named_device(self) -> str:
        """For work that is faster on the CPU, unless the user asks for another device."""
        return "cpu" if self.asked_device.lower() == "auto" else self.device

    def report(self, progress: Progress) -> None:
        for listener in self.listeners:
            listener(progress)
