"""Find the dots of each series, including those that other dots partly or wholly cover."""

import cv2
import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.charts.chart import Element, Unreadable, dot
from progsmith.languages.charts.reader.layers import Layers, Shares
from progsmith.languages.charts.reader.page import blobs, runs

_MIN_INK = 1.5  # Pixels of a dot that must show.


def read_dots(layers: Layers) -> list[Element]:
    whole = _whole_dots(layers)
    if len(whole) < 2:
        raise Unreadable("it has a legend, but no dots in those colours")
    radius = float(np.median(whole[:, 2]))
    columns = _columns(layers, whole[:, 0], radius)
    heights = np.array([[_height(ink, layers, x, radius) for x in columns] for ink in layers.alone])
    shared = np.isfinite(heights).mean() > 0.5
    elements = []
    for colour, seen in zip(layers.colours, heights, strict=True):
        if np.isfinite(seen).any():
            filled = _fill_hidden_dots(seen, heights, columns, layers) if shared else seen
            points = zip(columns.tolist(), filled.tolist(), strict=True)
            elements += [dot((x, y), radius, colour) for x, y in points if np.isfinite(y)]
    return elements


def _whole_dots(layers: Layers) -> Floats:
    """Return the x, y and radius of each dot of the usual size that nothing covers."""
    found = []
    for ink in layers.alone:
        for box, size, _ in blobs(ink > 0.5)[0]:
            if box.width > 3 and abs(box.width - box.height) <= 1 and size > 0.6 * box.width**2:
                rows, columns = area = box.grown(1).pixels
                moments = cv2.moments(ink[area])
                mass = moments["m00"]
                x, y = columns.start + moments["m10"] / mass, rows.start + moments["m01"] / mass
                found.append((x + 0.5, y + 0.5, np.sqrt(mass / np.pi)))
    dots = np.array(found).reshape(-1, 3)
    return dots[np.abs(dots[:, 2] / np.percentile(dots[:, 2], 70) - 1) < 0.08] if found else dots


def _columns(layers: Layers, xs: Floats, radius: float) -> Floats:
    """Return the x of each column of dots, whether or not it has a whole one."""
    columns = [float(np.median(run)) for run in runs(np.sort(xs), 2)]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(0.6 * radius) + 1,) * 2)
    solid = cv2.erode((layers.inked > 0.5).astype(np.uint8), disc).astype(bool)
    for part in blobs(solid & ~layers.hidden)[0]:
        narrow = 0.4 * radius < part.box.width < 1.5 * radius
        if narrow and np.abs(np.subtract(columns, part.box.x)).min() > 1.5 * radius:
            columns.append(part.box.x)
    found = np.sort(columns)
    if len(found) < 3:
        return found
    # Where the columns are evenly spaced, that places them better, and shows any that is missing.
    steps = np.cumsum([0, *np.round(np.diff(found) / np.median(np.diff(found)))])
    pitch, start = np.polyfit(steps, found, 1)
    even = np.abs(start + pitch * steps - found).max() < 1.5
    return start + pitch * np.arange(steps[-1] + 1) if even else found


def _height(series: Shares, layers: Layers, x: float, radius: float) -> float:
    """Place a disc so that it holds the series' ink and no background. NaN if too little shows."""
    strip = slice(max(0, int(x - radius - 1)), int(x + radius + 2))
    ink, blank = series[:, strip], (1 - layers.inked[:, strip]) * ~layers.hidden[:, strip]
    sure = ink * (ink > 0.7)
    if sure.sum() < _MIN_INK:
        return np.nan
    across = np.arange(strip.start, strip.start + ink.shape[1]) + 0.5 - x

    def discs(ys: Floats, rows: slice) -> Floats:
        down = np.arange(len(ink))[rows] + 0.5 - ys[:, None]
        return np.asarray((radius + 0.5 - np.hypot(down[..., None], across)).clip(0, 1))

    def fit_scores(ys: Floats) -> Floats:
        rows = slice(max(0, int(ys[0] - radius - 1)), int(ys[-1] + radius + 2))
        shapes = discs(ys, rows)
        held = np.minimum(shapes, ink[rows]).sum((1, 2))
        return np.asarray(held - (shapes + blank[rows] - 1).clip(0).sum((1, 2)))

    near = np.convolve(sure.sum(1), np.ones(2 * round(radius) + 1), "same")
    best, height = _MIN_INK - 0.15 * radius**2, np.nan
    for _ in range(3):  # Specks of text, or the rim of another dot, may have the colour too.
        middle = float(near.argmax()) + 0.5
        ys = np.arange(middle - 2 * radius, middle + 2 * radius, 0.5)
        ys = ys[fit_scores(ys).argmax()] + np.arange(-2, 2, 0.05)
        scores = fit_scores(ys)
        y = float(ys[scores >= scores.max() - 0.3].mean())
        rows = slice(max(0, int(y - radius - 1)), int(y + radius + 2))
        if scores.max() > best and (discs(np.array([y]), rows) * sure[rows]).sum() >= _MIN_INK:
            best, height = scores.max(), y
        near[max(0, int(middle - 2 * radius)) : int(middle + 2 * radius)] = 0
        if near.max() < max(_MIN_INK, best):
            break
    return height


def _fill_hidden_dots(seen: Floats, heights: Floats, columns: Floats, layers: Layers) -> Floats:
    """Place each unseen dot under the legend, or under the dot nearest to its expected height."""
    filled = seen.copy()
    while len(missing := np.flatnonzero(np.isnan(filled))):
        known = np.flatnonzero(np.isfinite(filled))
        at = missing[np.abs(missing[:, None] - known).min(1).argmin()]
        nearest = known[np.argsort(np.abs(known - at), kind="stable")[:3]]
        if known[0] < at < known[-1] or len(known) == 1:
            expected = float(np.interp(columns[at], columns[known], filled[known]))
        else:
            trend = np.polyfit(columns[nearest], filled[nearest], 1)
            expected = float(np.polyval(trend, columns[at]))
        others = heights[np.isfinite(heights[:, at]), at]
        rows = np.flatnonzero(layers.hidden[:, int(columns[at])]) + 0.5
        to_legend = np.abs(rows - expected).min(initial=np.inf)
        to_dot = np.abs(others - expected).min(initial=np.inf)
        is_under_dot = to_dot < to_legend + 1
        filled[at] = others[np.abs(others - expected).argmin()] if is_under_dot else expected
    return filled
