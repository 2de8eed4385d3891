"""Decide, from the training recordings and the settings, which features there are."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import RecordingSettings, TrackSettings
from progsmith.data.recordings.tracks.tracks import SLEAP_CSV, Tracks
from progsmith.data.tables.names import find, key, listed, quoted, require
from progsmith.languages.poses.features.catalogue import signals_of
from progsmith.languages.poses.features.signals import Recipe, Signals

MAX_CORNERS = 100
_FRONT = ("nose", "snout", "beak", "mouth", "head")
_BACK = ("tailbase", "tailroot", "baseoftail", "tailstart", "tti", "abdomen", "tail")
_STILL = 0.03
"""A landmark's range, at most, as a share of the widest."""
_MIN_COVERAGE = 0.5
"""A part that is seen less often than this, beside the best, is left out unless it is named."""


def recipe_for(found: Sequence[Tracks], settings: RecordingSettings, notes: list[str]) -> Recipe:
    first, poses = found[0], settings.poses
    asked = [require(name, first.parts, first.noun, first.path) for name in listed(poses.parts)]
    parts = list(dict.fromkeys(asked or first.parts))
    for tracks in found:
        _check_kind(tracks, first.is_sensor)
        if absent := [part for part in parts if find(part, tracks.parts) is None]:
            raise InputError(
                f"{tracks.path}: lacks the {first.noun} {quoted(absent)}, which {first.path.name} "
                "has. Name those to use with --set poses.parts=A,B."
            )
    coverage = _coverage(found, parts, poses.min_confidence)
    if not (parts := [part for part in parts if coverage[part]]):
        raise InputError(
            f"{first.path}: every point is missing, or is under poses.min_confidence "
            f"({poses.min_confidence:g})"
        )
    if first.is_sensor and (settings.zones or poses.pixels_per_cm):
        raise InputError(f"{first.path}: has no keypoints, so it takes no zones and no scale")
    heights = [part for part in parts if part in first.heights]
    body = [part for part in parts if part not in heights]
    chosen = {key(name) for name in (poses.nose, poses.tail, *asked)}
    optional = [] if first.is_sensor else [part for part in body if key(part) not in chosen]
    still = _still(found, body, poses.min_confidence) if optional else set()
    landmarks = [part for part in optional if part in still]
    body = [part for part in body if part not in landmarks]
    enough = _MIN_COVERAGE * max((coverage[part] for part in body), default=0)
    seldom = [part for part in optional if part in body and coverage[part] < enough]
    nose, tail = _ends([part for part in body if part not in seldom] or parts, first, poses, notes)
    if landmarks:
        notes.append(f"{quoted(landmarks)} never move, so they are landmarks and not body parts")
    if seldom:
        shares = ", ".join(f"'{part}' in {coverage[part]:.0%}" for part in seldom)
        notes.append(f"Left out, being tracked in few frames: {shares}. See poses.parts.")
    return {
        "sensor": first.is_sensor,
        "parts": parts,
        "seldom": seldom,
        "landmarks": landmarks,
        "heights": heights,
        "nose": nose,
        "tail": tail,
        "social": not first.is_sensor and any(len(tracks.animals) > 1 for tracks in found),
        **adjustable(settings),
    }


def adjustable(settings: RecordingSettings) -> dict[str, Any]:
    """Return the part of a recipe that may differ for new recordings."""
    return {
        "zones": {name: _zone(name, text) for name, text in settings.zones.items()},
        "pixels_per_cm": settings.poses.pixels_per_cm,
        "min_confidence": settings.poses.min_confidence,
        "max_gap": settings.poses.max_gap,
        "max_partner_gap": settings.poses.max_partner_gap,
    }


def signals_in(recipe: Recipe, recording: Recording) -> Sequence[Signals]:
    """Return each subject's cleaned tracks, with the parts that the recipe names."""
    tracks = recording.tracks
    _check_kind(tracks, recipe["sensor"])
    points, confidence, columns = tracks.points, tracks.confidence, tracks.columns(recipe["parts"])
    if columns != list(range(len(tracks.parts))):
        points = points[:, columns]
        confidence = None if confidence is None else confidence[:, columns]
    return signals_of(recipe, points, confidence, recording.fps)


