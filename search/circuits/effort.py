"""A search's budget. Steps and bytes are counted, so a result never depends on speed."""

import math
import time
from dataclasses import dataclass


class SearchStopped(Exception):
    """Ends a search. The message says what ran out, such as "steps" or "time"."""


@dataclass
class Effort:
    steps: float
    bytes: float = math.inf
    deadline: float = math.inf
    """On the monotonic clock."""

    def spend(self, steps: int, bytes: int = 0) -> None:
        """Call before the work is done. A step is about one operation on a truth table."""
        self.steps -= steps
        self.bytes -= bytes
        if self.bytes < 0:
            raise SearchStopped("memory")
        if self.steps < 0:
            raise SearchStopped("steps")
        if time.monotonic() > self.deadline:
            raise SearchStopped("time")
