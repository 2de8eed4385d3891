"""Run behaviour programs on a recording, and name what happens in each frame, with NumPy alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from progsmith.languages.poses.features.catalogue import Pair, measures_of, signals_of
from progsmith.languages.poses.features.signals import Series, Signals
from progsmith.languages.poses.programs.bouts import decide, smoothed
from progsmith.languages.sequences.runtime import Inputs, evaluate, sigmoid
from progsmith.languages.sequences.terms.measures import Channels

NAMED, FIRST, EITHER = "named", "first", "either"
"""A behaviour's `actor`: the tracks that its labels name, the first track, or any animal."""
AUTO = "auto"
"""Asks learning to choose between the last two."""

Model = dict[str, Any]
"""A feature `recipe`, an `fps`, the `behaviours`, and the label for none of them, `otherwise`."""
Behaviour = dict[str, Any]
"""Its `name`, its `spelling` in predictions, its `actor`, its `subjects` and their `positions`,
and the behaviours that it `excludes`. To run, it needs a `program`, a rule for its `bouts`, and
each feature's `low`, `high` and `mean`."""


class Lane(NamedTuple):
    """One behaviour of one subject, frame by frame."""

    subject: str
    """Empty for a lone animal, and for a behaviour of either animal."""
    behaviour: str
    probability: Series
    """NaN where the subject is missing."""
    in_view: Series
    """The frames that get a label, if only that of no behaviour."""
    on: Series = np.zeros(0, bool)
    """Empty until `with_bouts` decides it."""


class Subject:
    """An animal or a pair, with its behaviours. Each feature is computed at most once."""

    def __init__(self, name: str, signals: Signals, behaviours: list[Behaviour]) -> None:
        self.name, self.signals, self.behaviours = name, signals, behaviours
        measures = measures_of(signals)
        self._feature: Callable[[int], Series] = cache(lambda column: measures[column](signals))

    def chances(self, behaviour: Behaviour, program: dict[str, Any]) -> Series:
        channels = channels_in(self.signals, self._feature, behaviour)
        terms = [term.of(channels)[0] for term in program.get("terms", [])]
        inputs = Inputs(np.reshape(terms, (len(terms), len(self.signals.in_view))).T)
        return sigmoid(evaluate(program, inputs)[:, 0, 0])

    def lane(self, behaviour: Behaviour, chances: Series) -> Lane:
        known = np.where(answered_frames(behaviour, self.signals), chances, np.nan)
        return Lane(self.name, behaviour["name"], known, self.signals.in_view)


def channels_in(signals: Signals, feature: Callable[[int], Series], ranges: Any) -> Channels:
    read = cache(lambda column: bounded(feature(column), ranges, column)[None])
    return Channels(read, np.array([len(signals.in_view)]), signals.fps)


def bounded(values: Series, ranges: dict[str, Any], column: int) -> Series:
    """Keep a feature within its range in training. Where it is missing, it has its mean."""
    values = values.clip(ranges["low"][column], ranges["high"][column])
    values[np.isnan(values)] = ranges["mean"][column]
    return values


def subjects_of(behaviour: Behaviour, animals: Sequence[str]) -> list[int]:
    """Return the animals that a behaviour is about: by name, or else by position."""
    named = [at for at, name in enumerate(animals) if name.casefold() in behaviour["subjects"]]
    return named or [at for at in behaviour["positions"] if at < len(animals)] or [0]


def answered_frames(behaviour: Behaviour, signals: Signals) -> Series:
    """A behaviour of a named animal is never given to one that is out of sight."""
    return signals.seen & signals.in_view if behaviour["actor"] == NAMED else signals.in_view


def subjects_in(
    model: Model, animals: Sequence[Signals], names: Sequence[str]
) -> Iterator[Subject]:
    """The pair comes first."""
    if shared := [b for b in model["behaviours"] if b["actor"] == EITHER]:
        yield Subject("", Pair(animals), shared)
    single = [b for b in model["behaviours"] if b["actor"] != EITHER]
    for at, signals in enumerate(animals):
        if behaviours := [b for b in single if at in subjects_of(b, names)]:
            yield Subject(names[at] if len(names) > 1 else "", signals, behaviours)


def label(model: Model, animals: Sequence[Signals], names: Sequence[str]) -> list[Lane]:
    undecided = (
        [subject.lane(b, subject.chances(b, b["program"])) for b in subject.behaviours]
        for subject in subjects_in(model, animals, names)
    )
    return with_bouts(model, undecided, animals[0].fps)


