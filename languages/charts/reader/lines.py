"""Follow each line through dashes and crossings, and fit it with straight pieces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.compiled import compiled
from progsmith.languages.charts.chart import Point, Unreadable
from progsmith.languages.charts.reader.layers import Layers, Shares
from progsmith.languages.charts.reader.page import runs

_MIN_COVER = 0.55
_CLIMB_COST = 0.04  # For each pixel up or down. A column on the line's own ink gains 1.
_HIDDEN_GAIN = 0.12  # For a column on another line's ink, which may cover this line.
_MAX_CORNERS = 40
_FINE_SPACING = 5
_NEAR_ENOUGH = 0.3  # The misfit that a line may have at the places that its axis names.

Curves = list[list[Point]]


class Traces(NamedTuple):
    xs: Floats
    heights: Floats
    """[series, column]."""
    weights: Floats

    @property
    def span(self) -> tuple[float, float]:
        return float(self.xs[0]), float(self.xs[-1])

    def points(
        self, ticks: Sequence[float], finer: Sequence[Floats]
    ) -> tuple[Curves, Curves, bool]:
        """Return each line at the fewest even corners that fit all, and where the axis names it.

        Also say whether those are all of its points.
        """
        count, fine = len(self.heights), max(2, len(self.xs) // _FINE_SPACING)
        counts = {*range(2, min(fine, _MAX_CORNERS) + 1), fine}
        even = {n: self.misfit(np.linspace(*self.span, n)) for n in sorted(counts)}
        # More corners always fit a little better, so each one is penalised.
        few = (n for n in even if n <= _MAX_CORNERS)
        best = min(few, key=lambda n: (even[n] + 0.01 * count) * (1 + n / 20))
        best = fine if even[best] > 3 * even[fine] + 0.1 * count else best
        corners = np.linspace(*self.span, best)
        within = (
            self._within(xs, share) for share in (0.2, 0.85) for xs in (np.array(ticks), *finer)
        )
        named = [places for places in within if len(places) > 1]
        fitting = (p for p in named if self.misfit(p) < _NEAR_ENOUGH * count + 1.5 * even[best])
        drawn = self._curves(corners)
        if (places := next(fitting, None)) is not None:
            return drawn, self._curves(places), True
        as_many = [places for places in named if len(places) >= 0.8 * best]
        if not (as_many or (named and best > 3 * max(map(len, named)))):
            return drawn, drawn, True
        places = as_many[0] if as_many else max(named, key=len)
        sampled = [_at(places, curve) for curve in self._curves(np.linspace(*self.span, fine))]
        return drawn, sampled, bool(as_many)

    def _curves(self, corners: Floats) -> Curves:
        return [self._curve(at, corners) for at in range(len(self.heights))]

    def _within(self, places: Floats, share: float) -> Floats:
        """They must reach both ends of the lines, but for a share of their spacing."""
        first, last = self.span
        inside = places[(places > first - 12) & (places < last + 12)]
        slack = max(9, share * (last - first) / max(len(inside), 1))
        reaches = len(inside) and inside[0] < first + slack and inside[-1] > last - slack
        return inside if reaches else inside[:0]

    def misfit(self, corners: Floats) -> float:
        return sum(self._fitted(at, corners, 2)[1] for at in range(len(self.heights)))

    def _fitted(self, at: int, corners: Floats, passes: int) -> tuple[Floats, float]:
        is_between = (corners[0] - 2 < self.xs) & (self.xs < corners[-1] + 2)
        return _fit(self.xs, self.heights[at], self.weights[at] * is_between, corners, passes)

    def _curve(self, at: int, corners: Floats) -> list[Point]:
        """A line ends where it is last seen, unless another may hide the rest."""
        weights = self.weights[at]
        if (weights > 0.01).sum() < 3:
            return []
        seen, sure = (self.xs[weights > least] for least in (0, 0.01))
        spans = [run for run in runs(seen, 25) if np.isin(sure, run).sum() > 5] or [seen]
        fitted, slack = self._fitted(at, corners, 5)[0], max(14, 0.4 * np.diff(corners).min())
        pairs = zip(corners.tolist(), fitted.tolist(), strict=True)
        return [(x, y) for x, y in pairs if spans[0][0] - slack <= x <= spans[-1][-1] + slack]


def _at(places: Floats, curve: list[Point]) -> list[Point]:
    xs, ys = np.reshape(curve, (-1, 2)).T
    within = [x for x in places.tolist() if curve and xs[0] - 12 < x < xs[-1] + 12]
    return [(x, float(np.interp(x, xs, ys))) for x in within]


def trace_lines(layers: Layers) -> Traces:
    traces = [_trace(series, layers) for series in layers.alone]
    seen = np.flatnonzero(np.any([weights > 0.01 for _, weights in traces], axis=0))
    if len(seen) < 20:
        raise Unreadable("it has no lines in the colours of its legend")
    # A speck far from the rest is no part of any line.
    spans = [run for run in runs(seen, 8) if len(run) > 6] or [seen]
    columns = np.arange(spans[0][0], spans[-1][-1] + 1)
    heights, weights = (np.array(part)[:, columns] for part in zip(*traces, strict=True))
    return Traces(np.add(columns, 0.5), heights, weights)


def _trace(series: Shares, layers: Layers) -> tuple[Floats, Floats]:
    """Return the line's height in each column, and how far that can be trusted."""
    covered = _HIDDEN_GAIN * np.where(layers.maybe_hidden, 1.01, layers.inked > _MIN_COVER)
    gain = np.where(series > _MIN_COVER, series, covered).astype(np.float64)
    path = _best_path(np.ascontiguousarray(gain.T))
    columns = np.arange(len(path))
    rows = (path + np.arange(-12, 13)[:, None]).clip(0, len(series) - 1)
    on_line, near = series[path, columns] > _MIN_COVER, (rows, columns)
    # The middle of the unbroken run of ink that the path is on.
    ink = np.where(on_line, series[near], layers.inked[near])
    joined = np.vstack([np.cumprod(ink[12::-1] > 0, 0)[:0:-1], np.cumprod(ink[12:] > 0, 0)])
    mass = ink * joined
    heights = 0.5 + (mass * rows).sum(0) / mass.sum(0).clip(1e-6)
    crowded = (layers.inked[near] - series[near] > 0.25) | layers.hidden[near]
    touched = (crowded & (np.roll(joined, 1, 0) | np.roll(joined, -1, 0)).astype(bool)).any(0)
    beneath = (mass.sum(0) > _MIN_COVER) & ~layers.maybe_hidden[path, columns]
    unseen = np.where(beneath, 0.001, 1e-9 * layers.maybe_hidden[path, columns])
    weights = np.where(on_line, np.where(touched, 0.03, 1.0), unseen)
    return heights, weights


