"""Read lines and rows of dots, which a legend names, or a label near each."""

from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from progsmith.common.arrays import Flags, Floats
from progsmith.languages.charts.chart import (
    DOT_LINE,
    LINE,
    Box,
    Colour,
    Point,
    Unreadable,
    line_pieces,
)
from progsmith.languages.charts.reader.categories import Label, in_step, labels_below, names_at
from progsmith.languages.charts.reader.dots import read_dots
from progsmith.languages.charts.reader.finding import Finding, Sheet
from progsmith.languages.charts.reader.layers import Layers, separate
from progsmith.languages.charts.reader.legend import (
    Entry,
    entry_for,
    find_legend,
    is_patch,
    same_hue,
)
from progsmith.languages.charts.reader.lines import Traces, trace_lines
from progsmith.languages.charts.reader.numbers import Scale, find_axis
from progsmith.languages.charts.reader.page import GREY, Page, apart, median_colour, morph_open
from progsmith.languages.charts.reader.text import Line, blocks, joined, text_mask
from progsmith.languages.charts.reader.values import Mark, left_out, measured

_MOST_COLOURS, _MOST_WORDS, _LEAST_SPAN = 12, 9, 0.12
_FAR = 60  # In pixels, from a line to its name.


def read_curves(sheet: Sheet) -> Finding:
    page, width = sheet.page, sheet.page.ink.shape[1]
    legend = find_legend(page, sheet.lines)
    legend = legend if legend[1:] else []  # One name may as well stand at a line's end.
    lines = [line for line in sheet.lines if line not in {entry.line for entry in legend}]
    numbers = [number for number in sheet.numbers if number.whole in lines]
    left = find_axis(page, [n for n in numbers if n.line.box.x < 0.3 * width], is_upright=True)
    right = find_axis(page, [n for n in numbers if n.line.box.x > 0.7 * width], is_upright=True)
    axis = left or right
    lines = [t for t in lines if t not in {n.whole for s in (left, right) if s for n in s.numbers}]
    labels = _labels(lines, axis, page)
    plot = _plot(page, axis, labels)
    if page.solid[plot.pixels].mean() > 0.2:
        raise Unreadable("its filled areas are neither a pie nor bars")
    lines = [t for t in lines if not any(t.box.overlaps(label.line.box) for label in labels)]
    # A marker, or a bit of a line, may have been read as a letter.
    lines = [t for t in lines if t.text[1:] or np.ptp(t.colour) <= GREY or t.confidence > 0.99]
    text = text_mask(page.ink.shape, (line for line in lines if line.is_flat))
    colours = [entry.swatch.colour for entry in legend] or _stroke_colours(page, plot, text)
    if not colours:
        raise Unreadable("it has no pie, no bars and no lines")
    layers = separate(page, plot, colours, legend, [line for line in lines if line.is_flat])
    if is_dots := _are_dots(layers, legend):
        dots = read_dots(layers)
        curves = [[e.points[0] for e in dots if e.colour == colour] for colour in colours]
        drawn, is_whole = dots, True
    else:
        traces = trace_lines(layers)
        ticks = _ticks(labels, traces)
        labels = [label._replace(place=tick) for label, tick in zip(labels, ticks, strict=True)]
        corners, curves, is_whole = traces.points(ticks, _finer_ticks(labels))
        curves = curves if legend else _without_echoes(curves)
        drawn = [*chain.from_iterable(map(line_pieces, corners, colours))]
    named = legend or _named_nearby(colours, curves, [t for t in lines if t.box.y < plot.bottom])
    marks = _marks(colours, curves, named, labels)
    kept = [n for n in numbers if n.whole in lines and n.whole not in {e.line for e in named}]
    data = measured(marks, axis, kept)
    if left and right and len(right.numbers) > 2 and abs(left.slope / right.slope - 1) > 0.05:
        doubt = "it could be on either of two axes"
        data = [datum if datum.source == "label" else datum._replace(doubt=doubt) for datum in data]
    frame = Box.around([plot, *(label.line.box for label in labels), *([axis.box] if axis else [])])
    notes = [] if is_whole else ["only the points that its axis names are read, and it has more"]
    elements = [*chain.from_iterable(entry[:2] for entry in named), *drawn]
    return Finding(
        DOT_LINE if is_dots else LINE, elements, data, frame, named, notes + left_out(marks, data)
    )


