"""The frames of one behaviour, as examples for rules that read groups of features in a window."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.seeds import stream
from progsmith.common.settings import setting
from progsmith.languages.poses import runtime
from progsmith.languages.poses.features import catalogue
from progsmith.languages.poses.signals import Recipe
from progsmith.languages.sequences.batches import Batch
from progsmith.languages.sequences.expression import Expression, Notation
from progsmith.languages.sequences.metrics import f1_score
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import Window

_OUTLIERS = 0.001
"""This share of a feature's values, at each end, lies outside its range."""
_RANKING_BATCH = 512


@dataclass(frozen=True)
class FrameSettings:
    frames: int = setting(10_000, "Most frames that a behaviour is learned from.", low=100)
    batch: int = setting(200, "Most frames in a batch.", low=1)
    holdout: float = setting(0.3, "Share held out at a time, with no --valid.", low=0.01, high=0.7)
    split: int = setting(0, "Another number holds out other recordings or blocks.")
    balance: float = setting(0.5, "Weigh a class by its rarity to this power.", high=1)
    max_weight: float = setting(3.0, "But by no more than this.", low=1)
    bout_cost: float = setting(0.3, "Add this, over the number of bouts, to program.cost_weight.")
    bout_decay: float = setting(0.025, "Add this, over the number of bouts, to train.decay.")
    softness: float = setting(0.7, "How far to smooth the F1 that ranks programs; 0 is plain F1.")


class FrameSample(NamedTuple):
    values: Floats
    """Windows x features x frames. NaN is missing."""
    positive: Flags
    weights: Floats
    """How many frames each stands for."""


def balanced(positive: Flags, weights: Floats, settings: FrameSettings) -> Floats:
    """Return the weights for training, in which the rarer class counts for more."""
    totals = np.bincount(positive, weights)
    rarity = ((totals.max() / totals.clip(min=1e-9)) ** settings.balance).clip(
        max=settings.max_weight
    )
    return np.asarray(weights * rarity[1 * positive])


def schema_of(recipe: Recipe, sample: Floats, of_pair: bool = False) -> SeriesSchema:
    """`sample` is features x frames."""
    names: list[str] = []
    groups = {}
    for group, members in catalogue(recipe, of_pair).items():
        groups[group] = list(range(len(names), len(names) + len(members)))
        names += members
    low, high, mean, spread = np.array([_range(values) for values in sample]).T.tolist()
    return SeriesSchema(names, True, groups, [False, True], False, low, high, mean, spread)


def _range(values: Floats) -> tuple[float, float, float, float]:
    values = values[np.isfinite(values)]
    if not len(values) or np.ptp(values) <= 1e-9 * max(np.abs(values).max(), 1):
        constant = float(values[0]) if len(values) else 0.0
        return constant, constant, constant, 1.0
    low, high = np.quantile(values, [_OUTLIERS, 1 - _OUTLIERS])
    low, high = (low, high) if low < high else (values.min(), values.max())
    values = values.clip(low, high)
    return low, high, values.mean(), values.std()


class FrameExamples:
    def __init__(
        self,
        schema: SeriesSchema,
        windows: Sequence[Window],
        samples: tuple[FrameSample, FrameSample],
        settings: FrameSettings,
        seed: int,
    ) -> None:
        self.schema, self.windows, self.settings, self.seed = schema, windows, settings, seed
        self.train, self.valid = samples
        self.notation = Notation(schema)
        self.batch_count = math.ceil(len(self.train.weights) / settings.batch)

    @cached_property
    def train_batches(self) -> list[Batch]:
        train, settings = self.train, self.settings
        weights = balanced(train.positive, train.weights, settings)
        order = stream(self.seed, "batches").permutation(len(weights))
        return self._batches(train, order, settings.batch, weights)

    @cached_property
    def ranking_batches(self) -> list[Batch]:
        """A few held-out bouts would pick a program by luck, so training frames count too."""
        train, valid = self.train, self.valid
        draws = stream(0, "ranking").random(len(train.weights))
        evenly = np.flatnonzero(draws < train.weights / train.weights.max())
        return [
            batch
            for sample, rows in ((train, evenly), (valid, np.arange(len(valid.weights))))
            if len(rows)
            for batch in self._batches(sample, rows, _RANKING_BATCH, sample.weights)
        ]

    def score(self, program: Expression) -> float:
        def read(column: int, statistic: str, milliseconds: int) -> Floats:
            window = self.windows.index(Window(statistic, "over", milliseconds))
            return runtime.bounded(self.valid.values[window, column], vars(self.schema), column)

        truth = 1 * self.valid.positive
        return f1_score(
            truth, 1 * np.broadcast_to(runtime.logit(program, read) >= 0, truth.shape), 2
        )

    def _batches(
        self, sample: FrameSample, order: Integers, size: int, weights: Floats
    ) -> list[Batch]:
        schema = self.schema
        standard = np.empty(sample.values.shape, np.float32)
        for column, (mean, spread) in enumerate(zip(schema.mean, schema.spread, strict=True)):
            values = runtime.bounded(sample.values[:, column], vars(schema), column)
            standard[:, column] = (values - mean) / spread
        parts = np.array_split(order, math.ceil(len(order) / size))

        def batch(rows: Integers) -> Batch:
            summaries = np.ascontiguousarray(standard[..., rows].reshape(1, -1, len(rows)))
            labels = sample.positive[None, rows].astype(np.int64)
            shares = (weights[None, rows] * len(parts) / weights.sum()).astype(np.float32)
            return Batch(summaries, summaries, np.ones(len(rows), np.int64), labels, shares)

        return [batch(rows) for rows in parts]
