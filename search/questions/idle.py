"""Find the pairs of modules in which the parent does nothing, by trying them on sample inputs.

A second identical filter, or an intersection with everything, fits whatever the program without
it fits. Left in, such parts crowd out right programs and teach the models junk.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import EMPTY
from progsmith.search.questions.samples import ENOUGH_EVIDENCE, Samples, are_informative

_MOST_TRIES = 200_000


def idle_links(library: Library, items: Sequence[Any]) -> Flags:
    """Mark each [parent, argument position, child] whose result always equals an argument."""
    suspects = library.accepts.copy()
    suspects[[not module.can_take(module.gives) for module in library.modules]] = False
    evidence = np.zeros(suspects.shape, int)
    rng, effort = np.random.default_rng(0), 0
    for item in items:
        if (effort := effort + suspects.sum() + len(library)) > _MOST_TRIES:
            break
        samples = Samples(library, item, rng)
        for parent, slot, child in np.argwhere(suspects).tolist():
            module = library.modules[parent]
            try:
                arguments = samples.arguments(module)
                arguments[slot] = samples.result(library.modules[child])
                result = module.call(item, *arguments)
            except Undefined:
                continue
            evidence[parent, slot, child] += are_informative(*arguments)
            suspects[parent, slot, child] = result in arguments
    return suspects & (evidence >= ENOUGH_EVIDENCE)


def spell_bans(library: Library, allowed: Flags) -> Iterator[str]:
    """Write each well-typed link that is not allowed as a program, with `_` for any argument."""
    for parent, slot, child in np.argwhere(library.accepts & ~allowed).tolist():
        before, after = slot, library.arity[child] + library.arity[parent] - slot - 1
        yield library.format((parent, *[EMPTY] * before, child, *[EMPTY] * after))
