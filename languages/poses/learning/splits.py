"""Hold out whole recordings, or blocks of time, so that no frame has a neighbour on both sides."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Integers
from progsmith.common.seeds import stream
from progsmith.languages.poses.features.signals import runs
from progsmith.languages.sequences.runtime import around, over

_BLOCKS = 20
_FEWEST_BLOCKS = 5
_MARGINS_IN_A_BLOCK = 4
_TRIES = 50
_MOST_FOLDS = 10


class LabelledFrames(NamedTuple):
    """Which frames of one recording can be used, and which show one behaviour."""

    usable: Flags
    positive: Flags
    margin: int
    """Frames this close to one another share some of their inputs."""


class Split(NamedTuple):
    """The frames of each recording that are for training, and those that are held out."""

    train: list[Flags]
    valid: list[Flags]
    method: str


def folds(recordings: Sequence[LabelledFrames], share: float) -> list[Split]:
    """Hold out each share in turn, and lastly nothing. The bouts are shared as fairly as can be.

    Recordings are kept whole, unless the behaviour is in just one of them. That one is cut up.
    A fold is left out if it would train without the behaviour, and all are if none can score it.
    """
    showing = [at for at, frames in enumerate(recordings) if _tally(frames, frames.usable)[1]]
    cut = showing[0] if len(showing) == 1 else None
    whole = [at for at, frames in enumerate(recordings) if at != cut and frames.usable.any()]
    parts = [(at, recordings[at].usable) for at in whole]
    parts += [] if cut is None else [(cut, block) for block in _blocks(recordings[cut])]
    tallies = np.array([_tally(recordings[at], frames) for at, frames in parts]).reshape(-1, 3)
    count = min(max(round(1 / share), 2), _MOST_FOLDS, len(parts))
    rng = stream(0, "folds")
    draws = (rng.permutation(len(parts)) % max(count, 1) for _ in range(_TRIES))
    places = min(draws, key=lambda places: _unfairness(tallies, places, count))
    method, splits = f"{count} folds of {'recordings' if cut is None else 'time'}", []
    for fold in range(count):
        train, valid, _ = split = holding_out(recordings, (), method)
        for at, frames in compress(parts, places == fold):
            valid[at] |= frames
            train[at] &= ~valid[at]
        if cut is not None:  # Training keeps a margin about the blocks that are held out.
            train[cut] &= (
                over(valid[cut], *around(len(valid[cut]), recordings[cut].margin), "mean")[0] == 0
            )
        if np.sum([*map(_tally, recordings, train)], axis=0).all():
            splits.append(split)
    held = (map(_tally, recordings, split.valid) for split in splits)
    is_scored = any(positive for fold in held for _, positive, _ in fold)
    return [*(splits if is_scored else ()), holding_out(recordings, (), method)]


def holding_out(recordings: Sequence[LabelledFrames], held: Collection[int], method: str) -> Split:
    """Hold out the whole of the recordings at these positions."""
    train = [frames.usable & (at not in held) for at, frames in enumerate(recordings)]
    valid = [frames.usable & (at in held) for at, frames in enumerate(recordings)]
    return Split(train, valid, method)


def _blocks(recording: LabelledFrames) -> list[Flags]:
    """Cut the usable frames into blocks of one length."""
    frames = np.flatnonzero(recording.usable)
    fitting = len(frames) // (_MARGINS_IN_A_BLOCK * recording.margin)
    count, block = min(max(fitting, _FEWEST_BLOCKS), _BLOCKS), np.full(len(recording.usable), -1)
    block[frames] = np.arange(len(frames)) * count // len(frames)
    return [block == at for at in range(count)]


def _tally(recording: LabelledFrames, frames: Flags) -> tuple[int, int, int]:
    """Count the frames without the behaviour, those with it, and its bouts."""
    on = recording.positive & frames
    return int(frames.sum() - on.sum()), int(on.sum()), len(runs(on)[0])


def _unfairness(tallies: Integers, places: Integers, count: int) -> float:
    """Training without the behaviour is the worst, and then validation without it."""
    total, unfairness = tallies.sum(axis=0), 0.0
    for held in (tallies[places == fold].sum(axis=0) for fold in range(count)):
        off = np.abs(held / np.maximum(total, 1) - 1 / count).sum()
        unfairness += off + 100 * (held == total).sum() + 10 * (held == 0).sum()
    return unfairness
