"""Choose among built programs: the answer by their votes, and then the program to show for it."""

import contextlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.answers import Answer, normalise
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Bound, Program
from progsmith.models.layers import softmax
from progsmith.search.questions.answering.voting import ballot, tally
from progsmith.search.questions.engines.builder.forest import Forest

_NEGLIGIBLE = 1e-3
_COMPARED, _VOTERS_PER_ANSWER = 8, 4
_PER_IDLE_STEP = 2.0  # In nats. Such a step does no harm, so learning never drops it.


def likeliest_answers(
    forest: Forest, roots: Integers, most: int, scores: Floats | None = None
) -> list[tuple[int, float]]:
    """Return a program for each of the answers that have most probability, and how much that is."""
    chances = softmax(scores := forest.program_scores(roots) if scores is None else scores)
    voting = max(np.count_nonzero(chances >= _NEGLIGIBLE), 1 + _VOTERS_PER_ANSWER * (most - 1))
    order = np.argsort(-chances, kind="stable")[:voting]
    weighted = zip(order.tolist(), chances[order].tolist(), strict=True)
    tallies, found = tally(weighted, lambda at: ballot(forest.value(roots[at]))), []
    for votes in sorted(tallies, key=lambda votes: -votes.weight)[:most]:
        best = votes.voters[plainest_first(forest, roots[votes.voters], scores[votes.voters])[0]]
        found.append((int(roots[best]), min(votes.weight, 1.0)))
    return found


def plainest_first(forest: Forest, roots: Integers, scores: Floats) -> list[int]:
    """Return the places of the likeliest programs, with a step that changes nothing held back."""
    likeliest: list[int] = np.argsort(-scores, kind="stable")[:_COMPARED].tolist()
    return sorted(
        likeliest, key=lambda at: _PER_IDLE_STEP * forest.idle_steps(int(roots[at])) - scores[at]
    )


def trimmed(program: Program, library: Library, item: Any) -> Program:
    """Keep its exact answer, and all that it binds: a filter may be idle here by chance."""

    @cache
    def answer(program: Program) -> Answer:
        return normalise(unwrapped(library.run(program, item)))

    bound = bound_in(program)
    shorter = [other for other in _with_one_branch(program, library) if bound_in(other) == bound]
    for candidate in sorted(shorter, key=len) if bound else ():
        with contextlib.suppress(Undefined):
            if answer(candidate) == answer(program):
                return trimmed(candidate, library, item)
    return program


def bound_in(program: Program) -> set[Bound]:
    return {module for module in program if isinstance(module, Bound)}


def _with_one_branch(program: Program, library: Library) -> Iterator[Program]:
    """Put each argument of a module of several in that module's place, where its type fits."""
    for at, module in enumerate(program):
        end = library.end(program, at)
        for argument in library.arguments(program[at:end]) if library.arity[module] > 1 else ():
            if library[argument[0]].gives == library[module].gives:
                yield program[:at] + argument + program[end:]
