"""What the process is doing, so that a command which is slow to answer can say so."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator

from progsmith.common.locks import compiling_lock, is_held

PREFIX = "Working: "
STARTED = time.monotonic()
_FIRST_WAIT, _LATER_WAITS = 1.5, 10.0

_under_way: list[str | None] = ["loading"]
_due = STARTED + _FIRST_WAIT
is_command = False
"""Whether this process is the `progsmith` command, and not a user's Python."""


@contextlib.contextmanager
def doing(activity: str | None) -> Iterator[None]:
    """With None, nothing is said meanwhile, as when waiting for the user."""
    _under_way.append(activity)
    try:
        yield
    finally:
        # Threads need not end their activities in the order that they began.
        del _under_way[len(_under_way) - 1 - _under_way[::-1].index(activity)]


def current() -> str:
    activity = next(filter(None, reversed(list(_under_way))))
    with contextlib.suppress(OSError):
        if is_held(compiling_lock()):  # By a worker, or by another command.
            return f"{activity}, and compiling kernels, which later runs reuse"
    return activity


def said_something() -> None:
    global _due
    _due = time.monotonic() + _LATER_WAITS


def keep_telling() -> None:
    """Write a line on standard error whenever the command has been silent for long."""
    global is_command
    is_command = True
    threading.Thread(target=_tell, daemon=True).start()


def _tell() -> None:
    with contextlib.suppress(OSError, ValueError):  # Standard error may have been closed.
        while True:
            time.sleep(max(_due - time.monotonic(), 0))
            if time.monotonic() >= _due:
                said_something()
                if None not in _under_way:
                    sys.stderr.write(f"{PREFIX}{current()} ({time.monotonic() - STARTED:.0f} s)\n")
