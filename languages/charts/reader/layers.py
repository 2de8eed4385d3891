"""Split the plot into a layer for each series, by the colours in the legend."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags
from progsmith.languages.charts.chart import Box, Colour
from progsmith.languages.charts.reader.legend import Entry
from progsmith.languages.charts.reader.page import GREY, Page, dilated, morph_open
from progsmith.languages.charts.reader.text import Line

Shares = NDArray[np.float32]

_FAINT = 0.3
_CLEAN_NOISE, _JPEG_NOISE = 14.0, 70.0


class Layers(NamedTuple):
    colours: list[Colour]
    alone: Shares
    """[series, row, column]: how much of a pixel that series alone covers."""
    inked: Shares
    """How much of a pixel any series covers."""
    hidden: Flags
    """Where the legend hides any mark."""
    maybe_hidden: Flags
    """`hidden`, and the whole inside of the legend's frame."""


def separate(
    page: Page, plot: Box, colours: list[Colour], legend: Sequence[Entry], text: Sequence[Line]
) -> Layers:
    inks, ink = 255 - np.array(colours, np.float32), 255 - page.pixels.astype(np.float32)
    usable = np.zeros(page.ink.shape, bool)
    usable[plot.grown(-1).pixels] = True
    hidden = np.zeros_like(usable)
    for entry in legend:
        hidden[entry.swatch.box.grown(2.4).pixels] = True
    for line in *text, *(entry.line for entry in legend):
        area = line.box.grown(2).pixels
        is_grey = np.ptp(line.colour) <= GREY + 10
        hidden[area] |= (
            dilated(page.grey[area] & (page.shade[area] > 30), 1, 1) if is_grey else True
        )
    noise, maybe_hidden = _JPEG_NOISE if page.is_noisy else _CLEAN_NOISE, np.zeros_like(usable)
    if legend and (frame := _frame(page, Box.around(e.box for entry in legend for e in entry[:2]))):
        border = np.zeros_like(usable)
        border[frame.grown(2).pixels] = True
        border[frame.grown(-2).pixels] = False
        hidden |= border
        maybe_hidden[frame.pixels] = True
        _restore_behind_legend(ink, inks, frame.grown(-2), hidden, noise)
    usable &= ~hidden & ~_grid(page, plot) & ~page.rules & (ink.max(2) > 14)

    rows, columns = np.nonzero(usable)
    cover, error = _unmix(ink[rows, columns], inks)
    # The anti-aliased edge of a dark line has the colour of a pale line's centre. But a centre is
    # as dark as any pixel beside it.
    darkness = ink.sum(2) * usable
    nearby = cv2.dilate(darkness, np.ones((3, 3), np.uint8))[rows, columns]
    relative_darkness = nearby[:, None] / inks.sum(1)
    is_edge = darkness[rows, columns] < 0.9 * nearby
    too_pale = (relative_darkness - 1.1).clip(0, 1) * is_edge[:, None]
    too_dark = (0.9 - relative_darkness).clip(0)
    best = (error + 8 * too_pale + 12 * too_dark).argmin(1)
    chosen = np.arange(len(best)), best
    pure = error[chosen] < noise * (0.5 + 0.5 * cover[chosen])
    alone = np.zeros((len(colours), *usable.shape), np.float32)
    alone[best, rows, columns] = cover[chosen] * pure
    inked = np.zeros(usable.shape, np.float32)
    inked[rows, columns] = np.where(page.grey[rows, columns] & ~pure, 0, cover[chosen])
    inked[morph_open(inked > 0.3, 3, 3) & ~dilated(inked < 0.3, 1, 1)] = 1
    return Layers(colours, alone, inked, hidden, maybe_hidden | hidden)


def _unmix(found: Shares, inks: Shares) -> tuple[Shares, Shares]:
    """Fit each pixel as a blend of each ink with white. Return the ink's share, and the error."""
    cover = (found @ inks.T / (inks**2).sum(1)).clip(0, 1)
    return cover, np.linalg.norm(found[:, None] - cover[..., None] * inks, axis=2)


def _grid(page: Page, plot: Box) -> Flags:
    """Grey lines that cross the whole plot. A grey series stops short of the axes."""

    def crossing(marked: Flags) -> Flags:
        at_an_edge = marked[:, :6].all(1) | marked[:, -6:].all(1)
        return np.asarray(at_an_edge & (marked.mean(1) > 0.5))

    area, grid = plot.grown(-2).pixels, np.zeros(page.ink.shape, bool)
    marked = page.ink[area] > 8
    lines = (crossing(marked)[:, None] | crossing(marked.T)) & marked & page.grey[area]
    if lines.any():
        grid[area] = lines & (page.ink[area] < 1.9 * np.median(page.ink[area][lines]))
    return grid


def _frame(page: Page, entries: Box) -> Box | None:
    """Return the frame that is drawn around the legend, if it has one."""
    line = page.grey & (page.ink > 30)
    rows, columns = entries.pixels
    full_rows, full_columns = line[:, columns].mean(1) > 0.85, line[rows].mean(0) > 0.85

    def side(full: Flags, start: float, step: int) -> float | None:
        places = range(int(start) + 2 * step, int(start) + 28 * step, step)
        return next((at + 0.5 for at in places if 0 <= at < len(full) and full[at]), None)

    left, right = side(full_columns, entries.left, -1), side(full_columns, entries.right, 1)
    top, bottom = side(full_rows, entries.top, -1), side(full_rows, entries.bottom, 1)
    if [left, top, right, bottom].count(None) > 1:
        return None
    loose = entries.grown(10)
    return Box(left or loose.left, top or loose.top, right or loose.right, bottom or loose.bottom)


def _restore_behind_legend(
    ink: Shares, inks: Shares, inside: Box, hidden: Flags, noise: float
) -> None:
    """Restore the marks that show faintly through a legend, or else mark all of it as hidden."""
    area = inside.pixels
    behind = ink[area][~hidden[area]]
    behind = behind[np.ptp(behind, axis=1) >= 2]
    cover, error = _unmix(behind, inks)
    covers = cover[np.arange(len(behind)), error.argmin(1)]
    strength = float(np.percentile(covers, 85)) if len(covers) > 10 else 0.0
    if strength > _FAINT:
        return
    if strength and noise == _CLEAN_NOISE:  # Amplifying a JPEG would amplify its noise too.
        ink[area] = (ink[area] / strength).clip(0, 255)
    else:
        hidden[area] = True
