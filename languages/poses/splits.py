"""Hold out whole recordings, or blocks of time, so that no frame has a neighbour on both sides."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.seeds import stream
from progsmith.languages.poses.runtime import over_window
from progsmith.languages.poses.signals import runs

_BLOCKS = 20
_FEWEST_BLOCKS = 5
_MARGINS_IN_A_BLOCK = 4
_TRIES = 50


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


def split(recordings: Sequence[LabelledFrames], share: float, number: int = 0) -> Split:
    """Of some random splits, return the one that gives each side its fairest share of bouts.

    Recordings are kept whole, unless the behaviour is in just one of them. That one is cut up.
    """
    showing = [at for at, own in enumerate(recordings) if (own.positive & own.usable).any()]
    cut = showing[0] if len(showing) == 1 else None
    whole = [at for at, own in enumerate(recordings) if at != cut and own.usable.any()]
    rng = stream(number, "split")
    tallies = np.array([_tally(own, own.usable) for own in recordings])

    def draw(count: int, least: int) -> Flags:
        return np.asarray(rng.permutation(count) < max(round(share * count), least))

    def attempt() -> tuple[float, set[int], tuple[Flags, Flags] | None]:
        held = set(np.array(whole, int)[draw(len(whole), cut is None)].tolist())
        counts = np.array([tallies[list(side)].sum(axis=0) for side in (set(whole) - held, held)])
        if cut is None:
            return _unfairness(counts, share), held, None
        own = recordings[cut]
        frames = np.flatnonzero(own.usable)
        blocks = int(
            np.clip(len(frames) // (_MARGINS_IN_A_BLOCK * own.margin), _FEWEST_BLOCKS, _BLOCKS)
        )
        valid = np.zeros_like(own.usable)
        valid[frames] = draw(blocks, 1)[np.arange(len(frames)) * blocks // len(frames)]
        sides = own.usable & (over_window(valid.astype(float), "max", own.margin) == 0), valid
        return _unfairness(counts + [_tally(own, side) for side in sides], share), held, sides

    _, held, sides = min((attempt() for _ in range(_TRIES)), key=lambda found: found[0])
    fairest = holding_out(recordings, held, "recordings" if cut is None else "blocks of time")
    if cut is not None and sides is not None:
        fairest.train[cut], fairest.valid[cut] = sides
    return fairest


def holding_out(recordings: Sequence[LabelledFrames], held: Collection[int], method: str) -> Split:
    """Hold out the whole of the recordings at these positions."""
    train = [own.usable & (at not in held) for at, own in enumerate(recordings)]
    valid = [own.usable & (at in held) for at, own in enumerate(recordings)]
    return Split(train, valid, method)


def _tally(recording: LabelledFrames, frames: Flags) -> tuple[int, int, int]:
    """Count the frames without the behaviour, those with it, and its bouts."""
    on = recording.positive & frames
    return int(frames.sum() - on.sum()), int(on.sum()), len(runs(on)[0])


def _unfairness(counts: np.ndarray, share: float) -> float:
    """Training without the behaviour is the worst, and then validation without it."""
    train, valid = counts
    off = np.abs(valid / np.maximum(train + valid, 1) - share).sum()
    return float(off + 100 * (train == 0).sum() + 10 * (valid == 0).sum())
