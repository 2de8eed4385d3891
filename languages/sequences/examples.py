"""Arrays of sequences, as examples to learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from progsmith.common.errors import InputError
from progsmith.common.seeds import stream
from progsmith.common.settings import setting
from progsmith.languages.sequences import runtime, scoring
from progsmith.languages.sequences.batches import Batch
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.expression import Expression, Notation
from progsmith.languages.sequences.metrics import confusion_of, f1_of
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import FRAME, Window

_VALID_BATCH = 256


@dataclass(frozen=True)
class DataSettings:
    batch: int = setting(200, "Most examples in a batch.", low=1)
    min_batches: int = setting(5, "Fewest batches. Five can be split 60/40.", low=1)
    holdout: float = setting(0.2, "Share held out when there is no --valid.", low=0.01, high=0.9)
    folds: int = setting(5, "Shares of data.holdout to validate on, before a refit on all.")
    balance: float = setting(0.25, "Weigh a class by its rarity to this power.", high=1)
    class_weights: str = setting("", "Or give each class's weight, in sorted order, as 1,1.5.")
    softness: float = setting(0.7, "How far to smooth the F1 that ranks programs; 0 is plain F1.")
    brier: float = setting(0.5, "Share of that ranking which goes by the Brier score.", high=1)
    caution: float = setting(
        0.0, "Scale a program's error by its rules to minus this power.", high=1
    )
    groups: str = setting("", "Use the feature groups of crim13, fly-vs-fly, basketball or sk152.")


class SequenceExamples:
    """The batches stay the same throughout a run."""

    def __init__(
        self,
        notation: Notation,
        windows: Sequence[Window],
        train: Sequences,
        valid: Sequences,
        settings: DataSettings,
        seed: int,
    ) -> None:
        self.notation, schema = notation, notation.schema
        self.schema, self.train, self.valid = schema, train, schema.aligned(valid)
        self.windows: Sequence[Window] = list(dict.fromkeys([FRAME, *windows]))
        wanted = max(math.ceil(len(train) / settings.batch), settings.min_batches)
        self.batch_count = min(wanted, len(train))
        self._truth = schema.positions(self.valid)[schema.labelled(self.valid)]
        self._weights = class_weights(settings, schema, train)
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

    def score(self, program: Expression) -> float:
        return f1_of(self.schema.for_scoring(self.confusion(program)))

    def confusion(self, program: Expression) -> NDArray[np.int64]:
        schema, valid = self.schema, self.valid
        model = vars(schema) | {"program": program}
        logits = scoring.scores(model, valid.frames, valid.lengths, valid.terms)
        predicted = runtime.winners(logits[schema.labelled(valid)])
        return confusion_of(self._truth, predicted, len(schema.classes))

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


def class_weights(
    settings: DataSettings, schema: SeriesSchema, train: Sequences
) -> NDArray[np.float64]:
    classes = schema.classes
    if not settings.class_weights:
        labels = schema.positions(train)
        counts = np.bincount(labels[labels >= 0], minlength=len(classes)).clip(min=1)
        return np.asarray((counts.max() / counts) ** settings.balance)
    try:
        weights = np.array(settings.class_weights.strip("[]()").replace(",", " ").split(), float)
    except ValueError:
        weights = np.zeros(0)
    if len(weights) != len(classes) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(
            f"Setting 'data.class_weights' must be {len(classes)} positive numbers, for the "
            f"classes {classes}, not '{settings.class_weights}'."
        )
    return weights
