"""The features of an animal's keypoints, with NumPy alone. A point is the complex number x + iy."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from progsmith.languages.poses.signals import (
    FeatureGroups,
    Recipe,
    Series,
    Signals,
    bridge,
    longest_bridged,
    lost,
)
from progsmith.languages.poses.strays import MISSING, strays

Measure = Callable[["Animal"], Series]


def with_gaps_filled(points: Series, fps: float, max_gap: float) -> Series:
    """Fill the gaps in one animal's parts x frames, in place.

    A lost part moves with the rest of the body, while it closes in on where it is next seen. If
    the whole animal is lost for longer than `max_gap`, it stays missing.
    """
    seen = np.isfinite(points)
    if seen.all():
        return points
    drift = np.zeros(points.shape[1], points.dtype)
    steps, counted = np.diff(points), seen[:, 1:] & seen[:, :-1]
    drift[1:] = np.cumsum(steps.sum(axis=0, where=counted) / counted.sum(axis=0).clip(min=1))
    away = lost(seen.any(axis=0), fps, max_gap)
    for part in points:
        bridge(part, drift, away)
    return points


def body_parts(recipe: Recipe) -> list[int]:
    others = {*recipe["landmarks"], *recipe["heights"]}
    return [at for at, part in enumerate(recipe["parts"]) if part not in others]


def sound_points(recipe: Recipe, points: Series, confidence: Any) -> Series:
    """Return one animal's parts x frames in the recipe's unit, without the doubtful points."""
    own = points.copy()
    if confidence is not None:
        own[confidence < recipe["min_confidence"]] = MISSING
    if recipe["version"] > 1:
        body = body_parts(recipe)
        part, frame = np.nonzero(strays(own[body] if len(body) < len(own) else own))
        own[np.take(body, part), frame] = MISSING
    own *= 1 / (recipe["pixels_per_cm"] or 1)
    return own


def animals_of(recipe: Recipe, points: Series, confidence: Any, fps: float) -> list["Animal"]:
    """Take animals x parts x frames. An animal is bridged for longer while another is seen."""
    partner_gap, parts = longest_bridged(recipe, len(points)), recipe["parts"]
    bodies, sightings = [], []
    for at in range(len(points)):
        own = sound_points(recipe, points[at], None if confidence is None else confidence[at])
        sightings.append(np.isfinite(own)[body_parts(recipe)].any(axis=0))
        extras = {n: _median(own[parts.index(n)]) for n in recipe["landmarks"]}
        for name in recipe["heights"]:
            extras[name] = height = own[parts.index(name)].real.copy()
            bridge(height, np.zeros_like(height), lost(np.isfinite(height), fps, partner_gap))
        own[[parts.index(name) for name in (*extras, *recipe["seldom"])]] = np.nan
        bodies.append(Animal(recipe, with_gaps_filled(own, fps, partner_gap), fps, extras))

    def subject(at: int) -> Animal:
        seen = np.any(sightings, axis=0) if recipe["version"] > 1 else sightings[at]
        away, own = lost(seen, fps, recipe["max_gap"]), bodies[at]
        kept = own.points if recipe["version"] > 1 else np.where(away, np.nan, own.points)
        return Animal(recipe, kept, fps, own.extras, bodies[:at] + bodies[at + 1 :], ~away)

    return [*map(subject, range(len(bodies)))]


class Animal(Signals):
    def __init__(
        self,
        recipe: Recipe,
        points: Series,
        fps: float,
        extras: dict[str, Any],
        others: Sequence["Animal"] = (),
        in_view: Series | None = None,
    ) -> None:
        """`extras` has each landmark's place, and each height's values."""
        super().__init__(recipe, points, fps, in_view)
        self.extras, self.others = extras, others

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

    def other(self, measure: Measure) -> Series:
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


def _of_body(unit: str, oriented: bool) -> dict[str, dict[str, Measure]]:
    groups: dict[str, dict[str, Measure]] = {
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


def _of_part(name: str, unit: str) -> dict[str, Measure]:
    return {
        f"{name}_to_nose_{unit}": lambda a: abs(a.part(name) - a.nose),
        f"{name}_to_tail_{unit}": lambda a: abs(a.part(name) - a.tail),
        f"{name}_speed_{unit}_s": lambda a: abs(a.change(a.part(name))),
    }


def _of_part_without_ends(name: str, unit: str) -> dict[str, Measure]:
    return {
        f"{name}_to_centre_{unit}": lambda a: abs(a.part(name) - a.centre),
        f"{name}_speed_{unit}_s": lambda a: abs(a.change(a.part(name))),
    }


def _of_height(name: str, unit: str) -> dict[str, Measure]:
    return {
        f"{name}_{unit}": lambda a: a.extras[name],
        f"{name}_rise_{unit}_s": lambda a: a.change(a.extras[name]),
    }


def _of_landmark(name: str, unit: str, oriented: bool) -> dict[str, Measure]:
    measures: dict[str, Measure] = {
        f"distance_to_{name}_{unit}": lambda a: abs(a.centre - a.extras[name])
    }
    if oriented:
        measures[f"nose_to_{name}_{unit}"] = lambda a: abs(a.nose - a.extras[name])
    return measures


def _of_pair(unit: str, oriented: bool) -> dict[str, dict[str, Measure]]:
    def between(a: Animal) -> Series:
        return np.asarray(a.other(lambda o: o.centre) - a.centre)

    def approach(a: Animal) -> Series:
        closing = a.velocity - a.other(lambda o: o.velocity)
        return np.asarray((closing * _direction(between(a)).conj()).real)

    groups: dict[str, dict[str, Measure]] = {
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
) -> dict[str, Measure]:
    corners = np.array([complex(*corner) for corner in zone["corners"]]) / scale

    radius: float = zone["radius"] / scale

    def outside(point: Series) -> Series:
        return _distance_outside(point, corners) - radius

    measures: dict[str, Measure] = {f"distance_to_{name}_{unit}": lambda a: outside(a.centre)}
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


def _median(points: Series) -> complex:
    known = points[np.isfinite(points)]
    return complex(np.median(known.real), np.median(known.imag)) if len(known) else complex(np.nan)


def _direction(vector: Series) -> Series:
    return np.asarray(vector * (1 / np.maximum(np.abs(vector), 1e-12)))


def _angle(one: Series, other: Series) -> Series:
    return np.asarray(np.abs(np.angle(one * other.conj(), deg=True)))
