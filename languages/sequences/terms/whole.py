"""Screen the terms of whole series. The pool is measured once, and serves every fold."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.seeds import stream
from progsmith.data.sequences.arrays import Sequences
from progsmith.languages.sequences.runtime import summarise
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.fitting import Goal, Judge, rounded, standardised
from progsmith.languages.sequences.terms.measures import Measure, channels_of
from progsmith.languages.sequences.terms.moving import moved_shape, moved_statistic
from progsmith.languages.sequences.terms.offer import Offer, TermSettings
from progsmith.languages.sequences.terms.pool import Pool, Series
from progsmith.languages.sequences.terms.screening import Candidates, Pick, held_out_loss, screened
from progsmith.languages.sequences.windows import Window

_MOST_EXAMPLES, _MOST_FRAMES, _FEWEST_EXAMPLES = 2000, 4_000_000, 100
"""Long series are screened on fewer examples, to bound the memory of their pieces."""
_CHOOSING, _WEIGHING = 1.0, 0.1
"""The L2 penalties, times the square root of the number of examples."""
_ANCHORS = 64
_CLEAR_LEAD = 1.15
"""Rules on frames can say more than a sum of windows, so terms must win by this factor."""


@dataclass(frozen=True, eq=False)
class WholeSeries:
    """The training data, and what screening needs of it whatever its settings."""

    schema: SeriesSchema
    data: Sequences
    class_weights: Floats
    _screenings: dict[tuple[TermSettings, int], "Screening"] = field(default_factory=dict)

    @cached_property
    def sample(self) -> Integers:
        most = max(_MOST_FRAMES // self.data.frames.shape[1], _FEWEST_EXAMPLES)
        return np.sort(self.data.interleaved(stream(0, "sample"))[: min(most, _MOST_EXAMPLES)])

    @cached_property
    def series(self) -> Series:
        sample = self.data.take(self.sample)
        return Series(self.schema.clipped(sample), sample.lengths)

    @cached_property
    def goal(self) -> Goal:
        truth, width = self.schema.truths(self.data)[:, 0], self.schema.width
        if self.schema.target:
            return Goal(truth[None], np.ones(len(truth)), is_numeric=True)
        of_class = truth == np.arange(len(self.schema.classes))[:, None]
        return Goal(1.0 * of_class[-width:], self.class_weights @ of_class)

    def screening(self, settings: TermSettings, seed: int) -> "Screening":
        """The same one that chose the method serves the search."""
        return self._screenings.setdefault((settings, seed), Screening(self, settings, seed))


@dataclass(frozen=True, eq=False)
class Screening:
    whole: WholeSeries
    settings: TermSettings
    seed: int
    _offers: dict[bytes, Offer] = field(default_factory=dict)

    def offer(self, train: Integers, more: Sequences | None = None) -> Offer:
        """Go by the labels of these rows alone. `more` examples are measured after all the rest."""
        whole, key = self.whole, train.tobytes()
        if key not in self._offers:
            rows = np.flatnonzero(np.isin(whole.sample, train))
            goal, decay = whole.goal.take(whole.sample[rows]), _CHOOSING / math.sqrt(len(rows))
            chosen = screened(self._candidates(rows), goal, self.settings.sizes, decay)
            goal, decay = whole.goal.take(train), _WEIGHING / math.sqrt(len(train))
            self._offers[key] = Offer.of(chosen, self._measure, train, goal, decay)
        if more is None:
            return self._offers[key]
        offer = self._offers[key]
        values = np.transpose([*map(_measuring(whole.schema, more), offer.measures)])
        return replace(offer, values=np.vstack([offer.values, values]))

    def beats(self, windows: Sequence[Window], folds: Sequence[Integers]) -> bool:
        """Say whether sums of terms are clearly better, held out, than sums of these windows."""
        whole, frames, lengths = self.whole, self.whole.series.frames, self.whole.series.lengths
        summaries = [summarise(frames, lengths, lengths[:, None] - 1, *w)[:, 0].T for w in windows]
        values, goal = standardised(np.vstack(summaries)), whole.goal.take(whole.sample)
        size, of_terms, of_frames = self.settings.most, 0.0, 0.0
        for held in folds:
            offer = self.offer(train := whole.data.apart_from(held))
            rows, valid = (np.flatnonzero(np.isin(whole.sample, part)) for part in (train, held))
            of_terms += goal.take(valid).loss(offer.summed(f"sum:{size}", whole.sample[valid]).T)
            decays = (decay / math.sqrt(len(rows)) for decay in (_CHOOSING, _WEIGHING))
            of_frames += held_out_loss(values, goal, (rows, valid), size, *decays)
        return _CLEAR_LEAD * of_terms < of_frames

    @cached_property
    def _measure(self) -> Callable[[Measure], Floats]:
        return _measuring(self.whole.schema, self.whole.data)

    @cached_property
    def _pool(self) -> Pool:
        series, rng = self.whole.series, stream(self.seed, "shapes")
        return Pool.joined([*series.statistics(), *series.shapes(self.settings.shapes, rng)])

    def _candidates(self, rows: Integers) -> Candidates:
        """Leave out the shapes that were cut from other examples."""
        series, pool = self.whole.series, self._pool
        positions = np.full(len(series.lengths) + 1, -1)
        positions[rows] = np.arange(len(rows))
        kept = np.flatnonzero((pool.sources < 0) | (positions[pool.sources] >= 0))
        values, sources = pool.values[kept].take(rows, axis=1), positions[pool.sources[kept]]
        # A shape fits its own series perfectly, which says nothing about it.
        own = np.flatnonzero(pool.is_least[kept])
        values[own, sources[own]] = np.inf
        values[own, sources[own]] = values[own].min(axis=1).clip(max=1e6)
        values = standardised(values)
        channels = channels_of(series.frames[rows], series.lengths[rows])

        def pick(at: int, judge: Judge) -> Pick:
            measure, found = pool.measure(kept[at]), values[at]
            if not measure.match:
                return Pick(at, *moved_statistic(measure, series, channels, judge))
            if measure.statistic == "min":
                measure, found = moved_shape(measure, channels, sources[at], judge)
            [level], shape = rounded([measure.level], 0), measure.shape
            shape = tuple(rounded(shape, np.ptp(shape)))
            return Pick(at, measure._replace(shape=shape, level=level), found)

        plain = pool.terms[: (pool.sources < 0).sum()]
        means = (at for at, (m, _) in enumerate(plain) if m.statistic == "mean" and not m.change)
        anchors = [at for at in means if not plain[at][1]["span"]]
        return Candidates(values, pick, len(plain), anchors[:_ANCHORS])


def _measuring(schema: SeriesSchema, data: Sequences) -> Callable[[Measure], Floats]:
    """A few examples at a time, to bound the memory of their pieces."""
    stride = max(_MOST_FRAMES // 8 // data.frames.shape[1], 1)
    parts = (data.take(slice(at, at + stride)) for at in range(0, len(data), stride))
    channels = [channels_of(schema.clipped(part), part.lengths) for part in parts]
    return cache(lambda term: np.concatenate([term.of(part)[:, 0] for part in channels]))