def _labels(lines: Sequence[Line], axis: Scale | None, page: Page) -> list[Label]:
    """With no scale to say where the plot ends, they are the lowest of the fullest rows."""
    height, width = page.ink.shape
    if axis and len(axis.numbers) > 2:
        step = axis.box.height / (len(axis.numbers) - 1)
        edges = np.arange(axis.box.bottom - 4, min(axis.box.bottom + 1.1 * step, height), 30)
    else:
        edges = np.arange(height - 20, height / 3, -25)
    left = axis.box.right if axis and axis.box.x < width / 2 else 0
    found = [labels_below(lines, edge, (left + 25, width)) for edge in edges.tolist()]

    def worth(labels: list[Label]) -> float:
        span = labels[-1].place - labels[0].place if labels else 0
        return min(len(labels), 6) * span * (1.5 if in_step(labels) is not None else 1)

    best = max(found, key=worth, default=[])
    return best if best[1:] else []


def _plot(page: Page, axis: Scale | None, labels: Sequence[Label]) -> Box:
    left, top, right, bottom = page.plot
    if page.plot.height < len(page.ink):
        return page.plot
    if labels:
        bottom = min(label.line.box.top for label in labels) - 1
        pitch = (labels[-1].place - labels[0].place) / (len(labels) - 1)
        left, right = max(labels[0].place - pitch, 0), min(labels[-1].place + pitch, right)
    if axis:
        left = max(left, axis.box.right + 1) if axis.box.x < right / 2 else left
        top = max(axis.box.top - axis.box.height / max(len(axis.numbers) - 1, 4), 0)
    return Box(left, top, right, bottom)


