"""Run behaviour programs on a recording, with NumPy alone."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from progsmith.languages.poses.features import catalogue, featuriser
from progsmith.languages.poses.signals import Series, Signals, without_short_runs
from progsmith.languages.sequences.runtime import operate, sigmoid

Summaries = Callable[[int, str, int], Series]
"""Gives a feature's statistic, over a window of so many milliseconds about each frame."""


class Lane(NamedTuple):
    """One behaviour of one subject, frame by frame."""

    subject: str
    behaviour: str
    probability: Series
    """NaN where the subject is missing."""
    on: Series


def over_window(values: Series, statistic: str, reach: int) -> Series:
    """Sum up the known values within `reach` frames of each frame."""
    reach = min(reach, len(values))
    size = 2 * reach + 1
    if size == 1:
        return values
    padded = np.pad(values, reach, constant_values=np.nan)
    if statistic == "mean":
        known = np.isfinite(padded)
        sums, counts = (np.append(0, np.cumsum(v)) for v in (np.where(known, padded, 0), known))
        count = counts[size:] - counts[:-size]
        return np.asarray((sums[size:] - sums[:-size]) / np.where(count > 0, count, np.nan))
    # Each pass doubles the width that a value stands for.
    extreme, width = np.fmin if statistic == "min" else np.fmax, 1
    while width < size:
        step = min(width, size - width)
        padded, width = extreme(padded[:-step], padded[step:]), width + step
    return padded


def summaries_of(signals: Signals) -> Summaries:
    measures = [m for group in catalogue(signals.recipe).values() for m in group.values()]
    feature = cache(lambda column: measures[column](signals))

    def summary(column: int, statistic: str, milliseconds: int) -> Series:
        return over_window(feature(column), statistic, round(milliseconds / 2000 * signals.fps))

    return summary


def bounded(values: Series, behaviour: dict[str, Any], column: int) -> Series:
    """Keep a feature within its range in training. Where it is missing, it has its mean."""
    values = values.clip(behaviour["low"][column], behaviour["high"][column])
    values[np.isnan(values)] = behaviour["mean"][column]
    return values


def logit(
    node: dict[str, Any], read: Summaries, window: Sequence[Any] = ("mean", "over", 0)
) -> Any:
    if node["rule"] == "affine":
        terms = zip(node["columns"], node["weights"][0], strict=True)
        return sum((w * read(column, window[0], window[2]) for column, w in terms), node["bias"][0])
    if node["rule"] == "window":
        return logit(node["arguments"][0], read, node["window"])
    return operate(node["rule"], (logit(part, read, window) for part in node["arguments"]))


def subjects_of(behaviour: dict[str, Any], animals: Sequence[str]) -> list[int]:
    """Return the animals that a behaviour is about: by name, or else by position."""
    named = [at for at, name in enumerate(animals) if name.casefold() in behaviour["subjects"]]
    return named or [at for at in behaviour["positions"] if at < len(animals)] or [0]


def label(
    model: dict[str, Any], points: Series, confidence: Any, fps: float, names: Sequence[str]
) -> list[Lane]:
    """Label subjects x parts x frames, whose parts are in the order of the model's recipe."""
    lanes, recipe = [], model["recipe"]
    for at, signals in enumerate(featuriser(recipe).signals(recipe, points, confidence, fps)):
        own = [b for b in model["behaviours"] if at in subjects_of(b, names)]
        if own:
            chances = _chances(own, signals)
            flags = _decide(model, chances, fps)
            subject = names[at] if len(names) > 1 else ""
            lanes += [Lane(subject, b["name"], chances[n], flags[n]) for n, b in enumerate(own)]
    return lanes


def _chances(behaviours: list[dict[str, Any]], signals: Signals) -> Series:
    summary = summaries_of(signals)

    def chance(behaviour: dict[str, Any]) -> Series:
        def read(column: int, statistic: str, milliseconds: int) -> Series:
            return bounded(summary(column, statistic, milliseconds), behaviour, column)

        return np.where(signals.seen, sigmoid(logit(behaviour["program"], read)), np.nan)

    return np.stack([chance(behaviour) for behaviour in behaviours])


def _decide(model: dict[str, Any], chances: Series, fps: float) -> Series:
    bouts, known = model["bouts"], ~np.isnan(chances[0])
    always = model["otherwise"] is None
    on = chances >= (0 if always else bouts["threshold"])
    kinds = np.arange(len(on))[:, None]
    if model["exclusive"]:
        on &= kinds == np.nan_to_num(chances).argmax(axis=0)
    for flags in on:
        free = ~on.any(axis=0) if model["exclusive"] else True
        flags |= ~without_short_runs(~flags, bouts["min_pause"] * fps, True) & known & free
        flags &= without_short_runs(flags, bouts["min_length"] * fps)
    if always and len(held := np.flatnonzero(on.any(axis=0))):
        # Every frame must have a label, so a bout that was dropped goes to the one before it.
        before = held[(np.searchsorted(held, np.arange(len(known)), "right") - 1).clip(min=0)]
        on = on[:, before] & known
    return np.asarray(on)


def lane_names(lanes: Sequence[Lane]) -> list[str]:
    """Name the subject too, where there are several."""
    several = len({lane.subject for lane in lanes}) > 1
    return [f"{lane.subject}: {lane.behaviour}" if several else lane.behaviour for lane in lanes]


def untracked(lanes: Sequence[Lane]) -> Series:
    """Return the frames that have no answer."""
    return np.asarray(np.isnan([lane.probability for lane in lanes]).all(axis=0))


def frame_labels(model: dict[str, Any], lanes: Sequence[Lane]) -> tuple[list[Any], Series]:
    """Return the different labels, and each frame's position among them. None is no answer."""
    unknown = untracked(lanes)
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
    model: dict[str, Any],
    keypoints: Any,
    fps: float | None = None,
    parts: Sequence[str] | None = None,
    animals: Sequence[str] | None = None,
) -> dict[str, Any]:
    """Check and rearrange a caller's array, and label it."""
    recipe, data = model["recipe"], np.array(keypoints, float)
    wanted, parts = recipe["parts"], list(parts or recipe["parts"])
    shape = f"frames x animals x {len(parts)} parts x 2 or 3"
    if recipe["sensor"]:
        data, shape = data[..., None], f"frames x {len(parts)} columns"
    data = data[:, None] if data.ndim == 3 else data
    widths = (1,) if recipe["sensor"] else (2, 3)
    if (
        data.ndim != 4
        or not data.size
        or data.shape[2] != len(parts)
        or data.shape[3] not in widths
    ):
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
    lanes = label(model, points, confidence, fps or model["fps"], names)
    labels, kinds = frame_labels(model, lanes)
    return {
        "labels": [labels[kind] for kind in kinds],
        "probabilities": {
            n: lane.probability for n, lane in zip(lane_names(lanes), lanes, strict=True)
        },
    }
