"""Values of each type, found by running modules, on which other modules can be tried."""

import bisect
import contextlib
from collections import defaultdict
from typing import Any

import numpy as np

from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import Library
from progsmith.languages.module import Module, Undefined

ENOUGH_EVIDENCE = 20
"""The informative samples that a law or a ban needs, with no sample against it."""

_PASSES, _RETRIES, _FEW_VALUES = 3, 3, 2


def are_informative(*values: Any) -> bool:
    """Nearly any equation holds on empty values, or where two of its parts are the same."""
    return len(set(values)) == len(values) and all(map(_size, values))


class Samples:
    def __init__(self, library: Library, item: Any, rng: np.random.Generator) -> None:
        self.item, self._rng = item, rng
        self._values = defaultdict[str, _Values](_Values)
        for module in library.modules * _PASSES:
            self._add_result(module, evenly=False)
            # A type may be hard to reach, as through a module that needs a set of one.
            for _ in range(_RETRIES if module.takes else 0):
                if len(self._values[module.gives]) < _FEW_VALUES:
                    self._add_result(module, evenly=True)

    def arguments(self, module: Module, evenly: bool = False) -> list[Any]:
        return [self._pick(kind, evenly) for kind in module.takes]

    def result(self, module: Module, evenly: bool = False) -> Any:
        return module.call(self.item, *self.arguments(module, evenly))

    def _add_result(self, module: Module, evenly: bool) -> None:
        with contextlib.suppress(Undefined):
            self._values[module.gives].add(self.result(module, evenly))

    def _pick(self, kind: str, evenly: bool) -> Any:
        found = [self._values[one] for one in kind.split("|") if self._values[one]]
        if not found:
            raise Undefined(f"no value of type {kind}")
        return found[int(self._rng.random() * len(found))].pick(self._rng, evenly)


class _Values:
    def __init__(self) -> None:
        self._seen: set[Any] = set()
        self._values: list[Any] = []
        self._cumulative_weights = [0]
        self._largest: Any = None

    def __len__(self) -> int:
        return len(self._values)

    def add(self, value: Any) -> None:
        if value in self._seen:
            return
        if _size(value) > _size(self._largest):
            self._largest = value
        self._seen.add(value)
        self._values.append(value)
        self._cumulative_weights.append(self._cumulative_weights[-1] + 1 + _size(value))

    def pick(self, rng: np.random.Generator, evenly: bool) -> Any:
        """Large sets show the most effects, so pick by size, and the largest half the time."""
        if evenly:
            return self._values[int(rng.random() * len(self))]
        if self._largest is not None and rng.random() < 0.5:
            return self._largest
        weights = self._cumulative_weights
        return self._values[bisect.bisect(weights, rng.random() * weights[-1]) - 1]


def _size(value: Any) -> int:
    value = unwrapped(value)
    if not hasattr(value, "__len__") or isinstance(value, str) or getattr(value, "ndim", 1) == 0:
        return 1
    return len(value)
