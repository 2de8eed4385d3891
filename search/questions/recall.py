"""Answer a question that was Solved in training by the program that was stored for it."""

import contextlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from progsmith.common.words import wording
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program
from progsmith.search.questions.attempt import TRUSTED
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.prior import Prior

Fits = Sequence[tuple[Program, float]]
"""Best first. Their weights add up to the trust in them."""
_Stored = Sequence[tuple[Any, float]]


@dataclass(frozen=True)
class Solved:
    """The fits that are trusted to answer before the prior is asked."""

    trusted: Mapping[tuple[str, str | None], _Stored] = field(default_factory=dict)
    """By `wording`, and by input too where programs are bound to one."""
    parse: Callable[[Any], Program] = tuple
    """Few stored programs are ever asked for, so each is parsed only then."""

    @classmethod
    def of(
        cls,
        solved: Iterable[tuple[str, str | None, _Stored]],
        parse: Callable[[Any], Program] = tuple,
    ) -> "Solved":
        """Of two questions that are worded alike, keep the more trusted."""
        ordered = sorted(solved, key=lambda entry: _trust(entry[2]))
        return cls(
            {(wording(q), on): own for q, on, own in ordered if _trust(own) > TRUSTED}, parse
        )

    def fits(self, question: str, input: str | None) -> Fits:
        stored = self.trusted.get((wording(question), input), ()) if self.trusted else ()
        return [(self.parse(program), weight) for program, weight in stored]


def recall(
    question: str, fits: Fits, prior: Prior | Builder, answer: Callable[[Program], Hashable]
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


def _trust(fits: _Stored) -> float:
    return sum(weight for _, weight in fits)
