"""The features of a behaviour that either animal may show, with NumPy alone.

Each is the lesser or the greater of the animals' own values, so their order cannot matter.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from progsmith.languages.poses.signals import FeatureGroups, Series, Signals

LESSER, GREATER = "lesser_", "greater_"
_MUTUAL = ("distance_to_other_", "approach_speed_", "nose_to_other_nose_", "heading_difference_")
"""Two animals have the same value of these."""
_MIRRORED = ("other_speed_", "other_nose_to_", "other_body_length_", "other_facing_")
"""These are only the other animal's features over again."""

_Measure = Callable[[Signals], Series]


class Pair(Signals):
    """All the animals of a recording, as one subject."""

    def __init__(self, animals: Sequence[Signals]) -> None:
        first = animals[0]
        super().__init__(first.recipe, first.points, first.fps, first.in_view)
        self._animals = animals
        self._latest: tuple[_Measure | None, list[Series]] = None, []

    def extreme(self, measure: _Measure, pick: np.ufunc) -> Series:
        if self._latest[0] is not measure:  # The lesser and the greater are often read in turn.
            self._latest = measure, [measure(animal) for animal in self._animals]
        return np.asarray(pick.reduce(self._latest[1]))


def pair_features(groups: FeatureGroups) -> FeatureGroups:
    def extremes(name: str, measure: _Measure) -> dict[str, Callable[[Pair], Series]]:
        least, most = (partial(Pair.extreme, measure=measure, pick=f) for f in (np.fmin, np.fmax))
        if name.startswith(_MUTUAL):
            return {name: least}
        return {} if name.startswith(_MIRRORED) else {LESSER + name: least, GREATER + name: most}

    paired = [
        (group, {n: m for own in members.items() for n, m in extremes(*own).items()})
        for group, members in groups
    ]
    return [(group, members) for group, members in paired if members]
