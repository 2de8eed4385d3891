"""Measure a term, with NumPy alone. It is a statistic of a signal, over a stretch of frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.languages.sequences.runtime import Floats, Integers, around, over

STATISTICS = ("mean", "std", "min", "max", "median", "slope", "share", "power", "correlation")
DISTANCES = ("distance", "z_distance")
MATCHES = (*DISTANCES, "swing")

FLAT = 1e-9
"""A piece that varies by less than this share of its signal's size has no shape to scale."""


class Signal(NamedTuple):
    values: Floats
    """Examples x frames. Each example holds its last value past its end."""
    lengths: Integers

    def held(self, frames: int) -> "Signal":
        """Return it with this many frames."""
        if self.values.shape[1] == frames == self.lengths.min():
            return self
        at = np.minimum(np.arange(frames), self.lengths[:, None] - 1)
        return Signal(np.take_along_axis(self.values, at, axis=1), self.lengths)

    def rhythm(self, period: float) -> "Signal":
        """Keep what repeats at about this period, by a tapered wave of three cycles."""
        half = int(1.5 * period)
        times = np.arange(-half, half + 1)
        wave, taper = np.cos(2 * np.pi * times / period), np.hanning(2 * half + 3)[1:-1]
        taps = taper * (wave - np.average(wave, weights=taper))
        padded = np.pad(self.values - self.values[:, :1], ((0, 0), (half, half)), "edge")
        size = 2 ** (padded.shape[1] - 1).bit_length()
        passed = np.fft.irfft(np.fft.rfft(padded, size) * np.fft.rfft(taps / (taps @ wave), size))
        return Signal(passed[:, 2 * half : padded.shape[1]], self.lengths)


class Channels(NamedTuple):
    """The features that terms read."""

    read: Callable[[int], Floats]
    """Gives a column's examples x frames."""
    lengths: Integers
    fps: float = 0.0
    """Only a recording has a rate."""

    def signal(self, column: int, change: bool) -> Signal:
        values = self.read(column)
        signal = Signal(values, self.lengths).held(max(values.shape[1], 1 + change))
        if change:
            signal = Signal(changes := np.diff(signal.values), np.maximum(self.lengths - 1, 1))
            return signal.held(changes.shape[1])
        return signal


class Measure(NamedTuple):
    statistic: str
    column: int
    change: bool = False
    """Whether it reads the feature's change from each frame to the next."""
    span: tuple[float, ...] = ()
    """The first frame, and the one after the last. With none, the whole series."""
    percent: bool = False
    """Whether the span is in percent of each series' length."""
    milliseconds: int = 0
    """In place of a span: a window of this length, about each frame of a recording."""
    level: float = 0.0
    """A share is of the frames in which the signal is under this."""
    period: float = 0.0
    """Of a power: in frames, or under a window in milliseconds."""
    other: int = 0
    """The second column of a correlation."""
    match: str = ""
    """If given, the signal is how each piece of the series compares with the shape."""
    shape: tuple[float, ...] = ()
    step: int = 1
    """The frames from each point of a shape to the next."""
    dilated: bool = False
    """Whether a point stands for one frame, and not for the mean of its step."""

    def of(self, channels: Channels) -> Floats:
        """Return examples x positions: one for a span, and each frame for a window."""
        if not self.match:
            return self.across(channels, *self.bounds(channels))
        signal = channels.signal(self.column, self.change)
        matches, places = self.matches(signal), self.places(signal)
        if self.statistic == "where":
            return np.take_along_axis(places, self.best(matches)[:, None], axis=1).astype(float)
        if self.statistic == "share":
            counts = places.argmax(axis=1)[:, None] + 1
            return over(matches < self.level, 0 * counts, counts, "mean")
        return np.asarray(getattr(matches, self.statistic)(axis=1, keepdims=True))

    def across(self, channels: Channels, first: Integers, stop: Integers) -> Floats:
        """Return its statistic over other stretches than its own."""
        signal, statistic = channels.signal(self.column, self.change), self.statistic
        if statistic == "share":
            return over(signal.values < self.level, first, stop, "mean")
        if statistic == "power":
            period = max(self.period * channels.fps / 1000 or self.period, 2)
            squares = over(signal.rhythm(period).values ** 2, first, stop, "mean")
            return np.asarray(squares.clip(min=0) ** 0.5)
        other = channels.signal(self.other, self.change) if statistic == "correlation" else signal
        values = over(signal.values, first, stop, statistic, other.values)
        return values * channels.fps if statistic == "slope" and channels.fps else values

    def bounds(self, channels: Channels) -> tuple[Integers, Integers]:
        """Return a row for each example, or one for all. It is cut short, but not to nothing."""
        lengths = np.maximum(channels.lengths - self.change, 1)[:, None]
        if self.milliseconds:
            return around(lengths.item(), round(self.milliseconds / 2000 * channels.fps))
        lengths = lengths[:1] if lengths.min() == lengths.max() else lengths
        ends = self.span or (0, np.inf)
        first, stop = (np.floor(end * lengths / 100 + 0.5) if self.percent else end for end in ends)
        first = np.minimum(first, lengths - 1)
        return first.astype(np.int64), np.clip(stop, first + 1, lengths).astype(np.int64)

    def places(self, signal: Signal) -> Integers:
        """Return each piece's first frame: examples x places, a third of a step apart."""
        last = np.maximum(signal.lengths - len(self.shape) * self.step, 0)
        stride = max(self.step // 3, 1)
        return np.minimum(np.arange(0, last.max() + stride, stride), last[:, None])

    def points(self, signal: Signal) -> Floats:
        """Return what a point would stand for at each frame, with room for one piece."""
        values = signal.held(max(signal.values.shape[1], len(self.shape) * self.step)).values
        first = np.arange(values.shape[1] - self.step + 1)[None]
        return values if self.dilated else over(values, first, first + self.step, "mean")

    def pieces(self, signal: Signal) -> Floats:
        """Return points x examples x places."""
        points = self.points(signal)
        first = self.places(signal) + points.shape[1] * np.arange(len(points))[:, None]
        starts = range(0, len(self.shape) * self.step, self.step)
        return np.stack([points.ravel()[start:].take(first) for start in starts])

    def matches(self, signal: Signal) -> Floats:
        """Return each piece's distance from the shape, or its swing along it: examples x places."""
        pieces, shape = self.pieces(signal), np.reshape(self.shape, (-1, 1, 1))
        if self.match != "distance":
            pieces -= pieces.mean(axis=0)
        if self.match == "swing":
            return np.asarray(np.einsum("i...,i...", pieces, shape) / len(shape))
        if self.match == "z_distance":
            floor = FLAT * np.abs(signal.values).max(axis=1, keepdims=True) + 1e-300
            pieces /= np.sqrt(np.einsum("i...,i...", pieces, pieces) / len(shape)) + floor
        pieces -= shape
        return np.asarray(np.sqrt(np.einsum("i...,i...", pieces, pieces) / len(shape)))

    def best(self, matches: Floats) -> Integers:
        return np.asarray((-matches if self.match == "swing" else matches).argmin(axis=1))


def channels_of(frames: Floats, lengths: Integers) -> Channels:
    return Channels(lambda column: frames[..., column], lengths)


def measured(measures: Sequence[Measure], frames: Floats, lengths: Integers) -> Floats:
    """Return examples x terms, from examples x frames x features."""
    values = [measure.of(channels_of(frames, lengths)) for measure in measures]
    return np.reshape(values, (len(measures), len(frames))).T
