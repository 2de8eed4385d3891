"""Turn a recording into named features, with NumPy alone. Each kind of track has a featuriser."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from progsmith.languages.poses.animals import animal_features, animals_of
from progsmith.languages.poses.pairs import pair_features
from progsmith.languages.poses.sensors import sensor_features, sensors_of
from progsmith.languages.poses.signals import FeatureGroups, Recipe, Series, Signals


class Featuriser(NamedTuple):
    signals: Callable[[Recipe, Series, Any, float], Sequence[Signals]]
    """Cleans subjects x parts x frames, given their confidence and the frame rate."""
    features: Callable[[Recipe], FeatureGroups]


def featuriser(recipe: Recipe) -> Featuriser:
    if recipe["sensor"]:
        return Featuriser(sensors_of, sensor_features)
    return Featuriser(animals_of, animal_features)


def catalogue(
    recipe: Recipe, of_pair: bool = False
) -> dict[str, dict[str, Callable[[Signals], Series]]]:
    """Return each group's features by name. None is computed until it is called."""
    groups = featuriser(recipe).features(recipe)
    # A user's name for a part or a zone may be one of ours.
    found: dict[str, dict[str, Callable[[Signals], Series]]] = {}
    taken: set[str] = set()
    for group, members in pair_features(groups) if of_pair else groups:
        own = found[_unused(group, found)] = {_unused(n, taken): m for n, m in members.items()}
        taken |= set(own)
    return found


def _unused(name: str, taken: Any) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
