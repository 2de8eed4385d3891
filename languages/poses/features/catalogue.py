"""The named features of an animal, a sensor or a pair of animals, with NumPy alone."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any

import numpy as np

from progsmith.languages.poses.features.animals import animal_features, animals_of
from progsmith.languages.poses.features.cleaning import bridged_channels
from progsmith.languages.poses.features.signals import Recipe, Series, Signals

LESSER, GREATER = "lesser_", "greater_"
_MUTUAL = ("distance_to_other_", "approach_speed_", "nose_to_other_nose_", "heading_difference_")
"""Two animals have the same value of these."""
_MIRRORED = ("other_speed_", "other_nose_to_", "other_body_length_", "other_facing_")
"""These are only the other animal's features over again."""

_Feature = Callable[[Any], Series]


class Pair(Signals):
    """All the animals as one subject, for a behaviour that either may show.

    Each feature is the lesser or the greater of their values, so their order cannot matter.
    """

    def __init__(self, animals: Sequence[Signals]) -> None:
        first = animals[0]
        super().__init__(first.recipe, first.points, first.fps, first.in_view)
        self._animals = animals
        self._latest: tuple[_Feature | None, list[Series]] = None, []

    def extreme(self, measure: _Feature, pick: np.ufunc) -> Series:
        if self._latest[0] is not measure:  # The lesser and the greater are often read in turn.
            self._latest = measure, [measure(animal) for animal in self._animals]
        return np.asarray(pick.reduce(self._latest[1]))


def signals_of(recipe: Recipe, points: Series, confidence: Any, fps: float) -> Sequence[Signals]:
    """Clean subjects x parts x frames, which are in the recipe's order."""
    if not recipe["sensor"]:
        return animals_of(recipe, points, confidence, fps)
    values = bridged_channels(recipe, points, fps)
    in_view = np.asarray(np.isfinite(values).any(axis=(0, 1)))
    return [Signals(recipe, channels, fps, in_view) for channels in values]


def catalogue(recipe: Recipe, of_pair: bool = False) -> dict[str, dict[str, _Feature]]:
    """Return each group's features by name. None is computed until it is called."""
    channels = ((name, _of_channel(name)) for name in recipe["parts"])
    found: dict[str, dict[str, _Feature]] = {}
    taken: set[str] = set()
    for group, members in channels if recipe["sensor"] else animal_features(recipe):
        features = _extremes(members) if of_pair else members
        # A user's name for a part or a zone may be one of ours.
        if features := {_unused(name, taken): measure for name, measure in features.items()}:
            found[_unused(group, found)] = features
            taken |= set(features)
    return found


def measures_of(signals: Signals) -> list[_Feature]:
    """Return the features in the order in which programs number them."""
    groups = catalogue(signals.recipe, isinstance(signals, Pair)).values()
    return [measure for group in groups for measure in group.values()]


def _of_channel(name: str) -> dict[str, _Feature]:
    return {
        name: lambda s: s.part(name),
        f"{name}_change_per_s": lambda s: s.change(s.part(name)),
        f"{name}_jitter_per_s": lambda s: abs(np.diff(s.part(name), prepend=np.nan)) * s.fps,
    }


def _extremes(features: dict[str, _Feature]) -> dict[str, _Feature]:
    found: dict[str, _Feature] = {}
    for name, measure in features.items():
        least, most = (partial(Pair.extreme, measure=measure, pick=f) for f in (np.fmin, np.fmax))
        if name.startswith(_MUTUAL):
            found[name] = least
        elif not name.startswith(_MIRRORED):
            found |= {LESSER + name: least, GREATER + name: most}
    return found


def _unused(name: str, taken: Container[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
