"""Sequences laid out for training. Windows have no parameters, so they are computed once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.runtime import summarise
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import FRAME, Window


class Batch(NamedTuple):
    """Examples lie along the last axis, so that one SIMD instruction serves several."""

    frames: NDArray[np.float32]
    """Frames x columns x examples. The first columns are the standardised features."""
    summaries: NDArray[np.float32]
    """Labelled positions x (windows x features) x examples."""
    lengths: NDArray[np.int64]
    labels: NDArray[np.int64]
    """Labelled positions x examples, and -1 for padding."""
    weights: NDArray[np.float32]
    """Each label's share of the batch's loss."""


def make_batches(
    data: Sequences,
    schema: SeriesSchema,
    windows: Sequence[Window],
    rows: Sequence[NDArray[np.int64]],
    class_weights: NDArray[np.float64],
) -> list[Batch]:
    """Make one batch for each array of `rows`. The first window must be the frame itself."""
    assert windows[0] == FRAME
    labels, features = schema.positions(data), len(schema.names)

    def batch(members: NDArray[np.int64]) -> Batch:
        part = data.take(members)
        frames = schema.standardised(part)[:, : part.lengths.max()]
        last = part.lengths[:, None] - 1
        at = np.minimum(np.arange(frames.shape[1]), last) if schema.per_frame else last
        summaries = np.empty((at.shape[1], len(windows) * features, len(part)), np.float32)
        for position, window in enumerate(windows):
            summary = summarise(frames, part.lengths, at, *window) * window.gain
            summaries[:, position * features : (position + 1) * features] = summary.transpose(
                1, 2, 0
            )
        own = np.ascontiguousarray(labels[members, : at.shape[1]].T)
        weights = np.where(own >= 0, class_weights[own], 0)
        return Batch(
            summaries if schema.per_frame else frames.transpose(1, 2, 0).astype(np.float32, "C"),
            summaries,
            part.lengths,
            own,
            (weights / max(weights.sum(), 1e-12)).astype(np.float32),
        )

    return [batch(members) for members in rows]
