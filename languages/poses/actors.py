"""Where labels name no actor, choose between either animal and the first track."""

import math
from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from progsmith.languages.poses.screening import Stepwise
from progsmith.languages.poses.splits import Split
from progsmith.languages.poses.term_examples import Sample

_TERMS, _FRAMES = 3, 3000
_LEAST_GAIN = 0.1


def held_out_loss(sample: Sample, splits: Sequence[Split], decay: float) -> float:
    """Return the log loss of a small sum, in nats a frame."""
    frames, losses, weights = sample.frames, [], []
    for split in splits:
        train, valid = frames.among(split.train), frames.among(split.valid)
        train = train[:: math.ceil(len(train) / _FRAMES)]
        with threadpool_limits(1):
            own = sample.stored.take(train, axis=1), frames.positive[train], frames.weights[train]
            [fit] = Stepwise(*own, decay).sums([min(_TERMS, len(sample.stored))], swaps=False)
        logits = fit.logits(sample.stored)[valid]
        losses.append(np.logaddexp(0, np.where(frames.positive[valid], -logits, logits)))
        weights.append(frames.weights[valid])
    return float(np.average(np.concatenate(losses), weights=np.concatenate(weights)))


def prefers_first(first: float, either: float, bouts: int) -> bool:
    """The order of tracks is often chance, so the first must win by more than luck would give."""
    return first < either * (1 - max(_LEAST_GAIN, 1 / math.sqrt(bouts + 1)))
