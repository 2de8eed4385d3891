"""Find bars, and the label of each. Horizontal bars are found as upright ones in a rotated copy."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from progsmith.languages.charts.chart import BAR, HORIZONTAL, VERTICAL, Box, Element, Unreadable
from progsmith.languages.charts.reader.page import Page, blobs, median_colour, morph_open
from progsmith.languages.charts.reader.ticks import labels_below, labels_beside

_MAX_SWATCH = 34


class Bars(NamedTuple):
    kind: str
    page: Page
    """Turned so that the bars stand upright."""
    boxes: list[Box]
    baseline: float


def find_bars(page: Page) -> list[Bars]:
    """Return each orientation in which the rectangles are equally wide and share a baseline."""
    height, width = page.ink.shape
    parts, _ = blobs(morph_open(page.solid, 5, 5))
    boxes = [part.box for part in parts if part.area > 0.93 * part.box.width * part.box.height]
    if not boxes or max(max(box.width, box.height) for box in boxes) < 0.15 * height:
        return []
    found = []
    for kind in (VERTICAL, HORIZONTAL):
        upright = boxes if kind == VERTICAL else [box.mirrored(width).transposed() for box in boxes]
        ends = np.array([(box.bottom, box.top) for box in upright])
        support = [(np.abs(ends - end).min(1) <= 3).sum() for end in ends.T.ravel()]
        baseline = float(ends.T.ravel()[np.argmax(support)])
        # The swatch of a legend is the one rectangle that may be off the baseline.
        on_baseline = np.abs(ends - baseline).min(1) <= 3
        is_large = [max(box.width, box.height) > _MAX_SWATCH for box in upright]
        upright = list(compress(upright, on_baseline | is_large))
        widths = [box.width for box in upright]
        if max(support) == len(upright) and np.ptp(widths) <= 3 + 0.1 * max(widths):
            turned = page if kind == VERTICAL else Page(np.rot90(page.pixels).copy())
            found.append(Bars(kind, turned, sorted(upright), baseline))
    return found


def read_bars(page: Page, layouts: list[Bars]) -> tuple[str, list[Element]]:
    found = [(bars.kind, elements) for bars in layouts if (elements := _read(page, bars))]
    if not found:
        raise Unreadable("its bars do not each have a label on the axis")
    # A lone bar fits both orientations, but only one axis has words.
    return max(found, key=lambda r: np.mean([e.text[:1].isalpha() for e in r[1] if e.text]))


def _read(page: Page, bars: Bars) -> list[Element]:
    lowest = max(box.bottom for box in bars.boxes)
    if bars.kind == VERTICAL:
        labels = labels_below(page, lowest, bars.boxes)
        places = [label.box.x for label in labels]
    else:
        labels = labels_beside(page, page.ink.shape[1] - lowest)
        places = [label.box.y for label in labels]
    width = float(np.median([box.width for box in bars.boxes]))
    unnamed, elements = list(bars.boxes), []
    for label, place in zip(labels, places, strict=True):
        box = next((box for box in unnamed if abs(box.x - place) < max(6, width / 3)), None)
        if box:
            unnamed.remove(box)
        bar = _measure_bar(bars, box) if box else _measure_thin_bar(bars, place, width)
        if bars.kind == HORIZONTAL:
            bar = replace(bar, box=bar.box.transposed().mirrored(page.ink.shape[1]))
        elements += [label, bar]
    return [] if unnamed or not any(label.text for label in labels) else elements


def _measure_bar(bars: Bars, box: Box) -> Element:
    """Place the bar's free end to a fraction of a pixel, by how much its last rows are inked."""
    inside = bars.page.pixels[box.grown(-1).pixels]
    colour, along = median_colour(inside), np.median(inside, axis=1)
    if morph_open(np.abs(along - colour).max(1, keepdims=True) > 50, 7, 1).any():
        raise Unreadable("its bars are stacked")
    rises = abs(box.bottom - bars.baseline) <= abs(box.top - bars.baseline)
    end = box.top if rises else box.bottom
    rows = Box(box.left + 1, end - 2, box.right - 1, end + 2).pixels
    cover = np.median(bars.page.ink[rows], axis=1) / (255 - min(colour))
    beyond = float(np.where(cover > 0.2, cover, 0).clip(0, 1).sum()) - 2
    return Element(BAR, box, colour, size=bars.baseline - end + (beyond if rises else -beyond))


def _measure_thin_bar(bars: Bars, place: float, width: float) -> Element:
    """Measure a bar that is too short to be solid, or has no length at all."""
    area = Box(place - width / 3, bars.baseline - 6, place + width / 3, bars.baseline + 6).pixels
    rows = np.median(bars.page.pixels[area], axis=1)
    # Axes and grid lines go on past the bar's side.
    side = int(np.clip(place - width / 2 - 3, 0, bars.page.ink.shape[1] - 1))
    ink = np.abs(rows - bars.page.pixels[area[0], side]).max(1)
    ink[ink < 30] = 0
    length = float(ink.sum() / max(ink.max(), 128))
    if ink[7:].sum() > ink[:6].sum():
        length = -length
    top, bottom = sorted([bars.baseline - length, bars.baseline])
    box = Box(place - width / 2, top, place + width / 2, bottom)
    return Element(BAR, box, tuple(rows[ink.argmax()].astype(int).tolist()), size=length)
