"""Writes that survive a crash, and one clear error when the disk refuses them."""

import contextlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from progsmith.common.errors import ProgsmithError


class CannotWrite(ProgsmithError):
    """The fault may pass, as on a network disk, so a task tries again."""


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotWrite(
            f"Cannot write to the store at {folder}: {error.strerror or error}. It may be "
            "read-only or full. What was committed is intact."
        ) from None


@contextlib.contextmanager
def drafting(draft: Path) -> Iterator[Path]:
    """Yield an empty folder. Unless it is published, it is removed, and its space is free again."""
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_synced(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def publish(draft: Path, path: Path) -> None:
    """Give a finished file or folder its name, all at once."""
    if draft.is_dir():
        _sync_folder(draft)
    draft.replace(path)
    # It is published by now, and a retry would publish it twice.
    with contextlib.suppress(OSError):
        _sync_folder(path.parent)


def write_json(path: Path, content: Any) -> None:
    draft = path.with_name(f".{path.name}")
    write_synced(draft, json.dumps(content, indent=2).encode())
    publish(draft, path)


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
