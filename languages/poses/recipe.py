"""Decide, from the training recordings and the settings, which features there are."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.data.recordings.tracks import Tracks
from progsmith.data.tables.names import find, key, listed, quoted, require
from progsmith.languages.poses.features import featuriser
from progsmith.languages.poses.signals import Recipe, Signals

MAX_CORNERS = 100
_FRONT = ("nose", "snout", "beak", "mouth", "head")
_BACK = ("tailbase", "tailroot", "baseoftail", "tailstart", "tti", "abdomen", "tail")


def recipe_for(tracks: Sequence[Tracks], settings: RecordingSettings, notes: list[str]) -> Recipe:
    first, poses = tracks[0], settings.poses
    for own in tracks:
        check_kind(own, first.is_sensor)
    kind = "column" if first.is_sensor else "body part"
    asked = [require(name, first.parts, kind, first.path) for name in listed(poses.parts)]
    parts = list(dict.fromkeys(asked or first.parts))
    for own in tracks:
        if absent := [part for part in parts if find(part, own.parts) is None]:
            raise InputError(
                f"{own.path}: lacks the {kind} {quoted(absent)}, which {first.path.name} has. "
                "Name those to use with --set poses.parts=A,B."
            )
    seen = [own.ever_seen(poses.min_confidence)[:, own.columns(parts)] for own in tracks]
    parts = [part for part, used in zip(parts, np.vstack(seen).sum(axis=0), strict=True) if used]
    if not parts:
        raise InputError(
            f"{first.path}: every point is missing, or is under poses.min_confidence "
            f"({poses.min_confidence:g})"
        )
    nose = require(poses.nose, parts, kind, "poses.nose") if poses.nose else _named(parts, _FRONT)
    rest = [part for part in parts if part != nose] or parts
    tail = require(poses.tail, parts, kind, "poses.tail") if poses.tail else _named(rest, _BACK)
    if not (nose and tail):
        nose = nose or next((part for part in parts if part != tail), parts[0])
        tail = tail or next((part for part in reversed(parts) if part != nose), nose)
        if nose != tail and not first.is_sensor:
            notes.append(
                f"'{nose}' is taken for the nose and '{tail}' for the tail. If they are not, "
                "set poses.nose and poses.tail."
            )
    if first.is_sensor and (settings.zones or poses.pixels_per_cm):
        raise InputError(f"{first.path}: has no keypoints, so it takes no zones and no scale")
    return {
        "sensor": first.is_sensor,
        "parts": parts,
        "nose": nose,
        "tail": tail,
        "social": not first.is_sensor and any(len(own.animals) > 1 for own in tracks),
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


def check_kind(tracks: Tracks, sensor: bool) -> None:
    if tracks.is_sensor != sensor:
        kinds = ["keypoints", "a sensor's columns"]
        raise InputError(f"{tracks.path}: holds {kinds[not sensor]}, not {kinds[sensor]}")


def arranged(recipe: Recipe, tracks: Tracks) -> tuple[Any, Any]:
    """Return the points and their confidence, with the parts in the recipe's order."""
    check_kind(tracks, recipe["sensor"])
    columns = tracks.columns(recipe["parts"])
    if columns == list(range(len(tracks.parts))):
        return tracks.points, tracks.confidence
    confidence = None if tracks.confidence is None else tracks.confidence[:, columns]
    return tracks.points[:, columns], confidence


def signals_in(recipe: Recipe, recording: Recording) -> Sequence[Signals]:
    return featuriser(recipe).signals(recipe, *arranged(recipe, recording.tracks), recording.fps)


def coverage_notes(tracks: Tracks, min_confidence: float) -> list[str]:
    """Name the animals and the parts that are never seen."""
    seen = tracks.ever_seen(min_confidence)
    notes = []
    for animal, own in zip(tracks.animals, seen, strict=True):
        whose = f" of '{animal}'" if len(seen) > 1 else ""
        empty = [part for part, used in zip(tracks.parts, own, strict=True) if not used]
        if not own.any():
            notes.append(f"{tracks.path}: every point{whose} is missing")
        elif empty:
            notes.append(
                f"{tracks.path}: {quoted(empty)}{whose}: empty in every frame, so left out"
            )
    return notes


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
