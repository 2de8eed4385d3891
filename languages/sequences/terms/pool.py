"""Thousands of candidate terms of a whole series, each measured on every example."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, islice, product
from typing import Any, NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.languages.sequences.terms.fitting import Values, rounded, standardised
from progsmith.languages.sequences.terms.matching import Pieces
from progsmith.languages.sequences.terms.measures import (
    MATCHES,
    Channels,
    Measure,
    Signal,
    channels_of,
)

_HALVINGS, _HALVES = 5, 4
"""The first four spans are the whole and its halves. Costly statistics have only those."""
_MOST_STATISTICS, _MOST_PAIRS = 20_000, 200
_LEAST_FRAMES = {"mean": 1, "std": 3, "min": 3, "max": 3, "slope": 3, "share": 8}
_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)
_POINTS, _FEWEST_POINTS = 12, 4
_GROWTH = 1.4
"""Each size of shape, and each period, is this many times the one before."""
_FEWEST_DRAWS = 16
"""Shapes of one kind. Cutting the series into pieces costs more than comparing this many."""
_DILATED, _LOCATED = 0.25, 8
"""The share of the kinds that are dilated, and one in how many shapes has a `where`."""


class Pool(NamedTuple):
    """A term is made only when it is chosen: making them all takes longer than measuring."""

    terms: list[tuple[Measure, dict[str, Any]]]
    """A measure, and the fields in which the term differs from it."""
    values: Values
    sources: Integers
    """The example that each shape was cut from, and -1 for a statistic."""
    is_least: Flags
    """Whether it is of a shape's best match, and so least in that example."""

    @classmethod
    def joined(cls, parts: Sequence["Pool"]) -> "Pool":
        terms, values, sources, is_least = zip(*parts, strict=True)
        return cls(
            [term for part in terms for term in part],
            np.vstack(values),
            np.hstack(sources),
            np.hstack(is_least),
        )

    def measure(self, at: int) -> Measure:
        measure, changes = self.terms[at]
        return measure._replace(**changes)


