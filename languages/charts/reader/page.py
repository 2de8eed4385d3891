"""A picture made ready for reading: on white, at a standard size, with masks of what it holds."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats
from progsmith.languages.charts.chart import Box, Colour
from progsmith.languages.charts.picture import Pixels

Levels = NDArray[np.int16]

GREY = 26  # The most that the channels of a grey differ by, JPEG's noise included.
_STRAIGHT_LINE = 26  # No stroke of a letter is this long.


class Blob(NamedTuple):
    box: Box
    area: int
    number: int


def blobs(mask: Flags, connectivity: int = 8) -> tuple[list[Blob], NDArray[Any]]:
    """Return the connected parts of a mask, and the number of the part at each pixel."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(
        mask.astype(np.uint8), None, None, None, connectivity
    )
    rows = enumerate(stats.tolist()[1:], 1)
    return [Blob(Box(x, y, x + w, y + h), area, n) for n, (x, y, w, h, area) in rows], numbers


def morph_open(mask: Flags, height: int, width: int) -> Flags:
    """Keep the pixels that a rectangle of this odd size can cover without leaving the mask."""
    shape = np.ones((height | 1, width | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, shape), bool)


def dilated(mask: Flags, rows: int, columns: int) -> Flags:
    """Grow a mask by so many pixels on each side."""
    shape = np.ones((2 * rows + 1, 2 * columns + 1), np.uint8)
    return np.asarray(cv2.dilate(mask.astype(np.uint8), shape), bool)


def runs(places: NDArray[Any], gap: float) -> list[NDArray[Any]]:
    """Split sorted places wherever two are more than `gap` apart."""
    return np.split(places, np.flatnonzero(np.diff(places) > gap) + 1)


def apart(one: Colour, other: Colour) -> int:
    return max(abs(a - b) for a, b in zip(one, other, strict=True))


def median_colour(pixels: Pixels) -> Colour:
    return tuple(np.median(pixels.reshape(-1, 3), axis=0).astype(int).tolist())


@dataclass(frozen=True)
class Page:
    pixels: Pixels
    original: Pixels
    is_dark: bool
    gain: Floats
    """What each channel was multiplied by, to make the paper white."""

    @classmethod
    def of(cls, original: Pixels) -> "Page":
        """Invert a dark picture, and whiten a tinted page or plot."""
        is_dark = (
            max(np.median(part.max(2)) for part in (original[::4, ::4], original[[0, -1]])) < 110
        )
        pixels = 255 - original if is_dark else original
        sample = pixels[::4, ::4].reshape(-1, 3)
        tinted, gain = sample[(sample.min(1) > 185) & (sample.min(1) < 248)], np.ones(3)
        if len(tinted):
            paper = median_colour(tinted)
            if (np.abs(tinted - np.array(paper)).max(1) < 8).sum() > len(sample) / 4:
                gain = 255 / np.array(paper)
        whitened = np.asarray((pixels * gain).round().clip(0, 255), np.uint8)
        return cls(whitened, original, bool(is_dark), gain)

    def true_colour(self, colour: Colour) -> Colour:
        own = np.round(colour / np.where(np.array(colour) < 255, self.gain, 1)).astype(int)
        return tuple((255 - own if self.is_dark else own).tolist())

    @cached_property
    def is_noisy(self) -> bool:
        """JPEG leaves specks in the paper around marks."""
        rough = np.abs(np.diff(self.original[..., 1].astype(np.int16), axis=1))
        return bool(((rough > 0) & (rough < 5)).sum() > 1.2 * (rough > 30).sum())

    @property
    def noise(self) -> int:
        """How far two samples of one colour may differ in a channel."""
        return 20 if self.is_noisy else 10

    @cached_property
    def ink(self) -> Levels:
        """How far each pixel is from white, in the channel where that is most."""
        return np.asarray(255 - reduce(np.minimum, self.pixels.transpose(2, 0, 1)), np.int16)

    @cached_property
    def shade(self) -> Levels:
        """How far each pixel is from white, in the channel where that is least."""
        return np.asarray(255 - reduce(np.maximum, self.pixels.transpose(2, 0, 1)), np.int16)

    @cached_property
    def grey(self) -> Flags:
        return self.ink - self.shade <= GREY

    @cached_property
    def solid(self) -> Flags:
        """Ink that is too thick to be a letter or a line."""
        marked = self.ink > 22
        change = cv2.morphologyEx(self.pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        even = reduce(np.maximum, change.transpose(2, 0, 1)) < 30
        return dilated(morph_open(marked & even, 3, 3), 2, 2) & marked

    @cached_property
    def straight_lines(self) -> Flags:
        """Long, straight, grey lines: axes, grids and frames."""
        strong = self.grey & (self.ink > 50) & ~self.solid
        return morph_open(strong, 1, _STRAIGHT_LINE) | morph_open(strong, _STRAIGHT_LINE, 1)

    @cached_property
    def rules(self) -> Flags:
        """The rows where a line runs across the whole picture, as under a heading."""
        return dilated(
            np.broadcast_to((self.ink > 22).mean(1)[:, None] > 0.95, self.ink.shape), 1, 0
        )

    @cached_property
    def plot(self) -> Box:
        """The inside of the axes, or the whole picture if it has none."""
        height, width = self.ink.shape
        dark = (self.grey & (self.ink > 100)) | (self.shade > 150)
        # Only the outer side of an axis is sure, since dark bars may stand on the inner one.
        upright = sorted(part.box for part in blobs(morph_open(dark, height // 3, 1))[0])[:20]
        corners = [
            Box(y_axis.left + 3, y_axis.top, x_axis.right, x_axis.bottom - 3)
            for x_axis in (part.box for part in blobs(morph_open(dark, 1, width // 4))[0][-20:])
            for y_axis in upright
            if abs(x_axis.left - y_axis.left) < 12 and abs(y_axis.bottom - x_axis.bottom) < 12
        ]
        whole = Box(0, 0, width, height)
        return max(corners, key=lambda box: box.width * box.height, default=whole)


def shrunk(pixels: Pixels, scale: float) -> Pixels:
    if scale >= 1:
        return pixels
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
