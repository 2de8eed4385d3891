"""This process's environment variables, and its garbage collector."""

import contextlib
import gc
import os
from collections.abc import Iterator, Mapping

_ALLOCATIONS_BETWEEN_PASSES = 20_000
_YOUNG_PASSES, _OLDER_PASSES = 10, 100  # Between two that go further. A whole pass takes seconds.


@contextlib.contextmanager
def temporary_environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


def unless_set(defaults: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in defaults.items() if name not in os.environ}


def collect_seldom() -> None:
    """Imports and searches make many small objects that last, and each pass walks them again."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_PASSES, _YOUNG_PASSES, _OLDER_PASSES)
