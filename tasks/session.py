"""What one `learn` or `resume` command lends to a flow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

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
    device: str
    report: Callable[[Progress], None]
    device_was_named: bool = False
    """Whether the user asked for that device, rather than for "auto"."""
