"""Stop a user's module that does not return. A thread reads the stack, so a call costs no more."""

import contextlib
import ctypes
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import FrameType
from typing import Any, TypeVar

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.languages.custom.modules import Caller, ModuleFault

_R = TypeVar("_R")

_PAUSE = 0.1
_SUSPECT = 1.0  # A call that is younger when time runs out is no cause of that.
_HEAD_START = 0.5  # So that a worker's fault arrives before the command stops waiting for it.


class ModuleHung(ProgsmithError):
    """A message, the input, and whether it was the command's time that ran out.

    It is no `InputError`, which answering forgives: each question would then wait in its turn.
    """

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return ModuleHung, self.args

    @property
    def is_out_of_time(self) -> bool:
        return bool(self.args[2])

    def naming(self, inputs: Mapping[str, Any]) -> InputError:
        return ModuleFault(*self.args[:2]).naming(inputs)


@dataclass(frozen=True)
class Watchdog:
    timeout: float
    """Seconds that one call may take."""
    deadline: float = math.inf
    """When the command's time runs out, by `time.time`, which workers share."""

    def __call__(self, job: Callable[[], _R]) -> _R:
        with self.watching():
            return job()

    @contextlib.contextmanager
    def naming(self, inputs: Mapping[str, Any]) -> Iterator[None]:
        """Watch, and report a module that hangs as bad input."""
        try:
            with self.watching():
                yield
        except ModuleHung as hung:
            raise hung.naming(inputs) from None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Raise `ModuleHung` inside any module that holds this thread up."""
        done = threading.Event()
        with _waking() as wake:
            arguments = threading.get_ident(), done, wake
            watcher = threading.Thread(target=self._watch, args=arguments, daemon=True)
            watcher.start()
            try:
                yield
            finally:
                done.set()
                watcher.join()

    def _watch(self, thread: int, done: threading.Event, wake: Callable[[], None]) -> None:
        # Each call has its own frame. Time is counted in pauses, since the machine may sleep.
        watched, pauses = None, 0
        while not done.wait(_PAUSE):
            frame = _module_call(sys._current_frames().get(thread))
            watched, pauses = frame, pauses + 1 if frame is watched else 0
            seconds = pauses * _PAUSE
            is_out_of_time = seconds >= _SUSPECT and time.time() > self.deadline - _HEAD_START
            if frame and (is_out_of_time or seconds >= self.timeout):
                _raise_in(thread, _fault(frame, seconds, is_out_of_time))
                wake()


def _module_call(frame: FrameType | None) -> FrameType | None:
    """Return the frame, on this stack, in which a user's function is being called."""
    while frame and frame.f_code is not Caller.raw.__code__:
        frame = frame.f_back
    return frame


def _fault(frame: FrameType, seconds: float, is_out_of_time: bool) -> ModuleHung:
    caller, calls = frame.f_locals["self"], frame.f_locals["calls"]
    limit = "--time" if is_out_of_time else "modules.timeout"
    cause = f"had not returned after {seconds:.3g} s, when {limit} ran out"
    return ModuleHung(caller.declaration.fault(cause), calls[0][0], is_out_of_time)


def _raise_in(thread: int, fault: ModuleHung) -> None:
    class Raised(ModuleHung):
        """Python can only raise a class in another thread, not an instance."""

        def __init__(self) -> None:
            super().__init__(*fault.args)

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Raised))


@contextlib.contextmanager
def _waking() -> Iterator[Callable[[], None]]:
    """Yield what brings this thread back to Python from a sleep or a wait, where a signal can."""
    thread = threading.current_thread()
    if sys.platform == "win32" or thread is not threading.main_thread():
        yield lambda: None
        return
    ident, previous = threading.get_ident(), signal.signal(signal.SIGURG, lambda *_: None)
    try:
        yield lambda: signal.pthread_kill(ident, signal.SIGURG)
    finally:
        signal.signal(signal.SIGURG, previous or signal.SIG_DFL)