@dataclass(frozen=True)
class Series:
    """The examples that are screened."""

    frames: Floats
    lengths: Integers

    @cached_property
    def channels(self) -> Channels:
        return channels_of(self.frames, self.lengths)

    @cached_property
    def length(self) -> int:
        """That of a typical series."""
        return int(np.median(self.lengths))

    def spanning(self, first: int, stop: int, change: bool) -> dict[str, Any]:
        """Return the span of these frames of a typical series: in percent, if series are uneven."""
        frames = self.length - change
        if stop - first >= frames:
            return {"span": (), "percent": False}
        if self.lengths.min() == self.lengths.max():
            return {"span": (first, stop), "percent": False}
        digits = max(math.ceil(math.log10(frames)) - 2, 0)
        span = round(100 * first / frames, digits), round(100 * stop / frames, digits)
        return {"span": span, "percent": True}

    def statistics(self) -> Iterator[Pool]:
        most = _MOST_STATISTICS // ((len(_LEAST_FRAMES) + len(_LEVELS)) * len(self._signals))

        @cache
        def stretches(change: bool, least: int, count: int) -> tuple[list[Any], Integers]:
            ends = [span for span in _spans(self.length - change) if span[1] - span[0] >= least]
            spans = [self.spanning(*span, change) for span in ends[: max(count, 1)]]
            bounds = [Measure("", 0, change, **span).bounds(self.channels) for span in spans]
            return spans, np.concatenate(bounds or np.zeros((1, 0, 0, 0)), axis=-1)

        for measure in self._unspanned():
            least = _LEAST_FRAMES.get(measure.statistic)
            fewest = least or max(int(2 * measure.period), 3)
            spans, bounds = stretches(measure.change, fewest, most if least else _HALVES)
            if spans:
                values = standardised(measure.across(self.channels, *bounds).T)
                none = np.full(len(spans), -1)
                yield Pool([(measure, span) for span in spans], values, none, none >= 0)

    def shapes(self, count: int, rng: np.random.Generator) -> Iterator[Pool]:
        kinds = list(product(MATCHES, self._signals, _sizes(self.length)))
        chosen = rng.permutation(len(kinds))[: count // _FEWEST_DRAWS]
        for match, (column, change), (points, step) in (kinds[at] for at in sorted(chosen)):
            best, dilated = "max" if match == "swing" else "min", rng.random() < _DILATED
            kind = Measure(best, column, change, match=match, shape=(0.0,) * points, step=step)
            kind = kind._replace(dilated=dilated and step > 1)
            yield from self._of_kind(kind, count // len(chosen), rng)

    @property
    def _signals(self) -> list[tuple[int, bool]]:
        return list(product(range(self.frames.shape[2]), (False, True)[: self.length]))

    def _unspanned(self) -> Iterator[Measure]:
        for column, change in self._signals:
            for statistic in ("mean", "std", "min", "max", "slope", "median"):
                yield Measure(statistic, column, change)
            values, lengths = self.channels.signal(column, change)
            values = values[np.arange(values.shape[1]) < lengths[:, None]]
            for level in dict.fromkeys(rounded(np.quantile(values, _LEVELS), values.std())):
                yield Measure("share", column, change, level=level)
        periods = np.unique(np.geomspace(3, max(self.length / 3, 3), _POINTS).round()).tolist()
        for column, period in product(range(self.frames.shape[2]), periods):
            yield Measure("power", column, period=period)
        for column, other in islice(combinations(range(self.frames.shape[2]), 2), _MOST_PAIRS):
            yield Measure("correlation", column, other=other)

    def _of_kind(self, kind: Measure, count: int, rng: np.random.Generator) -> Iterator[Pool]:
        signal = self.channels.signal(kind.column, kind.change)
        pieces, (sources, gauges) = (
            Pieces(kind, signal),
            rng.integers(len(self.lengths), size=(2, count)),
        )
        # A piece is drawn by its variance, since a brief event is easily missed.
        variance = kind.pieces(Signal(*(part[sources] for part in signal))).var(axis=0)
        places = (variance / rng.exponential(size=variance.shape)).argmax(axis=1)
        shapes = pieces.shapes(sources, places)
        if kind.match == "swing":
            shapes = standardised(shapes).astype(float)
        levels, best, where, shares = pieces.scan(shapes, gauges, rng.uniform(0.03, 0.4, count))
        alone = [{"shape": shape} for shape in shapes]
        levelled = [each | {"level": level} for each, level in zip(alone, levels, strict=True)]
        for statistic, changes, values, some in (
            (kind.statistic, alone, best, slice(None)),
            ("share", levelled, shares, slice(None, None, 2)),
            ("where", alone, where, slice(None, None, _LOCATED)),
        ):
            measure = kind._replace(statistic=statistic)
            terms = [(measure, change) for change in changes[some]]
            is_least = np.full(len(terms), values is best)
            yield Pool(terms, standardised(values[some]), sources[some], is_least)


def _spans(frames: int) -> list[tuple[int, int]]:
    """Return the whole, then halves, quarters and so on, which overlap by half."""
    spans: list[tuple[int, int]] = []
    for halvings in range(min(_HALVINGS, round(math.log2(frames))) + 1):
        edges = np.linspace(0, frames, 2 ** (halvings + 1) + 1).round().astype(int).tolist()
        spans += zip(edges, edges[2:], strict=False)
    return [(first, stop) for first, stop in dict.fromkeys(spans) if first < stop]


def _sizes(frames: int) -> list[tuple[int, int]]:
    """Return the points and the step of each size of shape."""
    shortest = float(np.clip(0.03 * frames, _FEWEST_POINTS, 4 * _POINTS))
    count = math.ceil(math.log(0.85 * frames / shortest, _GROWTH))
    extents = [round(shortest * _GROWTH**at) for at in range(count)]
    steps = [math.ceil(extent / _POINTS) for extent in extents]
    return [(extent // step, step) for extent, step in zip(extents, steps, strict=True)]
