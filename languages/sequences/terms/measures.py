"""Measure a term of a series, with NumPy alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from progsmith.languages.sequences.runtime import Floats, Integers

STATISTICS = ("mean", "std", "min", "max", "median")
DISTANCES = ("distance", "z_distance")

FLAT = 1e-9
"""A piece that varies by less than this share of its signal's size has no shape to scale."""


class Measure(NamedTuple):
    """A statistic of one feature over a span, or the least distance from any piece to a shape."""

    statistic: str
    column: int
    change: bool = False
    """Whether it reads the feature's change from each frame to the next."""
    span: tuple[float, ...] = ()
    """The first frame, and the one after the last. With none, the whole series."""
    percent: bool = False
    """Whether the span is in percent of each series' length."""
    step: int = 1
    """Each point of a shape stands for the mean of this many frames."""
    shape: tuple[float, ...] = ()

    def signal(self, frames: Floats, lengths: Integers) -> "Signal":
        signal = Signal(frames[..., self.column], lengths).held(frames.shape[1] + self.change)
        if self.change:
            return Signal(np.diff(signal.values), np.maximum(lengths - 1, 1)).held(frames.shape[1])
        return signal

    def of(self, signal: "Signal") -> Floats:
        """Return its value for each example."""
        if self.shape:
            return np.asarray(self.distances(signal).min(axis=1))
        return signal.statistics(*self.bounds(signal.lengths), [self.statistic])[0]

    def bounds(self, lengths: Integers) -> tuple[Integers, Integers]:
        """Return the span in each example. It is cut short at the end, but never to nothing."""
        span = np.multiply.outer(self.span or (0, np.inf), np.ones(len(lengths)))
        first, stop = np.floor(span * lengths / 100 + 0.5) if self.percent else span
        first = np.minimum(first, lengths - 1)
        return first.astype(np.int64), np.clip(stop, first + 1, lengths).astype(np.int64)

    def pieces(self, signal: "Signal") -> Floats:
        """Return what the shape is compared with: points x examples x places."""
        pieces = signal.pieces(len(self.shape), self.step)
        if self.statistic == "z_distance":
            pieces -= pieces.mean(axis=0)
            floor = FLAT * np.abs(signal.values).max(axis=1, keepdims=True) + 1e-300
            pieces /= np.sqrt(np.einsum("i...,i...", pieces, pieces) / len(pieces)) + floor
        return pieces

    def distances(self, signal: "Signal") -> Floats:
        """Return the root mean square difference from the shape: examples x places."""
        gaps = self.pieces(signal)
        gaps -= np.reshape(self.shape, (-1, 1, 1))
        return np.asarray(np.sqrt(np.einsum("i...,i...", gaps, gaps) / len(gaps)))


class Signal(NamedTuple):
    """One feature, or its changes: examples x frames."""

    values: Floats
    lengths: Integers

    def held(self, frames: int) -> "Signal":
        """Return it with this many frames, and each example's last value held past its end."""
        at = np.minimum(np.arange(frames), self.lengths[:, None] - 1)
        return Signal(np.take_along_axis(self.values, at, axis=1), self.lengths)

    def take(self, rows: Integers) -> "Signal":
        return Signal(self.values[rows], self.lengths[rows])

    def statistics(self, first: Integers, stop: Integers, names: Sequence[str]) -> list[Floats]:
        example, count = np.arange(len(first)), stop - first
        at = first[:, None] + np.arange(count.max())
        inside = at < stop[:, None]
        values = self.values.ravel().take(at * inside + self.values.shape[1] * example[:, None])
        found = {}
        if {"mean", "std"} & {*names}:
            found["mean"] = np.einsum("ij,ij->i", values, inside) / count
            gaps = (values - found["mean"][:, None]) * inside
            found["std"] = np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / count)
        if {"min", "max", "median"} & {*names}:
            ranked = np.sort(np.where(inside, values, np.inf), axis=1)
            found["min"], found["max"] = ranked[:, 0], ranked[example, count - 1]
            found["median"] = (ranked[example, (count - 1) // 2] + ranked[example, count // 2]) / 2
        return [found[name] for name in names]

    def places(self, points: int, step: int) -> Integers:
        """Return each piece's first frame: examples x places, a third of a step apart."""
        last, stride = np.maximum(self.lengths - points * step, 0), max(step // 3, 1)
        return np.minimum(np.arange(0, last.max() + stride, stride), last[:, None])

    def means(self, points: int, step: int) -> Floats:
        """Return the mean of the `step` frames from each one on, with room for one piece."""
        values = (
            self if self.values.shape[1] >= points * step else self.held(points * step)
        ).values
        if step == 1:
            return values
        sums = np.zeros((len(values), values.shape[1] + 1))
        np.cumsum(values, axis=1, out=sums[:, 1:])
        return np.asarray((sums[:, step:] - sums[:, :-step]) / step)

    def pieces(self, points: int, step: int) -> Floats:
        means = self.means(points, step)
        first = self.places(points, step) + means.shape[1] * np.arange(len(means))[:, None]
        return np.stack([means.ravel()[point * step :].take(first) for point in range(points)])


def measured(measures: list[Measure], frames: Floats, lengths: Integers) -> Floats:
    """Return examples x terms."""
    kinds = {(measure.column, measure.change): measure for measure in measures}
    signals = {kind: measure.signal(frames, lengths) for kind, measure in kinds.items()}
    values = [measure.of(signals[measure.column, measure.change]) for measure in measures]
    return np.reshape(values, (len(measures), len(frames))).T
