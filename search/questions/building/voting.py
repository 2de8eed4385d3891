"""Choose among built programs: the answer by their votes, and then the program to show for it."""

from collections import defaultdict

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.answers import Answer, normalise, rounded
from progsmith.search.questions.building.contrast import chances
from progsmith.search.questions.building.forest import Forest

_DIGITS_COMPARED = 9
_NEGLIGIBLE = 1e-4
_COMPARED = 8
_PER_IDLE_STEP = 2.0  # In nats. Such a step does no harm, so learning never drops it.


def vote(forest: Forest, roots: Integers) -> tuple[int, float]:
    """Return a program for the answer that has the most probability, and how much that is."""
    likely = chances(scores := forest.program_scores(roots))
    voters = defaultdict[Answer, list[int]](list)
    for at in np.flatnonzero(likely >= min(likely.max(), _NEGLIGIBLE)).tolist():
        voters[rounded(normalise(forest.value(roots[at])), _DIGITS_COMPARED)].append(at)
    winners = np.array(max(voters.values(), key=lambda own: likely[own].sum()))
    best = winners[plainest_first(forest, roots[winners], scores[winners])[0]]
    return int(roots[best]), min(float(likely[winners].sum()), 1.0)


def plainest_first(forest: Forest, roots: Integers, scores: Floats) -> list[int]:
    """Return the places of the likeliest programs, with a step that changes nothing held back."""
    likeliest: list[int] = np.argsort(-scores, kind="stable")[:_COMPARED].tolist()
    return sorted(
        likeliest, key=lambda at: _PER_IDLE_STEP * forest.idle_steps(int(roots[at])) - scores[at]
    )
