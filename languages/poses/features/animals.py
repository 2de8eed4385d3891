"""The features of an animal's keypoints, with NumPy alone. A point is the complex number x + iy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from progsmith.languages.poses.features.cleaning import fill_gaps, sound_points
from progsmith.languages.poses.features.signals import FeatureGroups, Recipe, Series, Signals

Feature = Callable[["Animal"], Series]


def animals_of(recipe: Recipe, points: Series, confidence: Any, fps: float) -> list["Animal"]:
    """Take animals x parts x frames."""
    points, in_view = sound_points(recipe, points, confidence, fps)
    extras = fill_gaps(recipe, points, fps)
    alone = [Animal(recipe, points[at], fps, in_view, extras[at]) for at in range(len(points))]
    return [replace(animal, others=alone[:at] + alone[at + 1 :]) for at, animal in enumerate(alone)]


@dataclass(frozen=True, eq=False)
class Animal(Signals):
    extras: dict[str, Any]
    """Each landmark's place, and each height's values."""
    others: Sequence["Animal"] = ()

    @cached_property
    def centre(self) -> Series:
        tracked = np.isfinite(self.points).any(axis=1)
        points = self.points if tracked.all() or not tracked.any() else self.points[tracked]
        return np.asarray(points.mean(axis=0))

    @property
    def nose(self) -> Series:
        return self.part(self.recipe["nose"])

    @property
    def tail(self) -> Series:
        return self.part(self.recipe["tail"])

    @cached_property
    def heading(self) -> Series:
        """The direction from tail to nose, of length 1."""
        return _direction(self.nose - self.tail)

    @cached_property
    def velocity(self) -> Series:
        return self.change(self.centre)

    def facing(self, target: Any) -> Series:
        """Return the angle between the heading and the way to a target: 0 is straight at it."""
        return _angle(target - self.centre, self.heading)

    def other(self, measure: Feature) -> Series:
        """Measure the animal that is nearest to this one in each frame."""
        if not self.others:
            return measure(self) * np.nan
        if len(self.others) == 1:
            return measure(self.others[0])
        values = np.stack([measure(animal) for animal in self.others])
        return np.asarray(values[self._nearest, np.arange(values.shape[1])])

    def reach(self, point: Series) -> Series:
        """Return the distance from a point to the nearest part of this animal."""
        return np.asarray(np.fmin.reduce([np.abs(part - point) for part in self.points]))

    @cached_property
    def _nearest(self) -> Series:
        gaps = np.abs([animal.centre - self.centre for animal in self.others])
        return np.asarray(np.nan_to_num(gaps, nan=np.inf).argmin(axis=0))


def animal_features(recipe: Recipe) -> FeatureGroups:
    unit, scale = "cm" if recipe["pixels_per_cm"] else "px", recipe["pixels_per_cm"] or 1
    oriented, ends = recipe["nose"] != recipe["tail"], (recipe["nose"], recipe["tail"])
    unused = {*ends, *recipe["seldom"], *recipe["landmarks"], *recipe["heights"]}
    of_part = _of_part if recipe["nose"] else _of_part_without_ends
    return [
        *_of_body(unit, oriented).items(),
        *((name, of_part(name, unit)) for name in recipe["parts"] if name not in unused),
        *((name, _of_height(name, unit)) for name in recipe["heights"]),
        *((name, _of_landmark(name, unit, oriented)) for name in recipe["landmarks"]),
        *(_of_pair(unit, oriented).items() if recipe["social"] else ()),
        *((n, _of_zone(n, zone, scale, unit, oriented)) for n, zone in recipe["zones"].items()),
    ]


def _of_body(unit: str, oriented: bool) -> dict[str, dict[str, Feature]]:
    groups: dict[str, dict[str, Feature]] = {
        "speed": {f"speed_{unit}_s": lambda a: abs(a.velocity)},
        "acceleration": {
            f"acceleration_{unit}_s2": lambda a: abs(a.change(a.velocity)),
            f"speeding_up_{unit}_s2": lambda a: a.change(abs(a.velocity)),
        },
    }
    if not oriented:
        return groups
    groups["speed"] |= {
        f"nose_speed_{unit}_s": lambda a: abs(a.change(a.nose)),
        f"tail_speed_{unit}_s": lambda a: abs(a.change(a.tail)),
    }
    return groups | {
        "heading": {
            "turning_deg_s": lambda a: np.degrees(abs(a.change(a.heading))),
            f"forward_speed_{unit}_s": lambda a: (a.velocity * a.heading.conj()).real,
            f"sideways_speed_{unit}_s": lambda a: abs((a.velocity * a.heading.conj()).imag),
        },
        "body": {
            f"body_length_{unit}": lambda a: abs(a.nose - a.tail),
            "body_bend_deg": lambda a: _angle(a.nose - a.centre, a.centre - a.tail),
        },
    }


def _of_part(name: str, unit: str) -> dict[str, Feature]:
    return {
        f"{name}_to_nose_{unit}": lambda a: abs(a.part(name) - a.nose),
        f"{name}_to_tail_{unit}": lambda a: abs(a.part(name) - a.tail),
        f"{name}_speed_{unit}_s": lambda a: abs(a.change(a.part(name))),
    }


def _of_part_without_ends(name: str, unit: str) -> dict[str, Feature]:
    return {
        f"{name}_to_centre_{unit}": lambda a: abs(a.part(name) - a.centre),
        f"{name}_speed_{unit}_s": lambda a: abs(a.change(a.part(name))),
    }


def _of_height(name: str, unit: str) -> dict[str, Feature]:
    return {
        f"{name}_{unit}": lambda a: a.extras[name],
        f"{name}_rise_{unit}_s": lambda a: a.change(a.extras[name]),
    }


def _of_landmark(name: str, unit: str, oriented: bool) -> dict[str, Feature]:
    measures: dict[str, Feature] = {
        f"distance_to_{name}_{unit}": lambda a: abs(a.centre - a.extras[name])
    }
    if oriented:
        measures[f"nose_to_{name}_{unit}"] = lambda a: abs(a.nose - a.extras[name])
    return measures


def _of_pair(unit: str, oriented: bool) -> dict[str, dict[str, Feature]]:
    def between(a: Animal) -> Series:
        return np.asarray(a.other(lambda o: o.centre) - a.centre)

    def approach(a: Animal) -> Series:
        closing = a.velocity - a.other(lambda o: o.velocity)
        return np.asarray((closing * _direction(between(a)).conj()).real)

    groups: dict[str, dict[str, Feature]] = {
        "distance": {f"distance_to_other_{unit}": lambda a: abs(between(a))},
        "approach": {
            f"approach_speed_{unit}_s": approach,
            f"other_speed_{unit}_s": lambda a: a.other(lambda o: abs(o.velocity)),
        },
    }
    if not oriented:
        return groups
    return groups | {
        "contact": {
            f"nose_to_other_nose_{unit}": lambda a: a.other(lambda o: abs(a.nose - o.nose)),
            f"nose_to_other_body_{unit}": lambda a: a.other(lambda o: o.reach(a.nose)),
            f"nose_to_other_tail_{unit}": lambda a: a.other(lambda o: abs(a.nose - o.tail)),
        },
        "other_body": {
            f"other_nose_to_body_{unit}": lambda a: a.reach(a.other(lambda o: o.nose)),
            f"other_nose_to_tail_{unit}": lambda a: a.other(lambda o: abs(o.nose - a.tail)),
            f"other_body_length_{unit}": lambda a: a.other(lambda o: abs(o.nose - o.tail)),
        },
        "facing": {
            "facing_other_deg": lambda a: a.facing(a.other(lambda o: o.centre)),
            "other_facing_deg": lambda a: a.other(lambda o: o.facing(a.centre)),
            "heading_difference_deg": lambda a: _angle(a.heading, a.other(lambda o: o.heading)),
        },
    }


def _of_zone(
    name: str, zone: dict[str, Any], scale: float, unit: str, oriented: bool
) -> dict[str, Feature]:
    corners = np.array([complex(*corner) for corner in zone["corners"]]) / scale
    radius: float = zone["radius"] / scale

    def outside(point: Series) -> Series:
        return _distance_outside(point, corners) - radius

    measures: dict[str, Feature] = {f"distance_to_{name}_{unit}": lambda a: outside(a.centre)}
    if zone["radius"] or len(corners) > 1:
        measures[f"in_{name}"] = lambda a: np.heaviside(-outside(a.centre), 1)
    if oriented:
        measures[f"nose_to_{name}_{unit}"] = lambda a: outside(a.nose)
        measures[f"facing_{name}_deg"] = lambda a: a.facing(corners.mean())
    return measures


def _distance_outside(point: Series, corners: Series) -> Series:
    """Return the distance to a polygon's edge, which is negative inside it."""
    distance, winding = np.abs(point - corners[0]), np.zeros(len(point))
    for start, end in zip(corners, np.roll(corners, -1), strict=True):
        if start != end:
            along = ((point - start) * (1 / (end - start))).real.clip(0, 1)
            distance = np.minimum(distance, np.abs(point - start - along * (end - start)))
            winding += np.angle((end - point) * (start - point).conj())
    return np.asarray(np.where(np.abs(winding) > np.pi, -distance, distance))


def _direction(vector: Series) -> Series:
    return np.asarray(vector * (1 / np.maximum(np.abs(vector), 1e-12)))


def _angle(one: Series, other: Series) -> Series:
    return np.asarray(np.abs(np.angle(one * other.conj(), deg=True)))
