"""What one `learn` or `resume` command lends to a flow."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from progsmith.store import views
from progsmith.store.runs import StoredRun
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
    training: float | None = None
    """The accuracy on the round's questions, before they were searched or trained on."""
    share: float = 0.0
    """How much of its own work the loop has done, where it can tell."""

    def line(self, with_counts: bool = True) -> str:
        counts = [f"{name} {count}" for name, count in self.counts.items() if with_counts]
        shares = {"training": self.training, "validation": self.validation}
        scores = [f"{name} {share:.1%}" for name, share in shares.items() if share is not None]
        left = timedelta(seconds=round(min(self.seconds_left, 1e9)))
        ending = [] if math.isinf(self.seconds_left) else [f"{left} left"]
        return ", ".join([f"{self.run}: round {self.round}", *counts, *scores, *ending])


@dataclass(frozen=True)
class Round:
    number: int
    """From 1, over the whole run."""
    started: float

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


@dataclass(frozen=True)
class Session:
    writer: Writer
    budget: Budget
    workers: Workers
    asked_device: str
    listeners: list[Callable[[Progress], None]]
    highlights: str | None = None
    """The job's query for the programs that the Prefect UI shows."""

    @property
    def run(self) -> StoredRun:
        return self.writer.run

    @cached_property
    def device(self) -> str:
        """Resolved on first use, since that loads torch."""
        return self.workers.choose_device(self.asked_device)

    @property
    def named_device(self) -> str:
        """For work that is faster on the CPU, unless the user asks for another device."""
        return "cpu" if self.asked_device.lower() == "auto" else self.device

    def begin_round(self) -> Round:
        """Raise `Stop` if the budget allows no more."""
        done = next(self._rounds_done)
        self.budget.check_another_round(done)
        return Round(done + 1, time.monotonic())

    def report(
        self,
        round: int,
        counts: Mapping[str, int],
        validation: float | None = None,
        seconds_left: float = math.inf,
        training: float | None = None,
        share: float = 0.0,
    ) -> None:
        """`seconds_left` is the loop's own estimate. The budget may leave fewer."""
        left = max(min(seconds_left, self.budget.seconds_left()), 0)
        for listener in self.listeners:
            listener(Progress(self.run.name, round, counts, validation, left, training, share))

    @cached_property
    def _rounds_done(self) -> Iterator[int]:
        return itertools.count(views.round_totals(self.run)["rounds"])
