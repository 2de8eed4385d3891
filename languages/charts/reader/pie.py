"""Find a pie, and the angle of each slice."""

from itertools import chain

import cv2
import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.charts.chart import SLICE, SWATCH, Box, Colour, Element, Unreadable
from progsmith.languages.charts.reader.legend import Entry
from progsmith.languages.charts.reader.page import Page, blobs, dilated, median_colour, morph_open
from progsmith.languages.charts.reader.text import find_lines, letter_ink, read_label

_RAYS = 3600
_RINGS = np.linspace(0.7, 0.95, 15)
_SAME_COLOUR = 40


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


def read_pie(page: Page, disc: Box, legend: list[Entry]) -> list[Element]:
    xs, ys = _rings(disc, page)
    samples = page.pixels[ys, xs].astype(np.float64)
    legend = legend or _labels_at_the_rim(page, disc, samples)
    if not legend:
        raise Unreadable("the pie has no legend or labels")
    colours = [entry.swatch.colour for entry in legend]
    shares = _shares(samples, colours)
    if shares.sum(1).mean() < 0.9:
        raise Unreadable("the pie has slices that nothing names")
    elements = list(chain(*legend))
    for colour, share in zip(colours, shares.T, strict=True):
        rays = np.flatnonzero(share > 0.5)
        across, down = [disc.x, *xs[rays, -1].tolist()], [disc.y, *ys[rays, -1].tolist()]
        box = Box(min(across), min(down), max(across), max(down)).grown(0.025 * disc.width)
        elements.append(Element(SLICE, box, colour, size=360 * float(share.mean())))
    return elements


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


def _labels_at_the_rim(page: Page, disc: Box, samples: Floats) -> list[Entry]:
    """Give each label at the rim a made-up swatch, so that programs for legends work here too."""
    entries: dict[Colour, tuple[float, Entry]] = {}
    for line in find_lines(letter_ink(page), 9):
        box = line.box
        x = (box.left if box.x > disc.x else box.right) - disc.x
        if 1 < (reach := 2 * np.hypot(x / disc.width, (box.y - disc.y) / disc.height)) < 1.3:
            ray = round(np.arctan2(box.y - disc.y, x) / (2 * np.pi) * _RAYS)
            colour = median_colour(samples[ray].astype(np.uint8))
            swatch = Element(SWATCH, box._replace(left=box.left - 2, right=box.left - 1), colour)
            off = abs(reach - 1.1)
            if colour not in entries or off < entries[colour][0]:
                entries[colour] = off, Entry(read_label(page, box), swatch)
    return [entry for _, entry in entries.values()]
