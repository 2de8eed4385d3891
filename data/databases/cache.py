"""What is kept of large databases between questions, in the user's own cache folder."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

MOST_BYTES = 4 * 1024**3
_FORMAT = 1


def cache_name(where: object, version: object) -> str:
    digests = (hashlib.sha256(ascii(part).encode()) for part in (where, (version, _FORMAT)))
    return "-".join(digest.hexdigest()[:24] for digest in digests)


def is_cached(name: str, ending: str) -> bool:
    return (_folder() / f"{name}{ending}").exists()


def cached(name: str, ending: str, write: Callable[[Path], object]) -> Path:
    """Return a file, which is written if it is not there. `write` has a folder to itself."""
    folder = _folder()
    if (file := folder / f"{name}{ending}").exists():
        file.touch()
        return file
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        write(draft := Path(scratch, "draft"))
        draft.chmod(0o600)
        draft.replace(file)
    _prune(folder, name)
    return file


def _folder() -> Path:
    return user_cache_path("progsmith") / "databases"


def _prune(folder: Path, name: str) -> None:
    """Remove this database's earlier versions, and past the bound the least recently used."""
    files = {file: file.stat() for file in folder.glob("*-*.*")}
    total = 0
    for file in sorted(files, key=lambda file: -files[file].st_mtime_ns):
        is_outdated = file.stem != name and file.name.startswith(name.partition("-")[0])
        total += 0 if is_outdated else files[file].st_size
        if is_outdated or (total > MOST_BYTES and file.stem != name):
            file.unlink(missing_ok=True)
