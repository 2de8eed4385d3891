"""Find lines of text by their dark, grey letters. It is far cheaper than a neural detector."""

from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.languages.charts.chart import LABEL, Box, Element, Unreadable
from progsmith.languages.charts.picture import Pixels
from progsmith.languages.charts.reader.ocr import Text, recognise
from progsmith.languages.charts.reader.page import Levels, Page, blobs, dilated, morph_open

_MIN_CONFIDENCE, _MIN_CONFIDENCE_IF_CROSSED = 0.9, 0.995
_MAX_LETTER_HEIGHT = 24
_MAX_LETTERS = 1500


@dataclass(frozen=True)
class Line:
    box: Box
    baseline: float
    letters: int


def letter_ink(page: Page) -> Flags:
    grey_areas = dilated(morph_open(page.solid & page.grey, 5, 5), 1, 1)
    return page.grey & (page.shade > 80) & ~grey_areas & ~page.straight_lines


def find_lines(mask: Flags, gap: int) -> list[Line]:
    """Chain letters from left to right, over gaps of up to `gap` pixels."""
    parts = [
        p.box for p in blobs(mask)[0] if 4 < p.box.height <= _MAX_LETTER_HEIGHT and p.box.width < 80
    ]
    if len(parts) > _MAX_LETTERS:
        raise Unreadable("it has too much text or fine detail")
    chains: list[list[Box]] = []
    for part in sorted(parts):
        chain = next((chain for chain in reversed(chains) if _continues(chain, part, gap)), None)
        if chain is None:
            chains.append([part])
        else:
            chain.append(part)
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
    area = box.grown(2).pixels
    shade = page.shade[area]
    found = recognise(np.rot90(_as_crop(shade), turns))
    if found.confidence < _MIN_CONFIDENCE and (coloured := ~page.grey[area]).any():
        # A line runs behind the text. Try again with the colour wiped off.
        wiped = np.where(coloured, (2 * shade - page.ink[area]).clip(0), shade)
        return max(found, recognise(np.rot90(_as_crop(wiped), turns)), key=lambda t: t.confidence)
    return found


def label(box: Box, found: Text, *, cut: bool = False) -> Element:
    return Element(LABEL, box, text=found.text, doubtful=cut or found.confidence < _MIN_CONFIDENCE)


def _as_crop(shade: Levels) -> Pixels:
    return np.asarray(255 - shade, np.uint8)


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
