"""Apply a slow function on the workers, to each content whose result the store has not kept."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from progsmith.store.cache import ContentCache
from progsmith.tasks.workers import Workers

_R = TypeVar("_R")
_JOBS_PER_WORKER = 32
"""Between two saves, so that a command that is stopped loses little."""


def read_each(
    read: Callable[[bytes], bytes],
    parse: Callable[[bytes], _R],
    contents: Sequence[Callable[[], bytes]],
    kept: ContentCache | None,
    workers: Workers,
    device: str = "cpu",
    report: Callable[[int, int], None] = lambda read, unread: None,
) -> list[_R]:
    """`parse` raises ValueError for a kept result that is damaged, which is then read again."""
    results: dict[int, _R] = {}
    for at, content in enumerate(contents):
        if kept and (raw := kept.get(content())):
            with contextlib.suppress(ValueError):
                results[at] = parse(raw)
    missing = [at for at in range(len(contents)) if at not in results]
    size = _JOBS_PER_WORKER * max(workers.count, 1)
    for start in range(0, len(missing), size):
        wave = {at: contents[at]() for at in missing[start : start + size]}
        done = workers.run([partial(read, content) for content in wave.values()], device)
        for at, raw in zip(wave, done, strict=True):
            results[at] = parse(raw)
            if kept:
                kept.put(wave[at], raw)
        report(len(results), len(contents) - len(results))
    return [results[at] for at in range(len(contents))]
