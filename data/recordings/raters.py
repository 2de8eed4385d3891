"""Several people's labels of the same frames: their majority, and how far they agree."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from progsmith.common.arrays import Flags


class Marks(NamedTuple):
    scored: Flags
    marked: dict[tuple[int, str], Flags]
    """The frames of each animal's position and each behaviour's folded name."""


def majority(raters: Sequence[Marks]) -> Marks:
    """A behaviour is on where more than half of those who scored the frame say so."""
    voters = np.sum([own.scored for own in raters], axis=0)
    marked = {
        whose: 2 * sum(own.scored & own.marked.get(whose, False) for own in raters) > voters
        for whose in dict.fromkeys(whose for own in raters for whose in own.marked)
    }
    return Marks(voters > 0, marked)


def agreement(recordings: Sequence[Mapping[str, Marks]]) -> list[dict[str, Any]]:
    """Compare each two raters on each behaviour, over the frames that both scored."""
    counts: dict[tuple[str, str, str], Any] = {}
    lanes = sorted(
        {whose for own in recordings for marks in own.values() for whose in marks.marked}
    )
    for raters in recordings:
        for one, other in combinations(sorted(raters), 2):
            both = raters[one].scored & raters[other].scored
            for whose in lanes:
                first, second = (both & raters[n].marked.get(whose, False) for n in (one, other))
                own = np.bincount((2 * first + second)[both], minlength=4)
                counts[whose[1], one, other] = counts.get((whose[1], one, other), 0) + own
    return [
        {"behaviour": behaviour, "raters": f"{one} and {other}", **_scores(*own.tolist())}
        for (behaviour, one, other), own in counts.items()
        if own[1:].any()
    ]


def _scores(neither: int, second: int, first: int, both: int) -> dict[str, Any]:
    by_chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return {
        "f1": 2 * both / (2 * both + first + second),
        "kappa": 2 * (both * neither - first * second) / by_chance if by_chance else None,
        "frames": neither + second + first + both,
    }
