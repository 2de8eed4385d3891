"""The frames that a behaviour is learned from, each with every window of every feature."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.seeds import stream
from progsmith.languages.poses.features import catalogue
from progsmith.languages.poses.recipe import signals_in
from progsmith.languages.poses.runtime import subjects_of, summaries_of
from progsmith.languages.poses.study import Study, Target
from progsmith.languages.sequences.windows import Window


class FrameSample(NamedTuple):
    values: NDArray[np.float64]
    """Windows x features x frames. NaN is missing."""
    positive: Flags
    weights: Floats
    """How many frames each stands for."""


class _Draw(NamedTuple):
    recordings: Integers
    animals: Integers
    frames: Integers
    sample: FrameSample


def draw_samples(
    study: Study, targets: Sequence[Target], windows: Sequence[Window], most: int
) -> list[tuple[FrameSample, FrameSample]]:
    """Return each target's training and held-out frames, up to `most` of each.

    Training keeps as many as it can of a rare behaviour's frames. Held-out frames are drawn evenly.
    """
    features = sum(map(len, catalogue(study.recipe).values()))
    shape = len(windows), features
    draws = [
        _draw(study, target, frames, shape, most, favour_rare=frames is target.split.train)
        for target in targets
        for frames in (target.split.train, target.split.valid)
    ]
    for recording, truth in enumerate(study.truths):
        for at, signals in enumerate(signals_in(study.recipe, truth.recording)):
            rows = [np.flatnonzero((d.recordings == recording) & (d.animals == at)) for d in draws]
            summary = summaries_of(signals)
            for place in np.ndindex(shape if any(map(len, rows)) else (0, 0)):
                window = windows[place[0]]
                values = summary(place[1], window.statistic, window.milliseconds)
                for draw, own in zip(draws, rows, strict=True):
                    draw.sample.values[place][own] = values[draw.frames[own]]
    return [(a.sample, b.sample) for a, b in zip(draws[::2], draws[1::2], strict=True)]


def _draw(
    study: Study,
    target: Target,
    chosen: Sequence[Flags],
    shape: tuple[int, int],
    most: int,
    favour_rare: bool,
) -> _Draw:
    parts = []
    for recording, truth in enumerate(study.truths):
        for at in subjects_of(target.about, truth.recording.tracks.animals):
            frames = np.flatnonzero(chosen[recording] & study.seen[recording][at])
            on = truth.of(at, target.name)[frames]
            parts.append(np.stack(np.broadcast_arrays(recording, at, frames, on)))
    rows = np.concatenate(parts, axis=1)
    rng, weights = stream(0, "frames"), np.zeros(rows.shape[1])
    rare, common = sorted((np.flatnonzero(rows[3] == on) for on in (0, 1)), key=len)
    fair = -(-most * len(rare) // max(len(weights), 1))
    quota = min(len(rare), most // 2 if favour_rare else fair)
    for members, count in ((rare, quota), (common, min(len(common), most - quota))):
        weights[rng.choice(members, count, replace=False)] = len(members) / max(count, 1)
    recordings, animals, frames, on = rows[:, weights > 0]
    sample = FrameSample(np.empty((*shape, len(frames))), on > 0, weights[weights > 0])
    return _Draw(recordings, animals, frames, sample)
