"""Find a pie, and the angle of each slice."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.charts.chart import PIE, SLICE, Box, Colour, Datum, Element, Unreadable
from progsmith.languages.charts.reader.finding import Finding, Sheet
from progsmith.languages.charts.reader.legend import entry_for, find_legend
from progsmith.languages.charts.reader.numbers import Number, last_number
from progsmith.languages.charts.reader.page import (
    Page,
    apart,
    blobs,
    dilated,
    median_colour,
    morph_open,
    runs,
)
from progsmith.languages.charts.reader.text import Line, blocks, joined

_RAYS = 3600
_RINGS = np.linspace(0.7, 0.95, 15)
_SAME_COLOUR, _THINNEST = 40, 12  # The second is in rays.
_FARTHEST, _UNRELATED = 2.0, 1.0


def find_disc(page: Page) -> Box | None:
    """Return the box of a large ellipse of ink. It may have a hole, and thin gaps."""
    closed = ~dilated(~dilated(page.solid, 3, 3), 3, 3)
    parts, numbers = blobs(morph_open(closed, 9, 9))
    largest = max(parts, key=lambda part: part.area, default=None)
    if largest is None or min(largest.box.width, largest.box.height) < 50:
        return None
    shape = (numbers == largest.number).astype(np.uint8)
    rim = outline = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]
    if not 0.7 < cv2.contourArea(outline) / (largest.box.width * largest.box.height) < 0.82:
        return None
    for share in (90, 75, 60, 60):  # Refit without what sticks out, such as a swatch that touches.
        (x, y), (across, down), tilt = cv2.fitEllipse(rim.astype(np.float32))
        if not min(across, down) > 40:
            return None
        if 45 < tilt < 135:
            across, down = down, across
        off = np.abs(np.hypot(*((outline - (x, y)) / (across / 2, down / 2)).T) - 1)
        rim = outline[off <= np.percentile(off, share)]
    if not np.percentile(off, 70) < 0.025:
        return None
    x, y = x + 0.5, y + 0.5
    return Box(x - across / 2, y - down / 2, x + across / 2, y + down / 2)


def read_pie(sheet: Sheet, disc: Box) -> Finding:
    page, (xs, ys) = sheet.page, _rings(disc, sheet.page)
    samples = page.pixels[ys, xs].astype(np.float64)
    legend = find_legend(page, sheet.lines, pie=disc)
    colours = [entry.swatch.colour for entry in legend]
    if not legend or (shares := _shares(samples, colours)).sum(1).mean() < 0.9:
        legend, colours = [], _slice_colours(samples, page)
        shares = _shares(samples, colours)
    angles, sizes = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False), shares.mean(0)
    middles = np.angle(np.exp(1j * angles) @ shares)
    lines = [line for line in sheet.lines if line not in {entry.line for entry in legend}]
    names, numbers = _labels(lines, disc, middles, sizes, named=not legend)
    entries = legend or [entry_for(line, colours[at]) for at, line in names.items()]
    if not entries:
        raise Unreadable("the pie has no legend or labels")
    called = {entry.swatch.colour: entry.label.text for entry in entries}
    elements, data = [*chain.from_iterable(entry[:2] for entry in entries)], list[Datum]()
    ratios = [number.value / max(sizes[at], 1e-3) for at, number in numbers.items()]
    total = float(np.median(ratios)) if ratios else 100.0
    unit = next((number.unit for number in numbers.values()), "%")
    for at in np.argsort((middles - sizes * np.pi + np.pi / 2 + 0.05) % (2 * np.pi)).tolist():
        rays, colour, size = np.flatnonzero(shares[:, at] > 0.5), colours[at], float(sizes[at])
        across, down = [disc.x, *xs[rays, -1].tolist()], [disc.y, *ys[rays, -1].tolist()]
        box = Box(min(across), min(down), max(across), max(down)).grown(0.025 * disc.width)
        elements.append(Element(SLICE, box, colour, size=360 * size))
        drawn, doubt = float(f"{size * total:.3g}"), "" if colour in called else "it has no label"
        if (number := numbers.get(at)) and abs(number.value - drawn) > 0.015 * total + number.step:
            doubt = f"its label says {number.value:g}, but it is drawn as {drawn:g}"
        value, source = (number.value, "label") if number else (drawn, "angle")
        name = called.get(colour, f"no. {len(data) + 1}")
        data.append(Datum(name, "", value, unit, colour, box, source, doubt))
    frame = Box.around([disc, *(entry.label.box for entry in entries if not legend)])
    return Finding(PIE, elements, data, frame, entries)


def _rings(disc: Box, page: Page) -> tuple[Integers, Integers]:
    """Return the column and the row at each [ray, ring]."""
    angles = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)[:, None]
    height, width = page.ink.shape
    xs = disc.x + _RINGS * np.cos(angles) * disc.width / 2
    ys = disc.y + _RINGS * np.sin(angles) * disc.height / 2
    return xs.clip(0, width - 1).astype(int), ys.clip(0, height - 1).astype(int)


def _shares(samples: Floats, colours: list[Colour]) -> Floats:
    """Return how much of each ray has each colour."""
    distances = np.stack([np.abs(samples - colour).sum(2) for colour in colours], axis=2)
    nearest, known = distances.argmin(2), distances.min(2) < _SAME_COLOUR
    # The blend at an edge may look like a third slice, so a sample must agree with its neighbours.
    known &= (nearest == np.roll(nearest, 5, 0)) & (nearest == np.roll(nearest, -5, 0))
    shares = np.zeros((_RAYS, len(colours)))
    rays = np.arange(_RAYS)
    for ring in range(len(_RINGS)):
        if len(seen := np.flatnonzero(known[:, ring])):
            place = np.interp(rays, seen, np.arange(len(seen)), period=_RAYS).round().astype(int)
            gap = np.abs((seen[place] - rays + _RAYS // 2) % _RAYS - _RAYS // 2)
            shares[rays, nearest[seen[place], ring]] += gap < _RAYS / 60
    return np.asarray(shares / shares.sum(1, keepdims=True).clip(1))


def _slice_colours(samples: Floats, page: Page) -> list[Colour]:
    """Return those that many rays in a row have, all along their length."""
    rays, colours = np.median(samples, axis=1), list[Colour]()
    is_even = np.abs(rays - np.roll(rays, _THINNEST, 0)).max(1) < page.noise
    flat = runs(np.flatnonzero(is_even & (rays.min(1) < 240)), 1)
    for run in sorted(flat, key=len, reverse=True):
        colour = median_colour(rays[run].astype(np.uint8)) if len(run) > 3 else None
        if colour and all(apart(colour, other) > page.noise for other in colours):
            colours.append(colour)
    if not colours:
        raise Unreadable("the pie has no slices of one colour")
    return colours


def _labels(
    lines: Sequence[Line], disc: Box, middles: Floats, sizes: Floats, named: bool
) -> tuple[dict[int, Line], dict[int, Number]]:
    """Give slices the names, and the numbers, that point most nearly at them."""
    pairs: list[tuple[Line, str, Number | None]] = []
    for block in blocks(line for line in lines if _reach(line.box, disc) < _FARTHEST):
        # A number ends a label, so one that is close below is another.
        ends = [at + 1 for at, line in enumerate(block) if last_number(line)[1] or not named]
        for start, end in pairwise(sorted({0, *ends, len(block)})):
            pairs.append((whole := joined(block[start:end]), *last_number(whole)))
    valued = [pair for pair in pairs if pair[2]]
    numbers = {at: valued[row] for at, row in _matched(valued, disc, middles, sizes).items()}
    names = {at: pair for at, pair in numbers.items() if pair[1]} if named else {}
    rest = [at for at in range(len(sizes)) if at not in names]
    bare = [pair for pair in pairs if pair not in numbers.values() and named]
    bare = [(line, line.text, None) for line, *_ in bare]
    matched = _matched(bare, disc, middles[rest], sizes[rest])
    names |= {rest[at]: bare[row] for at, row in matched.items()}
    lines_of = {at: replace(line, text=name) for at, (line, name, _) in names.items()}
    return lines_of, {at: number for at, (*_, number) in numbers.items() if number}


def _matched(
    labels: Sequence[tuple[Line, str, Number | None]], disc: Box, middles: Floats, sizes: Floats
) -> dict[int, int]:
    costs = np.zeros((len(sizes), len(labels)))
    for column, (line, _, number) in enumerate(labels):
        box, reach = line.box, _reach(line.box, disc)
        x = float(np.clip(disc.x, box.left, box.right)) if reach > 1 else box.x
        turn = np.abs(np.angle(np.exp(1j * (np.arctan2(box.y - disc.y, x - disc.x) - middles))))
        astray = max(reach - 1.25, 0.3 - reach, 0)
        costs[:, column] = (turn - np.pi * sizes).clip(0) + turn / 4 + astray
        if number and number.unit == "%":
            costs[:, column] += (30 * np.abs(number.value / 100 - sizes)).clip(0, 0.6) - 0.3
    pairs = zip(*linear_sum_assignment(costs.clip(None, _UNRELATED)), strict=True)
    return {int(at): int(column) for at, column in pairs if costs[at, column] < _UNRELATED}


def _reach(box: Box, disc: Box) -> float:
    """How far its nearest point is from the middle, in radii."""
    return 2 * box.distance(disc.x, disc.y) / disc.width
