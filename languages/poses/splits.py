"""Hold out whole recordings, or blocks of time, so that no frame has a neighbour on both sides."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.seeds import stream
from progsmith.languages.poses.signals import over_window, runs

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
        sides = _about(own, _spread(own, draw(_block_count(own), 1)))
        return _unfairness(counts + [_tally(own, side) for side in sides], share), held, sides

    _, held, sides = min((attempt() for _ in range(_TRIES)), key=lambda found: found[0])
    fairest = holding_out(recordings, held, "recordings" if cut is None else "blocks of time")
    if cut is not None and sides is not None:
        fairest.train[cut], fairest.valid[cut] = sides
    return fairest


def folds(recordings: Sequence[LabelledFrames], share: float, number: int = 0) -> list[Split]:
    """Hold out each share in turn, as fairly as `split` does, and lastly nothing.

    A fold is left out if it would train without the behaviour, and all are if none can score it.
    """
    showing = [at for at, own in enumerate(recordings) if (own.positive & own.usable).any()]
    cut = showing[0] if len(showing) == 1 else None
    whole = [at for at, own in enumerate(recordings) if at != cut and own.usable.any()]
    blocks = [] if cut is None else list(np.eye(_block_count(recordings[cut]), dtype=bool))
    tallies = np.array(
        [_tally(recordings[at], recordings[at].usable) for at in whole]
        + [_tally(recordings[cut or 0], _spread(recordings[cut or 0], own)) for own in blocks]
    ).reshape(-1, 3)
    count = min(max(round(1 / share), 2), _MOST_FOLDS, len(tallies))

    def unfairness(places: np.ndarray) -> float:
        held = (tallies[places == fold].sum(axis=0) for fold in range(count))
        return sum(
            _unfairness(np.array([tallies.sum(axis=0) - own, own]), 1 / count) for own in held
        )

    rng = stream(number, "folds")
    places = min(
        (rng.permutation(len(tallies)) % max(count, 1) for _ in range(_TRIES)), key=unfairness
    )
    method = f"{count} folds of {'recordings' if cut is None else 'time'}"
    splits = []
    for fold in range(count):
        held = [at for at, place in zip(whole, places, strict=False) if place == fold]
        splits.append(own := holding_out(recordings, held, method))
        if cut is not None:
            valid = _spread(recordings[cut], places[len(whole) :] == fold)
            own.train[cut], own.valid[cut] = _about(recordings[cut], valid)

    def totals(frames: Sequence[Flags]) -> np.ndarray:
        return np.asarray(np.sum([*map(_tally, recordings, frames)], axis=0))

    splits = [own for own in splits if totals(own.train).all()]
    is_scored = any(totals(own.valid)[1] for own in splits)
    return [*(splits if is_scored else ()), holding_out(recordings, (), method)]


def holding_out(recordings: Sequence[LabelledFrames], held: Collection[int], method: str) -> Split:
    """Hold out the whole of the recordings at these positions."""
    train = [own.usable & (at not in held) for at, own in enumerate(recordings)]
    valid = [own.usable & (at in held) for at, own in enumerate(recordings)]
    return Split(train, valid, method)


def _block_count(recording: LabelledFrames) -> int:
    fitting = recording.usable.sum() // (_MARGINS_IN_A_BLOCK * recording.margin)
    return int(np.clip(fitting, _FEWEST_BLOCKS, _BLOCKS))


def _spread(recording: LabelledFrames, blocks: Flags) -> Flags:
    """Return the frames of the marked blocks."""
    frames, marked = np.flatnonzero(recording.usable), np.zeros_like(recording.usable)
    marked[frames] = blocks[np.arange(len(frames)) * len(blocks) // len(frames)]
    return marked


def _about(recording: LabelledFrames, valid: Flags) -> tuple[Flags, Flags]:
    """Return the training frames, which keep a margin about the held-out ones, and those."""
    near = over_window(valid.astype(float), "max", recording.margin) > 0
    return recording.usable & ~near, valid


def _tally(recording: LabelledFrames, frames: Flags) -> tuple[int, int, int]:
    """Count the frames without the behaviour, those with it, and its bouts."""
    on = recording.positive & frames
    return int(frames.sum() - on.sum()), int(on.sum()), len(runs(on)[0])


def _unfairness(counts: np.ndarray, share: float) -> float:
    """Training without the behaviour is the worst, and then validation without it."""
    train, valid = counts
    off = np.abs(valid / np.maximum(train + valid, 1) - share).sum()
    return float(off + 100 * (train == 0).sum() + 10 * (valid == 0).sum())
