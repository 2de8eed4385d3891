"""Find the pairs of modules in which the parent does nothing, by trying them on sample inputs.

A second identical filter, or an intersection with everything, fits whatever the program without
it fits. Left in, such parts crowd out right programs and teach the models junk.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined

_VALUES_PER_TYPE = 24


def idle_links(library: Library, items: Sequence[Any]) -> Flags:
    """Mark each [parent, argument position, child] whose result always equals an argument."""
    tried = np.zeros_like(library.accepts)
    working = np.zeros_like(library.accepts)
    rng = np.random.default_rng(0)
    for item in items:
        values = _sample_values(library, item, rng)
        for parent, slot, child in np.argwhere(library.accepts & ~working).tolist():
            module = library.modules[parent]
            if module.gives not in module.takes:
                continue
            try:
                arguments = [_pick(values, kind, rng) for kind in module.takes]
                below = library.modules[child]
                arguments[slot] = below.function(
                    item, *(_pick(values, kind, rng) for kind in below.takes)
                )
                result = module.function(item, *arguments)
            except Undefined:
                continue
            tried[parent, slot, child] = True
            working[parent, slot, child] = all(result != argument for argument in arguments)
    return tried & ~working


def _sample_values(library: Library, item: Any, rng: np.random.Generator) -> dict[str, list[Any]]:
    """Collect distinct values of each type, by applying modules to those already found."""
    values: dict[str, list[Any]] = {}
    for _ in range(3):
        for module in library.modules:
            try:
                value = module.function(item, *(_pick(values, kind, rng) for kind in module.takes))
            except Undefined:
                continue
            found = values.setdefault(module.gives, [])
            if value not in found and len(found) < _VALUES_PER_TYPE:
                found.append(value)
    return values


def _pick(values: dict[str, list[Any]], kind: str, rng: np.random.Generator) -> Any:
    if kind not in values:
        raise Undefined(f"no value of type {kind}")
    # The first value is the plainest, such as the whole scene, and shows the most effects.
    return values[kind][0 if rng.random() < 0.5 else rng.integers(len(values[kind]))]
