"""Locks that the system drops when their process dies, so that none is ever stale."""

import contextlib
import os
import sys
import time
from pathlib import Path

_RETRY_SECONDS = 0.02


class Lock:
    """An open file or folder, which stays locked from `acquire` until it is closed."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self._descriptor: int | None = None
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY, 0o666)

    def acquire(self, *, shared: bool = False, patience: float = 0) -> bool:
        """Return False if others still hold it after `patience` seconds."""
        assert self._descriptor is not None
        deadline = time.monotonic() + patience
        while not _try_lock(self._descriptor, shared):
            if time.monotonic() >= deadline:
                return False
            time.sleep(_RETRY_SECONDS)
        return True

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    __del__ = close


def compiling_lock() -> Path:
    """Held by whichever process is compiling a kernel."""
    from platformdirs import user_cache_path

    return user_cache_path("progsmith") / "compiling.lock"


def is_held(path: Path) -> bool:
    """Whether someone has the file's exclusive lock."""
    try:
        with contextlib.closing(Lock(path)) as lock:
            return not lock.acquire(shared=True)
    except FileNotFoundError:
        return False


if sys.platform == "win32":

    def _try_lock(descriptor: int, shared: bool) -> bool:
        import portalocker

        mode = portalocker.LOCK_SH if shared else portalocker.LOCK_EX
        try:
            with os.fdopen(descriptor, "rb", closefd=False) as file:
                portalocker.lock(file, mode | portalocker.LOCK_NB)
        except portalocker.LockException:
            return False
        return True

else:
    # portalocker makes this same call, but takes a quarter of a second to import.
    import fcntl

    def _try_lock(descriptor: int, shared: bool) -> bool:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
