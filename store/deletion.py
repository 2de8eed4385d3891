"""Delete a run. One rename takes it out of the store, so a kill cannot leave a part of it."""

import contextlib
import shutil
import sys

from progsmith.store import disk
from progsmith.store.presence import alone_in
from progsmith.store.runs import StoredRun
from progsmith.store.writer import lock_run


def delete_run(run: StoredRun) -> None:
    store, removed = run.store, run.store.draft()
    with (
        contextlib.closing(lock_run(run)) as lock,
        disk.writing(store.root),
        alone_in(store, wait=True),  # Give queries a moment to finish, and then delete anyway.
    ):
        if sys.platform == "win32":
            lock.close()  # Windows moves no folder with an open file, so a live run is still safe.
        if run.folder.is_symlink():
            run.folder.unlink()  # Only the link: its target is outside the store.
        else:
            disk.publish(run.folder, removed)
    shutil.rmtree(removed, ignore_errors=True)
