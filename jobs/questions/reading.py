"""Run a language's slow reader on the workers, unless the store has kept its results."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.languages.template_examples import ReadFiles
from progsmith.store.cache import ContentCache
from progsmith.store.runs import Store
from progsmith.tasks.caching import read_each
from progsmith.tasks.workers import Workers


def reading_on(
    workers: Workers,
    store: Store | None,
    report: Callable[[int, int], None] = lambda read, unread: None,
) -> ReadFiles:
    """The workers get only bytes. `report` is told how many files are read, and how many not."""

    def read_files(name: str, read: Callable[[bytes], Any], paths: Sequence[Path]) -> list[Any]:
        kept = ContentCache(store, name, ".json") if store else None
        contents = [path.read_bytes for path in paths]
        return read_each(
            partial(_as_json, read), json.loads, contents, kept, workers, report=report
        )

    return read_files


def _as_json(read: Callable[[bytes], Any], content: bytes) -> bytes:
    return json.dumps(read(content)).encode()
