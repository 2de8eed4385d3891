"""Find the rectangles of one flat colour, though text and grid lines may lie over them."""

from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from progsmith.common.arrays import Flags
from progsmith.languages.charts.chart import Box, Colour, Unreadable
from progsmith.languages.charts.reader.page import GREY, Page, apart, blobs, median_colour

_MOST_PARTS, _PALEST = 3000, 16


class Rectangle(NamedTuple):
    box: Box
    colour: Colour


def find_rectangles(page: Page, text: Flags) -> list[Rectangle]:
    smooth = cv2.medianBlur(page.pixels, 3)
    change = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    is_even = reduce(np.maximum, change.transpose(2, 0, 1)) < (22 if page.is_noisy else 9)
    parts, numbers = blobs(is_even & (page.ink > _PALEST), connectivity=4)
    if len(parts := [part for part in parts if part.area >= 6]) > _MOST_PARTS:
        raise Unreadable("it has too much fine detail")
    pieces, alike = [], page.noise
    for box, _, number in parts:
        own = numbers[box.pixels] == number
        if not text[box.pixels][own].all():
            pieces.append(Rectangle(box.grown(1), median_colour(smooth[box.pixels][own])))
    for _ in range(2):
        pieces = _merged(page, _merged(page, pieces, text, True), text, False)
    found = []
    for box, colour in pieces:
        is_own = np.abs(smooth[box.pixels].astype(np.int16) - colour).max(2) < 2 * alike
        is_own &= page.ink[box.pixels] > _PALEST / 2
        thin, long = sorted([box.width, box.height])
        is_whole = (is_own | text[box.pixels]).mean() > (0.75 if thin < 9 else 0.87)
        is_rule = thin < 4.5 or (thin < 6.5 and long > 12 * thin and page.is_noisy)
        is_border = min(*box[:2], *np.subtract(text.shape[::-1], box[2:])) < 1
        is_furniture = np.ptp(colour) <= GREY and (is_rule or is_border)
        if is_whole and not is_furniture and (is_own & ~text[box.pixels]).sum() > 8:
            found.append(Rectangle(_to_its_edges(page, box, colour), colour))
    return found


def _merged(page: Page, pieces: list[Rectangle], text: Flags, is_upright: bool) -> list[Rectangle]:
    """Join the pieces of one colour that only text, or a thin line that is not paper, parts."""
    ink, over = (page.ink, text) if is_upright else (page.ink.T, text.T)
    turned = [Rectangle(box if is_upright else box.transposed(), colour) for box, colour in pieces]
    kept: list[Rectangle] = []
    for box, colour in sorted(turned, key=lambda piece: piece.box.top):
        for at, (above, its_colour) in reversed([*enumerate(kept)]):
            is_within = above.left - 3 < box.left and box.right < above.right + 3
            is_in_line = abs(above.left - box.left) < 3 and abs(above.right - box.right) < 3
            is_inside = is_within and box.top < above.bottom
            if not (is_in_line or is_inside) or apart(colour, its_colour) > page.noise:
                continue
            gap = Box(box.left, above.bottom - 1, box.right, box.top + 1).pixels
            between, depth = ink[gap], box.top - above.bottom
            is_inked = (
                not between.size or np.median(between, axis=1).min() > (255 - min(colour)) / 2
            )
            is_text = between.size and over[gap].mean() > 0.6 and (between > _PALEST).mean() > 0.55
            if (depth < 4 and is_inked) or (depth < 60 and is_text):
                kept[at] = Rectangle(Box.around([above, box]), its_colour)
                break
        else:
            kept.append(Rectangle(box, colour))
    return [Rectangle(box if is_upright else box.transposed(), colour) for box, colour in kept]


def _to_its_edges(page: Page, box: Box, colour: Colour) -> Box:
    """Place each edge to a fraction of a pixel, by how much of the colour the next pixels have."""
    edges = []
    for side, outwards in enumerate((-1, -1, 1, 1)):
        pixels = page.pixels if side % 2 else page.pixels.transpose(1, 0, 2)
        own = box if side % 2 else box.transposed()
        rows = round(box[side]) - (outwards > 0) + outwards * np.arange(-1, 5)
        across = (
            np.median(pixels[rows.clip(0, len(pixels) - 1), own.grown(-1).pixels[1]], axis=1)
            - colour
        )
        beyond = across[-1]
        shares = 1 - (across[:-1] @ beyond / max(beyond @ beyond, 1)).clip(0, 1)
        more = (np.minimum.accumulate(shares).sum() - 2) * (np.abs(beyond).max() > _PALEST)
        edges.append(box[side] + outwards * float(np.clip(more, -1, 3)))
    return Box(*edges)
