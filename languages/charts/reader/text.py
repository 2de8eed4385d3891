"""Find lines of text by their dark, grey letters. It is far cheaper than a neural detector."""

from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.languages.charts.chart import LABEL, Box, Element, Unreadable
from progsmith.languages.charts.reader.ocr import Text, recognise
from progsmith.languages.charts.reader.page import Levels, Page, blobs, dilated, morph_open

_MIN_CONFIDENCE, _MIN_CONFIDENCE_IF_CROSSED = 0.9, 0.995
_MAX_LETTER_HEIGHT = 24
_MAX_LETTERS = 1500


class Line(NamedTuple):
    box: Box
    baseline: float
    letters: int


def letter_ink(page: Page) -> Flags:
    grey_areas = dilated(morph_open(page.solid & page.grey, 5, 5), 1, 1)
    return page.grey & (page.shade > 80) & ~grey_areas & ~page.straight_lines


def find_lines(mask: Flags, gap: int) -> list[Line]:
    """Chain letters from left to right, over gaps of up to `gap` pixels."""
    boxes = (part.box for part in blobs(mask)[0])
    parts = [box for box in boxes if 4 < box.height <= _MAX_LETTER_HEIGHT and box.width < 80]
    if len(parts) > _MAX_LETTERS:
        raise Unreadable("it has too much text or fine detail")
    chains: list[list[Box]] = []
    for part in sorted(parts):
        if chain := next((each for each in reversed(chains) if _continues(each, part, gap)), None):
            chain.append(part)
        else:
            chains.append([part])
    # The baseline is the first quartile of the bottoms, since most letters may have descenders.
    lines = [
        Line(Box.around(chain), sorted(b.bottom for b in chain)[(len(chain) - 1) // 4], len(chain))
        for chain in chains
    ]
    words = [line.box for line in lines if line.letters > 1]
    # A descender may be found apart from its letter, and must not count as a line.
    return [
        one for one in lines if one.letters > 1 or not any(map(one.box.grown(1).overlaps, words))
    ]


def read_label(page: Page, box: Box, turns: int = 0) -> Element:
    """Read the text in a box, after some quarter turns to the left."""
    found = read_box(page, box, turns)
    is_crossed = (~page.grey[box.pixels]).any() and found.confidence < _MIN_CONFIDENCE_IF_CROSSED
    return label(box, found, cut=bool(is_crossed) or _is_cut(page, box))


def read_box(page: Page, box: Box, turns: int = 0) -> Text:
    def read(shade: Levels) -> Text:
        return recognise(np.rot90(255 - shade, turns).astype(np.uint8))

    area = box.grown(2).pixels
    found = read(shade := page.shade[area])
    if found.confidence < _MIN_CONFIDENCE and (coloured := ~page.grey[area]).any():
        # A line runs behind the text. Try again with the colour wiped off.
        wiped = np.where(coloured, (2 * shade - page.ink[area]).clip(0), shade)
        return max(found, read(wiped), key=lambda text: text.confidence)
    return found


def label(box: Box, found: Text, *, cut: bool = False) -> Element:
    return Element(LABEL, box, text=found.text, doubtful=cut or found.confidence < _MIN_CONFIDENCE)


def _is_cut(page: Page, box: Box) -> bool:
    """Whether a letter may be lost: past the edge of the picture, or against a solid mark."""
    height, width = page.ink.shape
    at_edge = min(box.left, box.top, width - box.right, height - box.bottom) < 6
    return at_edge or bool(page.solid[box._replace(right=box.right + 3).pixels].any())


def _continues(chain: list[Box], part: Box, gap: int) -> bool:
    if part.left - max(box.right for box in chain[-3:]) > gap:
        return False
    last = Box.around(chain[-3:])
    shared = min(last.bottom, part.bottom) - max(last.top, part.top)
    return shared >= 0.6 * min(last.height, part.height)
