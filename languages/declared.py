"""What every language that a user declares has in common."""

import copyreg
import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, NewType

from progsmith.common.errors import InputError
from progsmith.languages.user_faults import locating_faults

FILE_MODULES = "progsmith_language_"
"""How the module of a language's file is named, before the file's own name."""

Generator = Callable[[Path, int, int], None]


def _new_type(name: str, supertype: Any) -> Any:
    """To call this, a worker must import this file, and so can send the type on."""
    return NewType(name, supertype)


def _by_value(kind: Any) -> tuple[Any, ...]:
    return _new_type, (kind.__name__, kind.__supertype__)


# A user's functions go to the workers with their annotations. A NewType would go by its name alone,
# and a worker cannot import the file that has that name.
copyreg.pickle(NewType, _by_value)


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _cached_by_value(cached: Any) -> Any:
    if cached.__module__ == "__main__" or cached.__module__.startswith(FILE_MODULES):
        return _cached, (cached.__wrapped__, cached.cache_parameters())
    return cached.__reduce__()


# So would a function under @lru_cache.
copyreg.pickle(type(functools.cache(len)), _cached_by_value)


class Declared:
    _JOB: ClassVar[str]
    """The job that learns it. Runs record this."""

    def __init__(self, name: str, settings: Mapping[str, Any] | None) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
            raise InputError(f"'{name}' cannot name a language. Use a-z, 0-9, _ and -.")
        self.name = name
        self._settings = dict(settings or {})
        self._generator: Generator | None = None

    def generator(self, function: Generator) -> Generator:
        """Declare `function(folder, size, seed)`, which writes sample data for `generate`."""
        self._generator = function
        return function

    def _generate(self, folder: Path, size: int, seed: int) -> None:
        if self._generator is None:
            raise InputError(f"Language '{self.name}' has no @language.generator of sample data.")
        with locating_faults(f"The generator of '{self.name}'", self._generator):
            self._generator(folder, size, seed)
