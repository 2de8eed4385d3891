"""One way to compile a kernel."""

import contextlib
import functools
import inspect
import threading
import zlib
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import event

from progsmith.common.locks import Lock, compiling_lock

_P = ParamSpec("_P")
_R = TypeVar("_R")

_COMPILE, _PATIENCE = "numba:compile", 120
_IS_OUR_TURN = ContextVar("is_our_turn", default=False)


def compiled(function: Callable[_P, _R], **options: Any) -> Callable[_P, _R]:
    """Compile with Numba on first call, and keep the machine code for later processes."""
    # Numba names its cache by this. Otherwise it would miss an edit to a kernel that this one
    # calls, and would fail on a cache that names a type which an upgrade has renamed.
    function.__qualname__ += f"_{_kernels_checksum(Path(inspect.getfile(function)).parent):x}"
    kernel = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    with contextlib.suppress(RuntimeError):  # Neither the install nor the home is writable.
        kernel.enable_caching()
        kernel.compile = functools.partial(_compile_in_turn, kernel.compile)
    return cast(Callable[_P, _R], kernel)


def vectorised(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """As `compiled`, but free to reorder sums so that they use SIMD. NaN keeps its meaning."""
    return compiled(function, fastmath={"reassoc", "contract"}, error_model="numpy")


def borrowing(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """As `compiled`, for a kernel that makes no array, and so need count no references."""
    return compiled(function, _nrt=False)


class _NotCached(Exception):
    pass


class _OnlyLoading(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def on_start(self, _: object) -> None:
        if threading.current_thread() is self._thread:
            raise _NotCached

    def on_end(self, _: object) -> None:
        pass


def _compile_in_turn(compile: Callable[[Any], Any], signature: Any) -> Any:
    """Workers meet a kernel together. One compiles it, and the others load what that has kept."""
    if _IS_OUR_TURN.get():
        return compile(signature)
    with contextlib.suppress(_NotCached), event.install_listener(_COMPILE, _OnlyLoading()):
        return compile(signature)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            compiling_lock().parent.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(contextlib.closing(Lock(compiling_lock(), create=True)))
            lock.acquire(patience=_PATIENCE)
        stack.callback(_IS_OUR_TURN.reset, _IS_OUR_TURN.set(True))
        return compile(signature)


@functools.cache
def _kernels_checksum(folder: Path) -> int:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    return zlib.crc32(b"".join(source for source in sources if __name__.encode() in source))
