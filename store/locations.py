"""Where a run's data is, recorded so that the store can move with or without it."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.store.runs import Store


def record_location(store: Store, path: Path) -> dict[str, str]:
    location = {"path": str(path.resolve())}
    with contextlib.suppress(ValueError):  # On Windows, no path leads from one drive to another.
        location["from_store"] = Path(os.path.relpath(path.resolve(), store.root)).as_posix()
    return location


def find_location(store: Store, location: Mapping[str, str], flag: str) -> Path:
    """Look where the data was, and then at the same place relative to the store."""
    beside = os.path.normpath(store.root / location.get("from_store", location["path"]))
    for path in map(Path, (location["path"], beside)):
        if path.exists():
            return path
    raise InputError(f"{location['path']}: the run's data is gone. If it moved, pass {flag} PATH.")
