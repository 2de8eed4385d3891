"""Who is using a store's files. Readers never wait for writers; only removal waits for readers."""

import contextlib
import shutil
import sys
from collections.abc import Iterator, Sequence

from progsmith.common.locks import Lock
from progsmith.store.runs import BUILT_IN, DRAFT, Store, StoredRun

_PATIENCE = 2.0


class Presence:
    """A shared lock on the store. Until it is closed, `sweep` removes no file that is seen."""

    def __init__(self, store: Store) -> None:
        self._lock = None
        if store.root == BUILT_IN:  # Nothing is ever removed from it.
            return
        with contextlib.suppress(OSError):  # The store may be absent, or on a disk with no locks.
            self._lock = _lock(store)
            self._lock.acquire(shared=True, patience=_PATIENCE)

    def close(self) -> None:
        if self._lock is not None:
            self._lock.close()


@contextlib.contextmanager
def alone_in(store: Store, *, wait: bool) -> Iterator[bool]:
    """Yield whether nobody holds a `Presence`. If so, new readers must wait, so be brief."""
    with contextlib.closing(_lock(store)) as lock:
        try:
            alone = lock.acquire(patience=_PATIENCE if wait else 0)
        except OSError:  # Some network disks cannot lock a folder, so readers cannot be seen.
            alone = wait
        yield alone


def sweep(store: Store, runs: Sequence[StoredRun], *, wait: bool = False) -> None:
    """Remove merged commits and the drafts that kills leave, unless others are using the store."""
    # List them first: once the store is seen to have no other user, nobody can be using these.
    unneeded = [*(store.root / "runs").glob(f"{DRAFT}-*")]
    unneeded += [commit for run in runs for commit in run.superseded()]
    if not unneeded:
        return
    with alone_in(store, wait=wait) as alone:
        if not alone:
            return
    for folder in unneeded:
        shutil.rmtree(folder, ignore_errors=True)


def _lock(store: Store) -> Lock:
    if sys.platform == "win32":  # Windows cannot open a folder.
        return Lock(store.root / "runs" / ".readers", create=True)
    return Lock(store.root / "runs")
