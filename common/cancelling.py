"""Let another thread stop the queries that this one is waiting for."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar

_AGAIN = 0.05  # In seconds. An interrupt that comes just before its query has begun is lost.


class Cancelled(BaseException):
    """Like `KeyboardInterrupt`, it must not be taken for a fault of the code that it stops."""


class Cancellation:
    def __init__(self) -> None:
        self._is_asked, self._has_ended = False, threading.Event()
        self._lock, self._interrupters = threading.Lock(), list[Callable[[], object]]()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        token = _CURRENT.set(self)
        try:
            yield
            self._check()
        finally:
            _CURRENT.reset(token)
            self._has_ended.set()

    def cancel(self) -> None:
        """Return once the work has ended."""
        self._is_asked = True
        while not self._has_ended.wait(_AGAIN):
            with self._lock:
                for interrupt in self._interrupters:
                    interrupt()

    def _check(self) -> None:
        if self._is_asked:
            raise Cancelled


_CURRENT = ContextVar[Cancellation | None]("cancellation", default=None)


@contextlib.contextmanager
def stopped_by(interrupt: Callable[[], object]) -> Iterator[None]:
    """Whatever error an interrupt causes here becomes `Cancelled`."""
    current = _CURRENT.get() or Cancellation()
    current._check()
    current._interrupters.append(interrupt)
    try:
        yield
    finally:
        with current._lock:
            current._interrupters.remove(interrupt)
        current._check()
