"""Delete a run. One rename takes it out of the store, so a kill cannot leave a part of it."""

import contextlib
import shutil
import sys

from progsmith.store import disk
from progsmith.store.presence import alone_in
from progsmith.store.runs import StoredRun
from progsmith.store.writer import lock_run


def delete_run(run: StoredRun) -> None:
    store, doomed = run.store, run.store.draft()
    with (
        contextlib.closing(lock_run(run)) as lock,
        disk.writing(store.root),
        alone_in(store, wait=True),  # A query may finish, but a forgotten connection is not obeyed.
    ):
        if sys.platform == "win32":
            lock.close()  # There, no folder with an open file moves. That keeps a live run too.
        if run.folder.is_symlink():
            run.folder.unlink()  # What it leads to is outside the store.
        else:
            disk.publish(run.folder, doomed)
    shutil.rmtree(doomed, ignore_errors=True)
