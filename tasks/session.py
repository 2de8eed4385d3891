"""What one `learn` or `resume` command lends to a flow, and how the command ends."""

import contextlib
import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from progsmith.common import activity
from progsmith.common.errors import InputError, ProgsmithError
from progsmith.store import views
from progsmith.store.writer import Writer
from progsmith.tasks.budget import Stop
from progsmith.tasks.workers import Workers

ROUND: ContextVar[int | None] = ContextVar("round", default=None)
"""The round under way, for the names of its tasks."""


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


class Session:
    def __init__(
        self,
        writer: Writer,
        workers: Workers,
        device: str,
        progress: Callable[[Progress], None] | None,
        highlights: str | None,
    ) -> None:
        self.writer, self.run = writer, writer.run
        self.workers, self.budget = workers, workers.budget
        self.listeners = [progress] if progress else []
        self.highlights = highlights
        """The job's query for the programs that the Prefect UI shows."""
        self._asked_device = device
        earlier = views.round_totals(self.run)
        self._round, self._earlier_seconds = earlier["rounds"], earlier["seconds"]

    @cached_property
    def device(self) -> str:
        """Resolved on first use, since that loads torch."""
        return self.workers.choose_device(self._asked_device)

    @property
    def named_device(self) -> str:
        """For work that is faster on the CPU, unless the user asks for another device."""
        return "cpu" if self._asked_device.lower() == "auto" else self.device

    def begin_round(self) -> Round:
        """Raise `Stop` if the budget allows no more."""
        if self.budget.rounds is not None and self._round >= self.budget.rounds:
            raise Stop("rounds")
        self.budget.check()
        self._round += 1
        ROUND.set(self._round)
        return Round(self._round, time.monotonic())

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

    def carry_out(self, train: Callable[["Session"], str]) -> None:
        """Run a job's flow, and record how it ended."""
        self._record("running")
        hint = f"Go on with: {self.run.resume_command()}"
        try:
            self.budget.check()
            reason = train(self)
        except Stop as stop:
            reason = str(stop)
        except KeyboardInterrupt:
            reason = "interrupted"
        except Exception as error:
            cause = _cause(error)
            with contextlib.suppress(ProgsmithError):  # The store may be what failed.
                self._record("failed", cause)
            kind = InputError if isinstance(error, InputError) else ProgsmithError
            raise kind(f"{cause.rstrip('.')}. {hint}") from error
        except BaseException:  # How Prefect ends a flow that is cancelled.
            self._record("interrupted", "cancelled")
            raise
        self._record("interrupted" if reason == "interrupted" else "finished", reason)
        if reason == "interrupted":
            raise KeyboardInterrupt(f"Every finished round is saved. {hint}")

    def _record(self, status: str, stop_reason: str | None = None) -> None:
        """Starting up, commits and a round that was dropped are the run's time too."""
        started = activity.STARTED if activity.is_command else self.budget.started
        total = self._earlier_seconds + time.monotonic() - started
        [rounds] = views.query(self.run, "SELECT coalesce(sum(seconds), 0) AS seconds FROM rounds")
        self.writer.set_state(status, stop_reason, self.budget.rounds, total - rounds["seconds"])


def _cause(error: Exception) -> str:
    if isinstance(error, ProgsmithError):
        return str(error)
    advice = "Try fewer --workers, or a smaller batch"
    if isinstance(error, MemoryError):
        return f"A task ran out of memory, and again at each retry. {advice}"
    if isinstance(error, BrokenExecutor) and "un-serialize" in str(error):
        remote = str(error.__cause__).strip().strip('"').strip().splitlines()[-1]
        return f"A worker could not load the code that it was sent: {remote}"
    if isinstance(error, BrokenExecutor):
        return f"A worker died, and again at each retry, perhaps for lack of memory. {advice}"
    return f"{type(error).__name__}: {error}".splitlines()[0]
