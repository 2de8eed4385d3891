"""Remove what no run needs: the drafts that kills leave, and commits that have been merged."""

import shutil
from collections.abc import Sequence

from progsmith.store.presence import alone_in
from progsmith.store.runs import DRAFT, Store, StoredRun


def sweep(store: Store, runs: Sequence[StoredRun], *, wait: bool = False) -> None:
    """Do nothing while anyone else is using the store. A later sweep will remove them."""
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
