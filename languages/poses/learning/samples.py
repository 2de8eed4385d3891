"""The frames that a behaviour is learned from, and what is measured at each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.errors import InputError
from progsmith.common.seeds import stream
from progsmith.languages.poses.features.catalogue import Pair, catalogue, measures_of
from progsmith.languages.poses.features.recipe import signals_in
from progsmith.languages.poses.features.signals import Series, Signals
from progsmith.languages.poses.learning.pool import Pool, Stored
from progsmith.languages.poses.learning.study import Study, Target
from progsmith.languages.poses.programs.runtime import EITHER

_FRAMES, _FRAMES_FOR_RANGES = 10_000, 20_000
_MOST_VALUES, _FEWEST_FRAMES = 300_000_000, 1000
"""Many behaviours or features get fewer frames, to bound the memory of their terms."""
_MAX_WEIGHT = 3.0
_PAIR = -1
"""In place of an animal's position."""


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

    def balanced(self, rows: Integers) -> Floats:
        """Return some rows' weights for training, in which the rarer class counts for more."""
        totals = np.bincount(self.positive[rows], self.weights[rows])
        rarity = np.sqrt(totals.max() / totals.clip(min=1e-9)).clip(max=_MAX_WEIGHT)
        return np.asarray(self.weights[rows] * rarity[1 * self.positive[rows]])


class Sample(NamedTuple):
    """A behaviour's frames, with the whole pool measured at each."""

    frames: Frames
    pool: Pool
    stored: Stored


def samples_of(study: Study, targets: Sequence[Target]) -> dict[tuple[str, str], Sample]:
    """One behaviour may be among the targets twice, with different actors."""
    samples: dict[tuple[str, str], Sample] = {}
    behaviours = len({target.name for target in targets})
    for of_pair in (False, True):
        if alike := [target for target in targets if (target.about["actor"] == EITHER) == of_pair]:
            pool = _pool(study, alike, of_pair)
            most = min(max(_MOST_VALUES // (behaviours * len(pool.terms)), _FEWEST_FRAMES), _FRAMES)
            draws = [_draw(study, target, most, to_learn_from=True) for target in alike]
            found = zip(alike, draws, _measured(study, draws, pool.measured), strict=True)
            samples |= {target.key: Sample(draw, pool, values) for target, draw, values in found}
    return samples


def _pool(study: Study, targets: Sequence[Target], of_pair: bool) -> Pool:
    """One serves every behaviour, so its ranges are those of all their subjects."""

    def features(signals: Signals, frames: Integers) -> Series:
        return np.array([measure(signals)[frames] for measure in measures_of(signals)])

    different = {str(target.about["positions"]): target for target in targets}.values()
    draws = [_draw(study, target, _FRAMES_FOR_RANGES, to_learn_from=False) for target in different]
    sample = np.hstack(_measured(study, draws, features))
    pool = Pool(catalogue(study.recipe, of_pair), study.windows, sample)
    if not pool.terms:
        raise InputError(f"{study.truths[0].recording.tracks.path}: no feature ever changes")
    return pool


def _draw(study: Study, target: Target, most: int, to_learn_from: bool) -> Frames:
    """Draw evenly from the training frames. To learn from, draw from all, favouring rare ones."""
    train, valid, _ = target.splits[-1]
    parts = []
    for at, animal, on, answered in study.subjects(target.about):
        frames = np.flatnonzero((train[at] | valid[at] if to_learn_from else train[at]) & answered)
        subject = _PAIR if target.about["actor"] == EITHER else animal
        parts.append(np.stack(np.broadcast_arrays(at, subject, frames, on[frames])))
    rows = np.concatenate(parts, axis=1)
    rng, weights = stream(0, "frames"), np.zeros(rows.shape[1])
    rare, common = sorted((np.flatnonzero(rows[3] == on) for on in (0, 1)), key=len)
    fair = -(-most * len(rare) // max(len(weights), 1))
    quota = min(len(rare), most // 2 if to_learn_from else fair)
    for members, count in ((rare, quota), (common, min(len(common), most - quota))):
        weights[rng.choice(members, count, replace=False)] = len(members) / max(count, 1)
    recordings, animals, frames, on = rows[:, weights > 0]
    return Frames(recordings, animals, frames, on > 0, weights[weights > 0])


def _measured(
    study: Study, draws: Sequence[Frames], measure: Callable[[Signals, Integers], Series]
) -> list[Series]:
    """Return each draw's values x frames. A subject is measured once, for all the draws."""
    found: list[Series] = []
    for recording, truth in enumerate(study.truths):
        animals = signals_in(study.recipe, truth.recording)
        for at, signals in [*enumerate(animals), (_PAIR, Pair(animals))]:
            rows = [np.flatnonzero((d.recordings == recording) & (d.animals == at)) for d in draws]
            wanted = [draw.frames[rows[n]] for n, draw in enumerate(draws)]
            if not len(frames := np.unique(np.concatenate(wanted))):
                continue
            values = measure(signals, frames)
            found = found or [np.empty((len(values), len(d.frames)), values.dtype) for d in draws]
            for stored, places, chosen in zip(found, rows, wanted, strict=True):
                stored[:, places] = values.take(np.searchsorted(frames, chosen), axis=1)
    return found
