"""Follow each line through dashes and crossings, and fit it with straight pieces."""

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.compiled import compiled
from progsmith.languages.charts.chart import Element, Unreadable, line_pieces
from progsmith.languages.charts.reader.layers import Layers, Shares
from progsmith.languages.charts.reader.page import runs

_MIN_COVER = 0.55
_CLIMB_COST = 0.04  # For each pixel up or down. A column on the line's own ink gains 1.
_HIDDEN_GAIN = 0.12  # For a column on another line's ink, which may cover this line.
_MAX_CORNERS = 40
_FINE_SPACING = 5


def read_lines(layers: Layers) -> list[Element]:
    traces = [_trace(series, layers) for series in layers.alone]
    seen = np.flatnonzero(np.any([weights > 0.01 for _, weights in traces], axis=0))
    if len(seen) < 20 or not (layers.alone > _MIN_COVER).any():
        raise Unreadable("it has a legend, but no lines in those colours")
    # A speck far from the rest is no part of any line.
    spans = [run for run in runs(seen, 8) if len(run) > 6] or [seen]
    columns = np.arange(spans[0][0], spans[-1][-1] + 1)
    heights, weights = (np.array(part)[:, columns] for part in zip(*traces, strict=True))
    xs: Floats = np.add(columns, 0.5)
    corners = _corners(xs, heights, weights)
    elements = []
    for colour, height, weight in zip(layers.colours, heights, weights, strict=True):
        if (weight > 0.01).sum() >= 3:
            fitted, _ = _fit(xs, height, weight, corners)
            points = list(zip(corners.tolist(), fitted.tolist(), strict=True))
            elements += line_pieces(points, colour)
    return elements


def _trace(series: Shares, layers: Layers) -> tuple[Floats, Floats]:
    """Return the line's height in each column, and how far that can be trusted."""
    unseen = _HIDDEN_GAIN * np.where(layers.maybe_hidden, 1.01, layers.inked > _MIN_COVER)
    gain = np.where(series > _MIN_COVER, series, unseen).astype(np.float64)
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
    weights = np.where(on_line, np.where(touched, 0.03, 1.0), 0.001 * beneath)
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


def _corners(xs: Floats, heights: Floats, weights: Floats) -> Floats:
    """Return the fewest evenly spaced corners that fit all lines, or else closely spaced ones."""

    def misfit(count: int) -> float:
        corners = np.linspace(xs[0], xs[-1], count)
        return sum(_fit(xs, *line, corners, 2)[1] for line in zip(heights, weights, strict=True))

    fine = max(2, len(xs) // _FINE_SPACING)
    misfits = {count: misfit(count) for count in range(2, min(fine, _MAX_CORNERS) + 1)}
    # More corners always fit a little better, so each one is penalised.
    count = min(misfits, key=lambda n: (misfits[n] + 0.01 * len(heights)) * (1 + n / 20))
    if misfits[count] > 3 * misfit(fine) + 0.1 * len(heights):
        count = fine
    return np.linspace(xs[0], xs[-1], count)


def _fit(
    xs: Floats, heights: Floats, weights: Floats, corners: Floats, passes: int = 5
) -> tuple[Floats, float]:
    """Return the heights at the corners, by robust least squares, and the error."""
    count = len(corners)
    place = (xs - corners[0]) / (corners[1] - corners[0])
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
