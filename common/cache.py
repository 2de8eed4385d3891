"""The user's cache folder. All that is in it can be made again."""

from pathlib import Path

from platformdirs import user_cache_path


def cached(name: str) -> Path:
    return user_cache_path("progsmith") / name


def compiling_lock() -> Path:
    """Held by whichever process is compiling a kernel."""
    return cached("compiling.lock")
