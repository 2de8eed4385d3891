"""When a command must stop: at its last round, at its deadline, or on Ctrl-C."""

import math
import time
from dataclasses import dataclass, field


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

    def check(self) -> None:
        if self.interrupted:
            raise Stop("interrupted")
        if self.seconds_left() <= 0:
            raise Stop("time")

    def check_another_round(self, done: int) -> None:
        if self.rounds is not None and done >= self.rounds:
            raise Stop("rounds")
        self.check()
