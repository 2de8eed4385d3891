"""A migrated Prefect database for each version, kept in the user's cache to start servers from."""

import contextlib
import os
import shutil
import sqlite3
from importlib.metadata import version
from pathlib import Path

from progsmith.common.cache import cached


def _kept() -> Path:
    return cached(f"prefect-{version('prefect')}.db")


def start_from_kept(database: Path) -> bool:
    """Say whether there was a sound one to copy."""
    with contextlib.suppress(OSError, sqlite3.Error):
        shutil.copyfile(_kept(), database)
        with contextlib.closing(sqlite3.connect(database)) as connection:
            is_sound = connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
            if is_sound and connection.execute("SELECT * FROM alembic_version").fetchone():
                return True
    database.unlink(missing_ok=True)
    return False


def keep(database: Path) -> None:
    """It must be migrated, and hold no run. A cache that cannot be written is no fault."""
    draft = _kept().with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError, sqlite3.Error):
        draft.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(database)) as connection:
            connection.execute("VACUUM INTO ?", (str(draft),))
        draft.replace(_kept())
