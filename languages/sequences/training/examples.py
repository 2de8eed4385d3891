"""Labelled series of any kind, split for training and validation, and laid out in batches."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.common.seeds import stream
from progsmith.data.sequences.arrays import Sequences
from progsmith.languages.sequences.expression import Expression, Notation
from progsmith.languages.sequences.runtime import Inputs, evaluate, labelled_frames, summarise
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import Offer
from progsmith.languages.sequences.windows import Window

_RANKING_BATCH = 256


class Batch(NamedTuple):
    """Examples lie along the last axis, so that one SIMD instruction serves several."""

    frames: NDArray[np.float32]
    """Frames x columns x examples. The first columns are the standardised features."""
    summaries: NDArray[np.float32]
    """Labelled positions x (windows x features, and then any offered terms) x examples."""
    lengths: NDArray[np.int64]
    labels: NDArray[np.float32]
    """Labelled positions x examples."""
    weights: NDArray[np.float32]
    """Each label's share of the batch's loss, and 0 for padding."""
    is_numeric: bool


@dataclass(frozen=True, eq=False)
class Split:
    """The batches are made on first use, so that they are not sent to a worker but made there."""

    schema: SeriesSchema
    windows: Sequence[Window]
    """The first is the frame itself. With none, programs read only terms."""
    data: Sequences
    truths: Floats
    """As `SeriesSchema.truths` gives them."""
    train: Integers
    valid: Integers
    weights: Floats
    """Of the training labels: rows x positions."""
    batch_count: int
    seed: int
    offer: Offer | Callable[[], Offer] | None = None
    """A function leaves screening to the worker too."""
    thresholds: bool = False

    @cached_property
    def notation(self) -> Notation:
        offer = self.offer() if callable(self.offer) else self.offer
        return Notation(self.schema, self.thresholds, offer)

    @cached_property
    def truth(self) -> NDArray[Any]:
        """The held-out labels, end to end."""
        truths = self.truths[self.valid]
        return truths[np.isfinite(truths)].astype(float if self.schema.target else np.int64)

    @cached_property
    def train_batches(self) -> list[Batch]:
        order = stream(self.seed, "batches").permutation(len(self.train))
        shares = self.weights * self.batch_count / self.weights.sum()
        parts = np.array_split(order, self.batch_count)
        return [self._batch(self.train[part], shares[part]) for part in parts]

    @cached_property
    def ranking_batches(self) -> list[Batch]:
        parts = np.array_split(self.valid, math.ceil(len(self.valid) / _RANKING_BATCH))
        return [self._batch(rows, np.isfinite(self.truths[rows])) for rows in parts]

    def outputs(self, program: Expression) -> Floats:
        """Return a row for each held-out label."""
        return evaluate(program, self._held_out)[np.isfinite(self.truths[self.valid])]

    @cached_property
    def _held_out(self) -> Inputs:
        data, offer = self.data.take(self.valid), self.notation.offer
        terms = offer.values[self.valid] if offer else np.zeros(0)
        if not self.windows:
            return Inputs(terms)
        at = labelled_frames(data.lengths, data.frames.shape[1], self.schema.per_frame)
        return Inputs(terms, self.schema.clipped(data), data.lengths, at)

    def _batch(self, rows: Integers, weights: NDArray[Any]) -> Batch:
        schema, lengths, offer = self.schema, self.data.lengths[rows], self.notation.offer
        at = labelled_frames(lengths, lengths.max(), schema.per_frame)
        frames: NDArray[Any] = np.zeros((len(rows), 1, 0))
        if self.windows:
            frames = schema.standardised(self.data.take(rows))[:, : lengths.max()]
        parts = [summarise(frames, lengths, at, *window) * window.gain for window in self.windows]
        parts += [offer.columns(rows)[:, None]] if offer else []
        summaries = np.concatenate(parts, axis=2).transpose(1, 2, 0).astype(np.float32, "C")
        labels, weights = (
            np.nan_to_num(values[:, : at.shape[1]].T).astype(np.float32, "C")
            for values in (self.truths[rows], weights)
        )
        frames = (
            summaries if schema.per_frame else frames.transpose(1, 2, 0).astype(np.float32, "C")
        )
        return Batch(frames, summaries, lengths, labels, weights, bool(schema.target))