def _check_kind(tracks: Tracks, sensor: bool) -> None:
    if tracks.is_sensor != sensor:
        kinds = ["keypoints", "a sensor's columns"]
        raise InputError(f"{tracks.path}: holds {kinds[not sensor]}, not {kinds[sensor]}")


def _coverage(found: Sequence[Tracks], parts: list[str], least: float) -> dict[str, float]:
    """Return the share of frames in which each part is seen, of the animals that ever are."""
    counts, frames = np.zeros(len(parts)), 0
    for tracks in found:
        seen = tracks.usable(least).sum(axis=2)[:, tracks.columns(parts)]
        counts, frames = counts + seen.sum(axis=0), frames + len(tracks) * seen.any(axis=1).sum()
    return dict(zip(parts, (counts / max(frames, 1)).tolist(), strict=True))


def _still(found: Sequence[Tracks], parts: list[str], least: float) -> set[str]:
    """Return the parts that stay put in every recording, while others roam."""
    ranges = np.zeros(len(parts))
    for tracks in found:
        for points, usable in zip(tracks.points, tracks.usable(least), strict=True):
            for at, column in enumerate(tracks.columns(parts)):
                if len(known := points[column, usable[column]][:: len(tracks) // 2000 + 1]):
                    low, high = np.quantile([known.real, known.imag], [0.03, 0.97], axis=1)
                    ranges[at] = max(ranges[at], np.hypot(*(high - low)))
    return {parts[at] for at in np.flatnonzero(ranges < _STILL * ranges.max())}


def _ends(
    parts: list[str], first: Tracks, poses: TrackSettings, notes: list[str]
) -> tuple[str | None, str | None]:
    """Return the nose and the tail: as the settings say, else by name, else by place."""
    kind = first.noun
    nose = require(poses.nose, parts, kind, "poses.nose") if poses.nose else _named(parts, _FRONT)
    rest = [part for part in parts if part != nose] or parts
    tail = require(poses.tail, parts, kind, "poses.tail") if poses.tail else _named(rest, _BACK)
    if nose and tail:
        return nose, tail
    if first.format == SLEAP_CSV and parts[1:] and parts == sorted(parts):
        notes.append(
            f"{first.path}: its parts are in alphabetical order, and their names do not say which "
            "way an animal faces. For features of that, set poses.nose and poses.tail, from "
            f"{quoted(parts)}."
        )
        return None, None
    nose = nose or next((part for part in parts if part != tail), parts[0])
    tail = tail or next((part for part in reversed(parts) if part != nose), nose)
    if nose != tail and not first.is_sensor:
        notes.append(
            f"'{nose}' is taken for the nose and '{tail}' for the tail. If they are not, "
            "set poses.nose and poses.tail."
        )
    return nose, tail


def _named(parts: Sequence[str], wanted: Sequence[str]) -> str | None:
    exact = (part for name in wanted for part in parts if key(part) == name)
    partial = (part for name in wanted for part in parts if name in key(part))
    return next(exact, None) or next(partial, None)


def _zone(name: str, text: str) -> dict[str, Any]:
    """Two numbers are a point, three a circle, four a rectangle, and more a polygon."""
    try:
        numbers = [float(word) for word in re.split(r"[\s,;()\[\]]+", text) if word]
    except ValueError:
        numbers = []
    radius = numbers.pop() if len(numbers) == 3 else 0.0
    if len(numbers) == 4:
        left, top, right, bottom = numbers
        numbers = [left, top, right, top, right, bottom, left, bottom]
    sound = radius >= 0 and np.isfinite([*numbers, radius]).all()
    if not sound or len(numbers) % 2 or not 1 <= len(numbers) // 2 <= MAX_CORNERS:
        raise InputError(
            f"Setting 'zones.{name}' must be x,y for an object, x,y,radius for a circle, two "
            f"corners of a rectangle, or up to {MAX_CORNERS} of a polygon, not '{text[:80]}'."
        )
    return {"corners": np.reshape(numbers, (-1, 2)).tolist(), "radius": radius}