@compiled
def _best_path(gain: Floats) -> Integers:
    """Return the row in each column that gathers the most gain, less the cost of climbing."""
    columns, rows = gain.shape
    came_from = np.empty((columns, rows), np.int64)
    total = np.zeros(rows)
    for column in range(columns):
        source = came_from[column]
        source[:] = np.arange(rows)
        for row in range(1, rows):
            if total[row - 1] - _CLIMB_COST > total[row]:
                total[row], source[row] = total[row - 1] - _CLIMB_COST, source[row - 1]
        for row in range(rows - 2, -1, -1):
            if total[row + 1] - _CLIMB_COST > total[row]:
                total[row], source[row] = total[row + 1] - _CLIMB_COST, source[row + 1]
        total += gain[column]
    path = np.empty(columns, np.int64)
    row = int(total.argmax())
    for column in range(columns - 1, -1, -1):
        path[column] = row
        row = came_from[column, row]
    return path


def _fit(
    xs: Floats, heights: Floats, weights: Floats, corners: Floats, passes: int
) -> tuple[Floats, float]:
    """Return the heights at the corners, by robust least squares, and the error."""
    count = len(corners)
    place = np.interp(xs, corners, np.arange(count))
    before = place.astype(int).clip(0, count - 2)
    share = place - before
    basis = np.zeros((len(xs), count))
    basis[np.arange(len(xs)), before], basis[np.arange(len(xs)), before + 1] = 1 - share, share
    bends = np.diff(np.eye(count), 2, axis=0)
    stiffness = 0.002 * bends.T @ bends + 1e-9 * np.eye(count)
    trust = weights
    for _ in range(passes):
        weighted = basis.T * trust
        fitted = np.linalg.solve(weighted @ basis + stiffness, weighted @ heights)
        errors = (basis @ fitted - heights) ** 2
        trust = weights / (1 + errors)
    return np.asarray(fitted, float), float(weights @ np.log1p(errors) / max(weights.sum(), 1e-9))
