"""Read the labels along an axis, which may lie flat, stand on end or slant."""

from dataclasses import replace

import cv2
import numpy as np

from progsmith.common.arrays import Flags
from progsmith.languages.charts.chart import Box, Element
from progsmith.languages.charts.reader.ocr import recognise
from progsmith.languages.charts.reader.page import Page, blobs, dilated
from progsmith.languages.charts.reader.text import (
    find_lines,
    label,
    letter_ink,
    read_box,
    read_label,
)

_WORD_GAP, _WIDE_GAP = 9, 14
_MAX_LABELS = 100


def labels_beside(page: Page, edge: float) -> list[Element]:
    """Read the labels that end nearest to the left of `edge`."""
    letters = letter_ink(page)
    letters[:, max(0, int(min(edge, page.plot.left or edge)) - 3) :] = False
    letters &= ~_tick_marks(letters.T, page.plot.left).T
    boxes = [box.mirrored(letters.shape[1]) for box in _lines_from_axis(letters[:, ::-1])]
    boxes = [box for box in boxes if page.plot.top < box.y < page.plot.bottom]
    nearest = max((box.right for box in boxes), default=0)
    boxes = [box for box in boxes if box.right > nearest - 6][:_MAX_LABELS]
    return [read_label(page, box) for box in boxes]


def labels_below(page: Page, edge: float, bars: list[Box]) -> list[Element]:
    """Read the first row of labels under `edge`."""
    letters = letter_ink(page)
    has_axis = page.plot.bottom < len(letters)
    letters[: int(max(edge, page.plot.bottom if has_axis else 0)) + 4] = False
    letters &= ~_tick_marks(letters, page.plot.bottom)
    letters[:, : max(0, int(page.plot.left) - 60)] = False
    words, numbers = blobs(dilated(letters, 2, 2))
    words = [word for word in words if word.area > 50 and word.box.right > page.plot.left + 4]
    if not words:
        return []
    top = min(word.box.top for word in words) + 2
    first = max((word for word in words if word.box.top < top + 5), key=lambda word: word.area)
    slant = _slant(letters & (numbers == first.number))
    if max(first.box.width, first.box.height) < 20 or abs(slant) < 12:
        flat = _first_row([line.box for line in find_lines(letters, _WIDE_GAP)], page, top)
        parts = [part for box in flat for part in _split(box, bars, letters)]
        labels = [read_label(page, box) for box in parts]
        return [one if one.box in flat else replace(one, doubtful=True) for one in labels]
    if abs(slant) < 78:
        return _slanted(page, letters, slant, top, bars)
    on_end = [box.transposed() for box in _lines_from_axis(letters.T)]
    boxes = _first_row(on_end, page, top)
    longest = sorted(boxes, key=lambda box: -box.height)[:2]
    turns = max((1, 3), key=lambda n: sum(read_box(page, box, n).confidence for box in longest))
    return [read_label(page, box, turns) for box in boxes]


def _lines_from_axis(letters: Flags) -> list[Box]:
    """Find lines that run from the axis to the right, and keep them clear of the axis's title.

    The title is turned by 90 degrees, so it looks like single letters. Only wider text is joined
    across a wide gap.
    """
    boxes: list[Box] = []
    for box in sorted(line.box for line in find_lines(letters, _WORD_GAP) if line.box.width > 2):
        reach = box._replace(left=box.left - _WIDE_GAP)
        if box.width > 16 and (before := next(filter(reach.overlaps, boxes), None)):
            boxes[boxes.index(before)] = Box.around([before, box])
        else:
            boxes.append(box)
    return boxes


def _tick_marks(letters: Flags, axis: float) -> Flags:
    parts, numbers = blobs(letters)
    thin = (part for part in parts if part.box.width <= 3)
    touching = [p.number for p in thin if min(abs(p.box.top - axis), abs(p.box.bottom - axis)) < 8]
    return np.isin(numbers, touching)


def _first_row(boxes: list[Box], page: Page, top: float) -> list[Box]:
    inside = [box for box in boxes if box.top < top + 6 and box.x > page.plot.left]
    return sorted(inside)[:_MAX_LABELS]


def _slant(mask: Flags) -> float:
    """Return the direction of a word in degrees, clockwise from flat, between -90 and 90."""
    moments = cv2.moments(mask.astype(np.uint8))
    return float(np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"])) / 2)


def _split(box: Box, bars: list[Box], letters: Flags) -> list[Box]:
    """Separate labels that run together. Each is centred on its bar, which tells where it ends."""
    above = [bar.x for bar in bars if box.left < bar.x < box.right]
    parts, left = [], box.left
    for middle in above[:-1]:
        right = max(2 * middle - left, left + 4)
        parts.append(box._replace(left=left, right=right - 1))
        rest = np.flatnonzero(letters[box._replace(left=right + 2).pixels].any(0))
        left = right + 2 + int(rest[0]) if len(rest) else right
    return [part for part in (*parts, box._replace(left=left)) if part.width > 2]


def _slanted(
    page: Page, letters: Flags, slant: float, top: float, bars: list[Box]
) -> list[Element]:
    """Read the labels in a turned copy of the picture, and set each under its bar."""
    side = int(np.hypot(*letters.shape))
    turn = cv2.getRotationMatrix2D((letters.shape[1] / 2, len(letters) / 2), slant, 1)
    turn[:, 2] += (side - np.array(letters.shape[::-1])) / 2
    shade = np.where(dilated(letters, 1, 1), page.shade, 0).astype(np.uint8)
    turned = np.asarray(cv2.warpAffine(shade, turn, (side, side), flags=cv2.INTER_CUBIC), np.uint8)
    back = cv2.invertAffineTransform(turn)
    found, anchors = [], []
    for line in find_lines(turned > 80, _WIDE_GAP)[:_MAX_LABELS]:
        box = line.box
        ends = [back @ (x, box.y, 1) for x in (box.left, box.right)]
        upper = min(ends, key=lambda end: end[1])
        if upper[1] < top + 12:
            found.append(recognise(255 - turned[box.grown(2).pixels]))
            anchors.append((upper[0], np.mean(ends, axis=0)[0]))
    if not found:
        return []
    # A slanted label meets its tick with its upper end, or else is centred on it.
    misses = np.abs(np.subtract.outer(anchors, [bar.x for bar in bars])).min(0).sum(1)
    places = np.array(anchors)[:, misses.argmin()]
    places += np.median([bar.x - places[np.abs(places - bar.x).argmin()] for bar in bars])
    boxes = (Box(x - 6, top, x + 6, top + 12) for x in places.tolist())
    return list(map(label, boxes, found))
