"""Thousands of candidate terms, each measured on every example."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.sequences.terms.matching import Pieces
from progsmith.languages.sequences.terms.measures import DISTANCES, STATISTICS, Measure, Signal

_HALVINGS = 5
_MOST_STATISTICS = 20_000
_POINTS, _FEWEST_POINTS = 12, 4
_GROWTH = 1.4
"""Each size of shape covers this many times the frames of the one before."""
_FEWEST_DRAWS = 8
"""Shapes of one kind. Cutting the series into pieces costs more than comparing this many."""


@dataclass(frozen=True)
class Series:
    """The examples that are screened, with each signal made once."""

    frames: Floats
    lengths: Integers

    @cached_property
    def signals(self) -> dict[tuple[int, bool], Signal]:
        """By column, and whether it is the change."""
        kinds = product(range(self.frames.shape[2]), (False, True)[: self.typical_length])
        return {kind: Measure("mean", *kind).signal(self.frames, self.lengths) for kind in kinds}

    @cached_property
    def typical_length(self) -> int:
        return int(np.median(self.lengths))

    def signal(self, measure: Measure) -> Signal:
        return self.signals[measure.column, measure.change]

    def spanning(self, measure: Measure, first: int, stop: int) -> Measure:
        """Give it these frames of a typical series: in percent, if the series are uneven."""
        frames = self.typical_length - measure.change
        if stop - first >= frames:
            return measure._replace(span=(), percent=False)
        if self.lengths.min() == self.lengths.max():
            return measure._replace(span=(first, stop), percent=False)
        digits = max(math.ceil(math.log10(frames)) - 2, 0)
        span = round(100 * first / frames, digits), round(100 * stop / frames, digits)
        return measure._replace(span=span, percent=True)

    def span(self, measure: Measure) -> tuple[int, int]:
        """Return the frames that it covers in a typical series."""
        first, stop = measure.bounds(np.array([self.typical_length - measure.change]))
        return int(first[0]), int(stop[0])


@dataclass(frozen=True)
class Pool:
    measures: list[Measure]
    """The statistics come first."""
    values: NDArray[np.float32]
    """Examples x measures, each measure on a scale of its own."""
    sources: Integers
    """The example that each shape was cut from, and -1 for a statistic."""

    @classmethod
    def draw(cls, series: Series, shapes: int, rng: np.random.Generator) -> "Pool":
        blocks = [*_statistics(series), *_shapes(series, shapes, rng)]
        return cls(
            [measure for block in blocks for measure in block.measures],
            np.hstack([block.values for block in blocks]),
            np.concatenate([block.sources for block in blocks]),
        )

    def within(self, rows: Integers) -> NDArray[np.float32]:
        """Return standardised values on these examples. A shape from any other is all zeros."""
        values, sources = self.values[rows], self.sources_within(rows)
        shapes = np.flatnonzero(sources >= 0)
        # A shape fits its own series perfectly, which says nothing about it.
        values[sources[shapes], shapes] = values.max(axis=0)[shapes]
        values[sources[shapes], shapes] = values.min(axis=0)[shapes]
        return standardised(values) * ((sources >= 0) | (self.sources < 0))

    def sources_within(self, rows: Integers) -> Integers:
        """Return each shape's source as a position in `rows`, or else -1."""
        positions = np.full(len(self.values) + 1, -1)
        positions[rows] = np.arange(len(rows))
        return positions[self.sources]


def standardised(values: NDArray[np.floating]) -> NDArray[np.float32]:
    """Scale each column to a mean of 0 and a deviation of 1. A constant one becomes zeros."""
    shifted = values - values[0]
    shifted -= shifted.sum(axis=0) / len(values)
    spread = np.sqrt(np.einsum("i...,i...", shifted, shifted) / len(values))
    varies = spread > 4 * np.finfo(values.dtype).eps * np.abs(values[0])
    shifted *= varies / np.where(varies, spread, 1)
    return np.asarray(shifted, np.float32)


def _statistics(series: Series) -> Iterator[Pool]:
    most_spans = _MOST_STATISTICS // (len(STATISTICS) * len(series.signals))
    for (column, change), signal in series.signals.items():
        measures: list[Measure] = []
        values: list[Floats] = []
        for first, stop in _spans(series.typical_length - change)[: max(most_spans, 1)]:
            spanned = series.spanning(Measure("mean", column, change), first, stop)
            names = STATISTICS if stop - first > 2 else ["mean"]
            measures += [Measure(name, *spanned[1:]) for name in names]
            values += signal.statistics(*spanned.bounds(signal.lengths), names)
        yield Pool(measures, standardised(np.transpose(values)), np.full(len(measures), -1))


def _spans(frames: int) -> list[tuple[int, int]]:
    """Return the whole, then halves, quarters and so on, which overlap by half."""
    spans: list[tuple[int, int]] = []
    for halvings in range(min(_HALVINGS, round(math.log2(frames))) + 1):
        edges = np.linspace(0, frames, 2 ** (halvings + 1) + 1).round().astype(int).tolist()
        spans += zip(edges, edges[2:], strict=False)
    return [(first, stop) for first, stop in dict.fromkeys(spans) if first < stop]


def _shapes(series: Series, count: int, rng: np.random.Generator) -> Iterator[Pool]:
    kinds = [
        Measure(statistic, column, change, step=step, shape=(0.0,) * points)
        for statistic, (column, change) in product(DISTANCES, series.signals)
        for points, step in _sizes(series.typical_length)
    ]
    chosen = rng.permutation(len(kinds))[: count // _FEWEST_DRAWS]
    for kind in (kinds[at] for at in sorted(chosen)):
        pieces = Pieces(kind, series.signal(kind))
        sources = rng.integers(len(series.lengths), size=count // len(chosen))
        places = _lively_places(kind, series.signal(kind), sources, rng)
        shapes = pieces.shapes(sources, places)
        measures = [kind._replace(shape=tuple(shape)) for shape in shapes.tolist()]
        yield Pool(measures, standardised(pieces.least_distances(shapes)), sources)


def _sizes(frames: int) -> list[tuple[int, int]]:
    """Return the points and the step of each size of shape."""
    shortest = float(np.clip(0.03 * frames, _FEWEST_POINTS, 4 * _POINTS))
    count = math.ceil(math.log(0.85 * frames / shortest, _GROWTH))
    extents = [round(shortest * _GROWTH**at) for at in range(count)]
    steps = [math.ceil(extent / _POINTS) for extent in extents]
    return [(extent // step, step) for extent, step in zip(extents, steps, strict=True)]


def _lively_places(
    kind: Measure, signal: Signal, sources: Integers, rng: np.random.Generator
) -> Integers:
    """Draw a piece of each source, by its variance, since a brief event is easily missed."""
    variance = signal.take(sources).pieces(len(kind.shape), kind.step).var(axis=0)
    return np.asarray((variance / rng.exponential(size=variance.shape)).argmax(axis=1))
