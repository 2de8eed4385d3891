"""Answer a question that was Solved in training by the program that was stored for it."""

import contextlib
from collections.abc import Callable, Hashable, Iterable, Sequence

from progsmith.common.words import wording
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program
from progsmith.search.questions.attempt import TRUSTED
from progsmith.search.questions.prior import Prior

Fits = Sequence[tuple[Program, float]]
"""Best first. Their weights add up to the trust in them."""


def trusted_by_wording(solved: Iterable[tuple[str, Fits]]) -> dict[str, Fits]:
    """Of two questions that are worded alike, keep the more trusted."""
    ordered = sorted(solved, key=lambda entry: _trust(entry[1]))
    return {wording(question): fits for question, fits in ordered if _trust(fits) > TRUSTED}


def recall(
    question: str, fits: Fits, prior: Prior, answer: Callable[[Program], Hashable]
) -> tuple[Program, float] | None:
    """Return the best fit, and the weight of the fits that give its answer.

    Return None if it does not run, or if the user's advice overrules it.
    """
    if prior.advice.pinned(question) or prior.is_rejected(question, fits[0][0]):
        return None
    (best, confidence), *others = fits
    try:
        given = answer(best)
    except Undefined:
        return None
    for program, weight in others:
        with contextlib.suppress(Undefined):
            if not prior.is_rejected(question, program) and answer(program) == given:
                confidence += weight
    return best, min(confidence, 1.0)


def _trust(fits: Fits) -> float:
    return sum(weight for _, weight in fits)
