"""What is wrong with a recording's tracking, as a user should hear of it."""

from typing import NamedTuple

import numpy as np

from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.tracks import Tracks
from progsmith.data.tables.names import quoted
from progsmith.languages.poses.signals import Recipe, Series
from progsmith.languages.poses.strays import MISSING, body_size, strays

_BODIES_A_FRAME, _BODIES_A_SECOND = 2, 30
"""A body that moves more than both of these has jumped."""
_JUMPY = 0.005
"""The share of frames with a jump from which it is worth a warning."""
_GLANCE = 20_000
"""Frames that are enough to warn by, where speed matters."""


class Faults(NamedTuple):
    strays: int
    jumps: int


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


def faults_in(recording: Recording, recipe: Recipe, frames: int | None = None) -> list[Faults]:
    """Count each animal's impossible points and its jumps, perhaps in the first frames alone."""
    tracks = recording.tracks
    body = [
        at for at, p in enumerate(tracks.parts) if p not in (*recipe["landmarks"], *tracks.heights)
    ]
    if tracks.is_sensor or not body:
        return [Faults(0, 0) for _ in tracks.animals]
    points = tracks.points[:, body, :frames]
    if tracks.confidence is not None:
        points[tracks.confidence[:, body, :frames] < recipe["min_confidence"]] = MISSING
    return [_faults(own, recording.rate or _BODIES_A_SECOND) for own in points]


def fault_notes(recording: Recording, recipe: Recipe, whole: bool = False) -> list[str]:
    frames = len(recording) if whole else min(len(recording), _GLANCE)
    path, faults, notes = recording.tracks.path, faults_in(recording, recipe, frames), []
    if (count := sum(own.strays for own in faults)) and recipe.get("version") != 1:
        notes.append(
            f"{path}: {count:,} impossible points in {frames:,} frames count as missing. They are "
            "far from the rest of the body, or from the arena."
        )
    if (count := max(own.jumps for own in faults)) > max(_JUMPY * frames, 2):
        notes.append(
            f"{path}: the body jumps {count:,} times in {frames:,} frames. One track may hold "
            "several animals in turn. Track their identities, or correct them."
        )
    return notes


def _faults(points: Series, fps: float) -> Faults:
    stray = strays(points)
    points[stray] = MISSING
    # The least step of any part, since one part may jump alone.
    steps = np.fmin.reduce(np.abs(np.diff(points)))
    reach = body_size(points) * max(_BODIES_A_FRAME, _BODIES_A_SECOND / fps)
    return Faults(int(stray.sum()), int((steps > reach).sum()) if reach else 0)
