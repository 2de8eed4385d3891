"""What is wrong with a recording's tracking, as a user should hear of it."""

from collections.abc import Iterator

import numpy as np

from progsmith.data.recordings.recording import Recording
from progsmith.languages.poses.features.cleaning import MISSING, body_size, strays
from progsmith.languages.poses.features.signals import Recipe

_BODIES_A_FRAME, _BODIES_A_SECOND = 2, 30
"""A body that moves more than both of these has jumped."""
_JUMPY = 0.005
"""The share of frames with a jump from which it is worth a warning."""
_GLANCE = 20_000
"""Frames that are enough to warn by, where speed matters."""


def faults_in(recording: Recording, recipe: Recipe, frames: int) -> tuple[list[int], list[int]]:
    """Count each animal's impossible points and its jumps, within the first `frames`."""
    tracks, others = recording.tracks, (*recipe["landmarks"], *recording.tracks.heights)
    body = [at for at, part in enumerate(tracks.parts) if part not in others]
    if tracks.is_sensor or not body:
        return [0] * len(tracks.animals), [0] * len(tracks.animals)
    points = tracks.points[:, body, :frames]
    if tracks.confidence is not None:
        points[tracks.confidence[:, body, :frames] < recipe["min_confidence"]] = MISSING
    bodies = max(_BODIES_A_FRAME, _BODIES_A_SECOND / (recording.rate or np.inf))
    impossible, jumps = [], []
    for animal in points:
        animal[stray := strays(animal)] = MISSING
        impossible.append(int(stray.sum()))
        # The least step of any part, since one part may jump alone.
        steps = np.fmin.reduce(np.abs(np.diff(animal)))
        jumps.append(int((steps > (bodies * body_size(animal) or np.inf)).sum()))
    return impossible, jumps


def fault_notes(recording: Recording, recipe: Recipe, frames: int = _GLANCE) -> Iterator[str]:
    path, frames = recording.tracks.path, min(len(recording), frames)
    impossible, jumps = faults_in(recording, recipe, frames)
    if sum(impossible):
        yield (
            f"{path}: {sum(impossible):,} impossible points in {frames:,} frames count as missing. "
            "They are far from the rest of the body, or from the arena."
        )
    if max(jumps) > max(_JUMPY * frames, 2):
        yield (
            f"{path}: the body jumps {max(jumps):,} times in {frames:,} frames. One track may hold "
            "several animals in turn. Track their identities, or correct them."
        )
