"""Remove what no run needs: the drafts that kills leave, and commits that have been merged."""

import shutil
from collections.abc import Sequence

from progsmith.store.presence import alone_in
from progsmith.store.runs import DRAFT, Store, StoredRun


def sweep(store: Store, runs: Sequence[StoredRun], *, wait: bool = False) -> None:
    """Do nothing while anyone else is present. A later sweep will."""
    # Listed first: once all who were present have left, nobody can be using any of these.
    debris = [*(store.root / "runs").glob(f"{DRAFT}-*")]
    debris += [commit for run in runs for commit in run.superseded()]
    if not debris:
        return
    with alone_in(store, wait=wait) as alone:
        if not alone:
            return
    for folder in debris:
        shutil.rmtree(folder, ignore_errors=True)
