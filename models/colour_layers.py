"""The compact discriminator's fixed first layer: the pixels of each colour, as a few moments."""

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import compiled

_QUANTILES = (0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0)
_STRIPS = 8
_WHITE = 2**15 - 1
_LEAST_PIXELS = 6


@compiled
def colour_layers(picture: NDArray[np.uint8], shown: Flags, layers: NDArray[np.float32]) -> None:
    """Fill [layer, moment] for the commonest colours that show, the commonest first."""
    side = len(picture)
    rows, columns = np.nonzero(shown)
    codes, counts = np.empty(len(rows), np.int64), np.zeros(_WHITE + 1, np.int16)
    seen = [0][:0]
    for at in range(len(rows)):
        red, green, blue = picture[rows[at], columns[at]]
        code = codes[at] = np.int64(red // 8 * 1024 + green // 8 * 32 + blue // 8)
        if code != _WHITE:
            if not counts[code]:
                seen.append(int(code))
            counts[code] = min(counts[code] + 1, 2**15 - 1)
    sizes = np.array([counts[code] for code in seen])
    for layer, at in enumerate(np.argsort(-sizes, kind="mergesort")[: len(layers)]):
        if sizes[at] >= min(_LEAST_PIXELS, sizes.max()):
            pixels = np.flatnonzero(codes == seen[at])
            colour = picture[rows[pixels[0]], columns[pixels[0]]]
            is_bright = colour.max() - colour.min() > 24
            layers[layer] = _moments(rows[pixels], columns[pixels], is_bright, side)


@compiled
def _moments(rows: Integers, columns: Integers, is_bright: bool, side: int) -> Floats:
    """Return a layer's area and wiggle, its spread each way, and its height strip by strip."""
    count = len(rows)
    picks = np.array([round(share * (count - 1)) for share in _QUANTILES])
    per_column, sums, mass = np.zeros(side), np.zeros(side), np.zeros(_STRIPS)
    for at in range(count):
        per_column[columns[at]] += 1
        sums[columns[at]] += rows[at]
        mass[columns[at] * _STRIPS // side] += 1 / count
    used = np.flatnonzero(per_column)
    heights = sums[used] / per_column[used]
    line = np.interp(np.linspace(used[0], used[-1], 16), used, heights)
    bends = np.abs(line[2:] - 2 * line[1:-1] + line[:-2])
    area, thickness = 2 * np.sqrt(count) / side, count / len(used) / side
    usual, mean = np.log1p(np.median(bends)) / 4, np.log1p(bends.mean()) / 4
    across = np.searchsorted(np.cumsum(per_column), picks + 0.5)
    strips = np.interp(np.linspace(0.15 * side, 0.8 * side, _STRIPS), used, heights)
    places = np.concatenate((rows[picks] / side, across / side, strips / side)) - 0.5
    return np.concatenate((np.array([area, is_bright / 2, thickness, usual, mean]), places, mass))