def _stroke_colours(page: Page, plot: Box, text: Flags) -> list[Colour]:
    """Return the colours of the strokes that run across much of the plot, the longest first."""
    area = plot.grown(-2).pixels
    ink, marked = 255 - page.pixels[area].astype(np.float64), page.ink[area] > 45
    darkness = ink.sum(2)
    rules = morph_open(page.grey[area] & (page.ink[area] > 12), 1, int(0.5 * plot.width))
    rules |= page.rules[area]
    is_core = darkness >= cv2.dilate(darkness, np.ones((3, 3), np.uint8)) * 0.93
    is_pale_grey = page.grey[area] & (page.ink[area] < 95)
    rows, columns = np.nonzero(marked & is_core & ~text[area] & ~rules & ~is_pale_grey)
    inks, colours = ink[rows, columns], list[Colour]()
    while len(inks) and len(colours) < _MOST_COLOURS:
        tried = inks[:: max(len(inks) // 60, 1)]
        sizes = tried.sum(1)[:, None] / inks.sum(1)
        alike = same_hue(tried, inks, 0.99 if page.is_noisy else 0.996) & (sizes > 0.8)
        spans = [len(np.unique(columns[row])) for row in alike & (sizes < 1.25)]
        if max(spans) < _LEAST_SPAN * plot.width:
            break
        best = int(np.argmax(spans))
        found = inks[alike[best] & (sizes[best] < 1.25)]
        full = found[found.sum(1) >= np.percentile(found.sum(1), 60)]
        colours.append(median_colour((255 - full).astype(np.uint8)))
        # A thin line is paler where it falls between two rows of pixels.
        is_like = same_hue(tried[best : best + 1], inks, 0.985)[0]
        rest = ~(is_like & (sizes[best] > 0.75) & (sizes[best] < 1.9))
        inks, columns = inks[rest], columns[rest]
    return colours


def _without_echoes(curves: Sequence[list[Point]]) -> list[list[Point]]:
    """The blurred edge of a line may pass for a second line."""

    def echoes(curve: list[Point], other: dict[float, float]) -> bool:
        return sum(abs(other.get(x, -9) - y) < 5 for x, y in curve) > 0.7 * len(curve)

    return [
        [] if any(echoes(c, dict(o)) for o in curves[:at]) else c for at, c in enumerate(curves)
    ]


def _are_dots(layers: Layers, legend: Sequence[Entry]) -> bool:
    if legend and not np.median([is_patch(entry.swatch.box) for entry in legend]):
        return False
    inked = layers.inked > 0.5
    solid = cv2.dilate(morph_open(inked, 3, 3).astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    columns = np.flatnonzero(inked.any(0))
    is_sparse = len(columns) and len(columns) < 0.8 * np.ptp(columns)
    return bool(is_sparse and (inked & solid).sum() > 0.7 * inked.sum())


def _ticks(labels: Sequence[Label], traces: Traces) -> list[float]:
    """Labels at the ends may be pushed inwards, and slanted ones hang a little to one side."""
    places = np.array([label.place for label in labels])
    if len(places) > 3 and np.ptp(gaps := np.diff(places[1:-1])) < 4 + 0.1 * gaps.min():
        steps = np.arange(len(places))
        even = np.polyval(np.polyfit(steps[1:-1], places[1:-1], 1), steps)
        places = np.where(np.abs(even - places) < 20, even, places)
    if len(places) > 1 and not labels[0].line.is_flat:
        misses = np.subtract(traces.span, places[[0, -1]])
        near = misses[np.abs(misses) < 0.6 * np.median(np.diff(places))]
        places = min((places + shift for shift in (*near, near.sum() / 2, 0)), key=traces.misfit)
    return [*places.tolist()]


def _finer_ticks(labels: Sequence[Label]) -> list[Floats]:
    """Where the labels are whole numbers, the points may be at those between them too."""
    if (line := in_step(labels)) is None or not 0 < line[0] < 0.4:
        return []
    first = round(line[0] * labels[0].place + line[1])
    usual = line[0] * np.median(np.diff([label.place for label in labels]))
    values = (first + np.arange(-300, 900) * step for step in (10, 5, 2, 1) if step < usual + 0.5)
    return [(found - line[1]) / line[0] for found in values]


def _named_nearby(
    colours: Sequence[Colour], curves: Sequence[list[Point]], lines: Sequence[Line]
) -> list[Entry]:
    """A name in a line's colour is surely its own. Any other must be near it."""
    worded = (t for t in lines if t.has_letters and not t.text[0].isdigit())
    texts = [text for text in map(joined, blocks(worded)) if text.text.count(" ") < _MOST_WORDS]
    drawn = [at for at, curve in enumerate(curves) if curve]
    costs = np.full((len(drawn), len(texts)), 9.0 * _FAR)
    for row, at in enumerate(drawn):
        xs, ys = np.array(curves[at]).T
        fine = np.linspace(xs[0], xs[-1], 40)
        for column, line in enumerate(texts):
            gap = min(map(line.box.distance, fine, np.interp(fine, xs, ys)))
            inks = 255.0 - np.array([[colours[at]], [line.colour]])
            hue = float(inks[0, 0] @ inks[1, 0] / np.linalg.norm(inks, axis=2).clip(1).prod())
            if np.ptp(line.colour) > GREY + 10:
                costs[row, column] = gap / 8 + 900 * (1 - hue) + apart(colours[at], line.colour) / 8
                costs[row, column] = min(costs[row, column], 2 * gap + 45)
            elif len(line.text) < 40:
                off = abs(line.box.y - np.interp(line.box.x, xs, ys)) / 4
                costs[row, column] = gap + off + (10 if drawn[1:] else 35)
    pairs = zip(*linear_sum_assignment(costs.clip(0, _FAR)), strict=True)
    return [entry_for(texts[c], colours[drawn[r]]) for r, c in pairs if costs[r, c] < _FAR]


def _marks(
    colours: Sequence[Colour],
    curves: Sequence[list[Point]],
    named: Sequence[Entry],
    labels: Sequence[Label],
) -> list[Mark]:
    series = {entry.swatch.colour: entry.label.text for entry in named}
    xs = sorted({x for curve in curves for x, _ in curve})
    pitch = float(np.min(np.diff(xs), initial=60))
    names = names_at(xs, labels, min(0.4 * pitch, 4 if in_step(labels) is not None else 20))
    marks = []
    for number, (x, name) in enumerate(zip(xs, names, strict=True), 1):
        for colour, curve in zip(colours, curves, strict=True):
            if (y := dict(curve).get(x)) is not None:
                half, doubt = min(pitch / 2, 22), "" if name else "it has no label"
                box, reach = Box(x, y, x, y).grown(3), Box(x - half, y - 28, x + half, y + 28)
                called = name or f"no. {number}", series.get(colour, "")
                marks.append(Mark(*called, colour, box, -y, None, reach, doubt))
    return marks
