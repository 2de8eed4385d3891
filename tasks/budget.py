"""When a command must stop: at its last round, at its deadline, or on Ctrl-C."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

_T = TypeVar("_T")


class Stop(Exception):
    """Ends the round under way, which is not committed. The message is the stop reason."""


@dataclass
class Budget:
    rounds: int | None = None
    """The run's total."""
    seconds: float | None = None
    """This command's wall clock."""
    started: float = field(default_factory=time.monotonic)
    interrupted: bool = False

    @property
    def is_open_ended(self) -> bool:
        return self.rounds is None and self.seconds is None

    def seconds_left(self) -> float:
        return math.inf if self.seconds is None else self.started + self.seconds - time.monotonic()

    @property
    def deadline(self) -> float:
        """By `time.time`, so that it means the same on a worker."""
        return time.time() + self.seconds_left()

    def check(self) -> None:
        if self.interrupted:
            raise Stop("interrupted")
        if self.seconds_left() <= 0:
            raise Stop("time")

    def paced(self, items: Iterable[_T]) -> Iterator[_T]:
        """Check before each item, for work in this process that a slow module may hold up."""
        for item in items:
            self.check()
            yield item

    @contextlib.contextmanager
    def heeding_ctrl_c(self) -> Iterator[None]:
        """Turn the first Ctrl-C into a request to stop at the next check. A second is obeyed."""

        def request_stop(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                previous = signal.signal(signal.SIGINT, request_stop)
                stack.callback(signal.signal, signal.SIGINT, previous)
            yield
