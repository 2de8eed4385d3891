"""A run answers with the models of the round that validated best, and learns on from the last.

Both are in one file of weights, so whatever keeps the last round's also keeps the best one's.
"""

import re
from collections.abc import Callable

import numpy as np

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.search.questions.engines.engine import Engine
from progsmith.search.questions.loop.progress import Progress

_BEST, _ROUND = "best/", "round"
_ONLY_FOR_LEARNING = re.compile(r"(^|/)(latest|adam|moments)/")
_FEW_EXAMPLES, _CHANCE_LEAD = 30, 2
"""With fewer validation examples than this, a lead of so many right answers may well be chance."""


def answering_weights(stored: Arrays) -> Arrays:
    return under(_BEST, stored) or stored


def earlier_best(
    engine: Engine,
    before: Progress,
    validation: float | None,
    validated: int,
    stored: Callable[[], Arrays],
) -> tuple[int, Arrays]:
    """Return the best round, now that one more is validated, and the arrays to keep beside its own.

    `stored` reads the weights of the round before.
    """
    # The last round's stored programs answer a template, and may name the copies that it froze.
    is_tied_to_programs = engine.has_templates or bool(engine.library.copies)
    if validation is None or is_tied_to_programs or not before.comparable_scores:
        return before.round, {}
    allowance = _CHANCE_LEAD if validated < _FEW_EXAMPLES else 0
    if round((max(before.comparable_scores) - validation) * validated) <= allowance:
        return before.round, {}
    best = answering_weights(stored())
    best = {_ROUND: np.array([before.round - 1])} | best
    number = int(best[_ROUND][0])
    if validation >= before.scores[number - 1]:
        return before.round, {}
    needed = {name: array for name, array in best.items() if not _ONLY_FOR_LEARNING.search(name)}
    return number, prefixed(_BEST, needed)
