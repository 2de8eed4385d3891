"""Values of each type, found by running modules, on which other modules can be tried."""

from typing import Any

import numpy as np

from progsmith.languages.library import Library
from progsmith.languages.module import Module, Undefined

_VALUES_PER_TYPE = 24
_PASSES = 3


class Samples:
    def __init__(self, library: Library, item: Any, rng: np.random.Generator) -> None:
        self.item, self._rng = item, rng
        self._values: dict[str, list[Any]] = {}
        for module in library.modules * _PASSES:
            try:
                value = self.result(module)
            except Undefined:
                continue
            found = self._values.setdefault(module.gives, [])
            if value not in found and len(found) < _VALUES_PER_TYPE:
                found.append(value)

    def arguments(self, module: Module) -> list[Any]:
        return [self._pick(kind) for kind in module.takes]

    def result(self, module: Module) -> Any:
        return module.call(self.item, *self.arguments(module))

    def _pick(self, kind: str) -> Any:
        values = [value for one in kind.split("|") for value in self._values.get(one, ())]
        if not values:
            raise Undefined(f"no value of type {kind}")
        # The first value is the plainest, such as the whole input, and shows the most effects.
        return values[0 if self._rng.random() < 0.5 else self._rng.integers(len(values))]
