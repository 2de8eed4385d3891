"""The frames that a behaviour is learned from, and what is measured at each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.seeds import stream
from progsmith.languages.poses.pairs import Pair
from progsmith.languages.poses.recipe import signals_in
from progsmith.languages.poses.runtime import EITHER, measures_of, reach_of, subjects_of
from progsmith.languages.poses.signals import Series, Signals, over_window
from progsmith.languages.poses.study import Study, Target
from progsmith.languages.sequences.windows import Window

_PAIR = -1
"""In place of an animal's position."""

Measuring = Callable[[Signals, Integers], Series]
"""Gives a subject's values at some frames, which lie along the last axis."""


class Frames(NamedTuple):
    recordings: Integers
    animals: Integers
    frames: Integers
    positive: Flags
    weights: Floats
    """How many frames each stands for."""

    def among(self, chosen: Sequence[Flags]) -> Integers:
        """Return the rows that are of each recording's chosen frames."""
        starts = np.cumsum([0, *map(len, chosen)])
        return np.flatnonzero(np.concatenate(chosen)[starts[self.recordings] + self.frames])


def draw_frames(
    study: Study, target: Target, chosen: Sequence[Flags], most: int, favour_rare: bool
) -> Frames:
    """Draw evenly from the chosen frames, or keep as many as can be of a rare behaviour's."""
    parts = []
    for recording, truth in enumerate(study.truths):
        for at in subjects_of(target.about, truth.recording.tracks.animals):
            frames = np.flatnonzero(chosen[recording] & study.answered(target.about, recording, at))
            animal = _PAIR if target.about["actor"] == EITHER else at
            on = truth.of(at, target.name)[frames]
            parts.append(np.stack(np.broadcast_arrays(recording, animal, frames, on)))
    rows = np.concatenate(parts, axis=1)
    rng, weights = stream(0, "frames"), np.zeros(rows.shape[1])
    rare, common = sorted((np.flatnonzero(rows[3] == on) for on in (0, 1)), key=len)
    fair = -(-most * len(rare) // max(len(weights), 1))
    quota = min(len(rare), most // 2 if favour_rare else fair)
    for members, count in ((rare, quota), (common, min(len(common), most - quota))):
        weights[rng.choice(members, count, replace=False)] = len(members) / max(count, 1)
    recordings, animals, frames, on = rows[:, weights > 0]
    return Frames(recordings, animals, frames, on > 0, weights[weights > 0])


def measure_frames(study: Study, draws: Sequence[Frames], measuring: Measuring) -> list[Series]:
    """Return each draw's values. A subject is measured once, for all the draws."""
    found: dict[int, Series] = {}
    for recording, truth in enumerate(study.truths):
        animals = signals_in(study.recipe, truth.recording)
        for at, signals in [*enumerate(animals), (_PAIR, Pair(animals))]:
            rows = [np.flatnonzero((d.recordings == recording) & (d.animals == at)) for d in draws]
            wanted = [draw.frames[own] for draw, own in zip(draws, rows, strict=True)]
            if not len(frames := np.unique(np.concatenate([np.zeros(0, int), *wanted]))):
                continue
            values = measuring(signals, frames)
            for n in (n for n, own in enumerate(rows) if len(own)):
                if n not in found:
                    found[n] = np.empty((*values.shape[:-1], len(draws[n].frames)), values.dtype)
                found[n][..., rows[n]] = values.take(np.searchsorted(frames, wanted[n]), axis=-1)
    nothing = next(iter(found.values()), np.zeros(0))[..., :0]
    return [found.get(n, nothing) for n in range(len(draws))]


def summaries(windows: Sequence[Window]) -> Measuring:
    """Measure windows x features x frames. NaN is missing."""

    def measuring(signals: Signals, frames: Integers) -> Series:
        reaches = [(w.statistic, reach_of(w.milliseconds, signals.fps)) for w in windows]
        features = (measure(signals) for measure in measures_of(signals))
        found = [[over_window(own, *window)[frames] for window in reaches] for own in features]
        return np.array(found).swapaxes(0, 1)

    return measuring
