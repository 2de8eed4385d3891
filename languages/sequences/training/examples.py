"""Arrays of sequences, as examples to learn from."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.errors import InputError
from progsmith.common.seeds import stream
from progsmith.data.sequences.arrays import Sequences
from progsmith.languages.sequences import runtime, scoring
from progsmith.languages.sequences.expression import Expression, Notation
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.training.batches import Batch
from progsmith.languages.sequences.windows import FRAME, Window

_VALID_BATCH = 256
_BALANCE = 0.25
"""Unless the user gives weights, a class weighs its rarity to this power."""


class SequenceExamples:
    """The batches stay the same throughout a run."""

    def __init__(
        self,
        notation: Notation,
        windows: Sequence[Window],
        train: Sequences,
        valid: Sequences,
        class_weights: Floats,
        batch_count: int,
        seed: int,
    ) -> None:
        self.notation, schema = notation, notation.schema
        self.schema, self.train, self.valid = schema, train, schema.aligned(valid)
        self.windows: Sequence[Window] = list(dict.fromkeys([FRAME, *windows]))
        self.batch_count, self._weights = min(batch_count, len(train)), class_weights
        self.truth = schema.positions(self.valid)[schema.labelled(self.valid)]
        self._order = stream(seed, "batches").permutation(len(train))

    @cached_property
    def train_batches(self) -> list[Batch]:
        parts = np.array_split(self._order, self.batch_count)
        return [self._batch(self.train.take(rows)) for rows in parts]

    @cached_property
    def ranking_batches(self) -> list[Batch]:
        size = len(self.valid)
        parts = np.array_split(np.arange(size), math.ceil(size / _VALID_BATCH))
        return [self._batch(self.valid.take(rows)) for rows in parts]

    def logits(self, program: Expression) -> Floats:
        model, valid = vars(self.schema) | {"program": program}, self.valid
        logits = scoring.scores(model, valid.frames, valid.lengths, valid.terms)
        return logits[self.schema.labelled(valid)]

    def _batch(self, data: Sequences) -> Batch:
        schema, features = self.schema, len(self.schema.names)
        frames = schema.standardised(data)[:, : data.lengths.max()]
        last = data.lengths[:, None] - 1
        at = np.minimum(np.arange(frames.shape[1]), last) if schema.per_frame else last
        summaries = np.empty((at.shape[1], len(self.windows) * features, len(data)), np.float32)
        for position, window in enumerate(self.windows):
            summary = runtime.summarise(frames, data.lengths, at, *window) * window.gain
            columns = slice(position * features, (position + 1) * features)
            summaries[:, columns] = summary.transpose(1, 2, 0)
        if (offer := self.notation.offer) and data.terms is not None:
            offered = offer.columns(data.terms).T[None]
            summaries = np.concatenate([summaries, offered], axis=1).astype(np.float32, "C")
        labels = np.ascontiguousarray(schema.positions(data)[:, : at.shape[1]].T)
        weights = np.where(labels >= 0, self._weights[labels], 0)
        return Batch(
            summaries if schema.per_frame else frames.transpose(1, 2, 0).astype(np.float32, "C"),
            summaries,
            data.lengths,
            labels,
            (weights / max(weights.sum(), 1e-12)).astype(np.float32),
        )


def class_weights(given: str, schema: SeriesSchema, train: Sequences) -> Floats:
    """`given` is the setting `data.class_weights`."""
    classes = schema.classes
    if not given:
        labels = schema.positions(train)
        counts = np.bincount(labels[labels >= 0], minlength=len(classes)).clip(min=1)
        return np.asarray((counts.max() / counts) ** _BALANCE)
    try:
        weights = np.array(given.strip("[]()").replace(",", " ").split(), float)
    except ValueError:
        weights = np.zeros(0)
    if len(weights) != len(classes) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(
            f"Setting 'data.class_weights' must be {len(classes)} positive numbers, for the "
            f"classes {classes}, not '{given}'."
        )
    return weights
