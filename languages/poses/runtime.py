"""Run behaviour programs on a recording, with NumPy alone."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from progsmith.languages.poses.bouts import decide, smoothed
from progsmith.languages.poses.features import catalogue, featuriser
from progsmith.languages.poses.pairs import Pair
from progsmith.languages.poses.signals import Series, Signals, over_window
from progsmith.languages.sequences.runtime import operate, sigmoid

NAMED, FIRST, EITHER = "named", "first", "either"
"""A behaviour's `actor`: the tracks that its labels name, the first track, or any animal."""

Features = Callable[[int], Series]
Summaries = Callable[[int, str, int], Series]
"""Gives a feature's statistic, over a window of so many milliseconds about each frame."""


class Lane(NamedTuple):
    """One behaviour of one subject, frame by frame."""

    subject: str
    """Empty for a lone animal, and for a behaviour of either animal."""
    behaviour: str
    probability: Series
    """NaN where the subject is missing."""
    on: Series
    in_view: Series
    """The frames that get a label, if only that of no behaviour."""


class Subject:
    """An animal or a pair, with its behaviours. Each feature is computed at most once."""

    def __init__(self, name: str, signals: Signals, behaviours: list[dict[str, Any]]) -> None:
        self.name, self.signals, self.behaviours = name, signals, behaviours
        measures = measures_of(signals)
        self._feature: Features = cache(lambda column: measures[column](signals))

    def chance(self, behaviour: dict[str, Any], program: dict[str, Any]) -> Series:
        feature, fps = self._feature, self.signals.fps

        def summary(column: int, statistic: str, milliseconds: int) -> Series:
            values = over_window(feature(column), statistic, reach_of(milliseconds, fps))
            return bounded(values, behaviour, column)

        def term(at: int) -> Series:
            statistic, milliseconds, column, limit = program["terms"][at]
            values = bounded(feature(column), behaviour, column)
            return term_values(values, statistic, reach_of(milliseconds, fps), limit)

        answered = answered_frames(behaviour, self.signals)
        return np.where(answered, sigmoid(logit(program, summary, term)), np.nan)

    def lane(self, behaviour: dict[str, Any], chances: Series) -> Lane:
        """Return a lane whose bouts are not yet decided."""
        is_whole = self.signals.recipe["version"] > 1
        in_view = self.signals.in_view if is_whole else ~np.isnan(chances)
        return Lane(self.name, behaviour["name"], chances, np.zeros(0, bool), in_view)


def measures_of(signals: Signals) -> list[Callable[[Signals], Series]]:
    groups = catalogue(signals.recipe, isinstance(signals, Pair)).values()
    return [measure for group in groups for measure in group.values()]


def reach_of(milliseconds: int, fps: float) -> int:
    """Return how many frames a window has on each side of its own."""
    return round(milliseconds / 2000 * fps)


def bounded(values: Series, behaviour: dict[str, Any], column: int) -> Series:
    """Keep a feature within its range in training. Where it is missing, it has its mean."""
    values = values.clip(behaviour["low"][column], behaviour["high"][column])
    values[np.isnan(values)] = behaviour["mean"][column]
    return values


def term_values(values: Series, statistic: str, reach: int, limit: float) -> Series:
    """A share is of the window's frames in which the feature is under the limit."""
    if statistic == "share":
        return over_window((values < limit).astype(float), "mean", reach)
    return over_window(values, statistic, reach)


def logit(
    node: dict[str, Any],
    summary: Summaries | None,
    term: Features | None = None,
    window: Sequence[Any] = ("mean", "over", 0),
) -> Any:
    if node["rule"] == "affine" and summary:
        parts = zip(node["columns"], node["weights"][0], strict=True)
        return sum((w * summary(at, window[0], window[2]) for at, w in parts), node["bias"][0])
    if node["rule"] == "sum" and term:
        rows = zip(node["columns"], node["weights"][0], node["thresholds"][0], strict=True)
        return sum((w * (term(at) - threshold) for at, w, threshold in rows), node["bias"][0])
    if node["rule"] == "window":
        return logit(node["arguments"][0], summary, term, node["window"])
    return operate(node["rule"], (logit(part, summary, term, window) for part in node["arguments"]))


def subjects_of(behaviour: dict[str, Any], animals: Sequence[str]) -> list[int]:
    """Return the animals that a behaviour is about: by name, or else by position."""
    named = [at for at, name in enumerate(animals) if name.casefold() in behaviour["subjects"]]
    return named or [at for at in behaviour["positions"] if at < len(animals)] or [0]


def answered_frames(behaviour: dict[str, Any], signals: Signals) -> Series:
    """A behaviour of a named animal is never given to one that is out of sight."""
    return signals.seen & signals.in_view if behaviour["actor"] == NAMED else signals.in_view


def subjects_in(
    model: dict[str, Any], points: Series, confidence: Any, fps: float, names: Sequence[str]
) -> Iterator[Subject]:
    """Take animals x parts x frames, in the order of the model's recipe. The pair comes first."""
    animals = featuriser(model["recipe"]).signals(model["recipe"], points, confidence, fps)
    if shared := [own for own in model["behaviours"] if own["actor"] == EITHER]:
        yield Subject("", Pair(animals), shared)
    single = [own for own in model["behaviours"] if own["actor"] != EITHER]
    for at, signals in enumerate(animals):
        if own := [behaviour for behaviour in single if at in subjects_of(behaviour, names)]:
            yield Subject(names[at] if len(names) > 1 else "", signals, own)


def label(
    model: dict[str, Any], points: Series, confidence: Any, fps: float, names: Sequence[str]
) -> list[Lane]:
    lanes: list[Lane] = []
    for subject in subjects_in(model, points, confidence, fps, names):
        own = [subject.lane(b, subject.chance(b, b["program"])) for b in subject.behaviours]
        lanes += with_bouts(model, own, lanes, fps)
    return lanes


def with_bouts(
    model: dict[str, Any], lanes: Sequence[Lane], earlier: Sequence[Lane], fps: float
) -> list[Lane]:
    """Decide one subject's lanes. The pair's are `earlier`, so no order of tracks can sway them."""
    known = {own["name"]: own for own in model["behaviours"]}
    behaviours = [known[lane.behaviour] for lane in lanes]
    rules = [own["bouts"] for own in behaviours]
    chances = np.stack(
        [
            smoothed(lane.probability, known[lane.behaviour]["bouts"]["smoothing"], fps)
            for lane in lanes
        ]
    )
    rivals = np.array([[b["name"] in own["excludes"] for b in behaviours] for own in behaviours])
    blocked = np.zeros(chances.shape, bool)
    for lane in (lane for lane in earlier if known[lane.behaviour]["actor"] == EITHER):
        blocked[[lane.behaviour in own["excludes"] for own in behaviours]] |= lane.on
    flags = decide(chances, rules, rivals, blocked, fps, always=model["otherwise"] is None)
    return [lane._replace(probability=chances[n], on=flags[n]) for n, lane in enumerate(lanes)]
