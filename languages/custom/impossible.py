"""Find the answers that are of no type that a program could end in."""

from collections.abc import Iterator, Sequence

import numpy as np

from progsmith.data.answers import SETS, Answer, amount_of, normalise
from progsmith.data.questions import Example
from progsmith.languages.custom.modules import Caller
from progsmith.languages.library import ROOT, Library


def impossible_answers(library: Library, examples: Sequence[Example]) -> Iterator[str]:
    """Describe each. Only typed Python code tells what a module may give."""
    classes: set[type] = set()
    for root in np.flatnonzero(library.accepts[ROOT, 0]):
        if not isinstance(caller := library.modules[root].function, Caller):
            return
        classes.update(caller.declaration.classes)
    listed = " or ".join(sorted(own.__name__ for own in classes))
    for example in examples:
        answer = example.answer
        if answer is not None and not any(_could_be(own, normalise(answer)) for own in classes):
            yield f"{example.place}: no program could give {answer!r:.60}; they give {listed}"


def _could_be(given: type, answer: Answer) -> bool:
    if issubclass(given, SETS) or isinstance(answer, frozenset):
        return issubclass(given, SETS)
    if issubclass(given, bool):
        return answer in ("yes", "no")
    if issubclass(given, int | float):
        amount = amount_of(answer)
        return amount is not None and (issubclass(given, float) or amount.number % 1 == 0)
    return True