def with_bouts(model: Model, subjects: Iterable[Sequence[Lane]], fps: float) -> list[Lane]:
    """Decide each subject's lanes. The pair's come first, so no order of tracks can sway them."""
    known = {behaviour["name"]: behaviour for behaviour in model["behaviours"]}
    decided: list[Lane] = []
    for lanes in subjects:
        rules = [known[lane.behaviour]["bouts"] for lane in lanes]
        excludes = [known[lane.behaviour]["excludes"] for lane in lanes]
        rivals = np.array([[lane.behaviour in names for lane in lanes] for names in excludes])
        raw = zip((lane.probability for lane in lanes), rules, strict=True)
        chances = np.stack([smoothed(values, rule["smoothing"], fps) for values, rule in raw])
        blocked = np.zeros(chances.shape, bool)
        for lane in (lane for lane in decided if known[lane.behaviour]["actor"] == EITHER):
            blocked[[lane.behaviour in names for names in excludes]] |= lane.on
        on = decide(chances, rules, rivals, blocked, fps, always=model["otherwise"] is None)
        decided += (lane._replace(probability=chances[n], on=on[n]) for n, lane in enumerate(lanes))
    return decided


def lane_names(lanes: Sequence[Lane]) -> list[str]:
    """Name the subject too, where there are several."""
    several = len({lane.subject for lane in lanes} - {""}) > 1
    return [
        f"{lane.subject}: {lane.behaviour}" if several and lane.subject else lane.behaviour
        for lane in lanes
    ]


def unanswered(model: Model, lanes: Sequence[Lane]) -> Series:
    if model["otherwise"] is None:  # There is no label for none.
        return np.asarray(np.isnan([lane.probability for lane in lanes]).all(axis=0))
    return np.asarray(~np.any([lane.in_view for lane in lanes], axis=0))


def frame_labels(model: Model, lanes: Sequence[Lane]) -> tuple[list[Any], Series]:
    """Return the different labels, and each frame's position among them. None is no answer."""
    unknown = unanswered(model, lanes)
    flags = np.stack([*(lane.on for lane in lanes), unknown])
    firsts = np.flatnonzero(np.append(True, (flags[:, 1:] != flags[:, :-1]).any(axis=0)))
    patterns, kinds = np.unique(flags[:, firsts].T, axis=0, return_inverse=True)
    spelt = {behaviour["name"]: behaviour["spelling"] for behaviour in model["behaviours"]}
    otherwise = "none" if model["otherwise"] is None else model["otherwise"]

    def text(pattern: Series) -> Any:
        names = [name for name, on in zip(lane_names(lanes), pattern, strict=False) if on]
        if not names:
            return None if pattern[-1] else otherwise
        return " + ".join(names) if names[1:] else spelt.get(names[0], names[0])

    lengths = np.diff(firsts, append=len(unknown))
    return [text(pattern) for pattern in patterns], np.repeat(kinds.reshape(-1), lengths)


def label_keypoints(
    model: Model, keypoints: Any, fps: float | None, parts: Any, animals: Any
) -> dict[str, Any]:
    """Check and rearrange a caller's array, and label it. An exported file calls this."""
    recipe, data = model["recipe"], np.array(keypoints, float)
    wanted, parts = recipe["parts"], list(parts or recipe["parts"])
    shape = f"frames x animals x {len(parts)} parts x 2 or 3"
    if recipe["sensor"]:
        data, shape = data[..., None], f"frames x {len(parts)} columns"
    data = data[:, None] if data.ndim == 3 else data
    widths = (1,) if recipe["sensor"] else (2, 3)
    if not data.size or data.shape[2:] not in [(len(parts), width) for width in widths]:
        raise ValueError(f"Expected {shape}, not {np.shape(keypoints)}.")
    if absent := [part for part in wanted if part not in parts]:
        raise ValueError(f"The model needs {absent}.")
    data[~np.isfinite(data)] = np.nan
    x, *rest = data[:, :, [parts.index(part) for part in wanted]].transpose(3, 1, 2, 0)
    points, confidence = x + 1j * rest[0] if rest else x, rest[1] if rest[1:] else None
    known = model["animals"] if len(model["animals"]) == len(points) else None
    names = list(animals or known or [f"animal_{at}" for at in range(len(points))])
    if len(names) != len(points):
        raise ValueError(f"{len(names)} names for {len(points)} animals.")
    lanes = label(model, signals_of(recipe, points, confidence, fps or model["fps"]), names)
    labels, kinds = frame_labels(model, lanes)
    chances = dict(zip(lane_names(lanes), (lane.probability for lane in lanes), strict=True))
    return {"labels": [labels[kind] for kind in kinds], "probabilities": chances}
