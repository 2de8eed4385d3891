"""Find the pieces nearest to many shapes quickly, to screen them. Its twin is `Measure.of`."""

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.common.compiled import vectorised
from progsmith.languages.sequences.terms.measures import FLAT, Measure, Signal

_Singles = NDArray[np.float32]
_PLACES_AT_ONCE = 2000


class Pieces:
    """Every piece of a signal that shapes of one kind are compared with.

    They are held about zero and in single precision, with each one's sum of squares as a last
    point. A squared distance is then a dot product, but for a constant.
    """

    def __init__(self, kind: Measure, signal: Signal) -> None:
        self.points, is_scaled = len(kind.shape), kind.statistic == "z_distance"
        means, places = signal.means(self.points, kind.step), signal.places(self.points, kind.step)
        low, high = (-1, 1) if is_scaled else (means.min(), means.max())
        self._centre, self._scale = float(low + high) / 2, float(high - low) / 2 or 1.0
        floors = FLAT * np.abs(signal.values).max(axis=1) + 1e-300 if is_scaled else np.zeros(0)
        means = (means - self._centre) / self._scale
        self._held = _cut(means, places, self.points, kind.step, floors)

    def shapes(self, examples: Integers, places: Integers) -> Floats:
        """Return those pieces, in the signal's units: examples x points."""
        held: Floats = self._held[examples, :-1, places].astype(float)
        return held * self._scale + self._centre

    def nearest(self, shape: Floats) -> Floats:
        """Return each example's best match to a shape."""
        places = (self._probes(shape[None])[0] @ self._held).argmin(axis=1)
        return self.shapes(np.arange(len(places)), places)

    def least_distances(self, shapes: Floats) -> _Singles:
        """Return examples x shapes, but for a common factor."""
        probes, (examples, _, places) = self._probes(shapes), self._held.shape
        stride = max(_PLACES_AT_ONCE // places, 1)
        groups = (self._held[at : at + stride] for at in range(0, examples, stride))
        least = np.vstack([_least(group.transpose(0, 2, 1) @ probes.T) for group in groups])
        return np.asarray(np.sqrt(np.maximum(least + (probes[:, :-1] ** 2).sum(axis=1) / 4, 0)))

    def _probes(self, shapes: Floats) -> _Singles:
        probes = np.ones((len(shapes), self.points + 1), np.float32)
        probes[:, :-1] = -2 * (shapes - self._centre) / self._scale
        return probes


@vectorised
def _cut(means: Floats, places: Integers, points: int, step: int, floors: Floats) -> _Singles:
    """Return examples x (points + 1) x places. Given `floors`, each piece is standardised."""
    examples, count = places.shape
    held = np.zeros((examples, points + 1, count), np.float32)
    pieces, shift, scale = np.empty((points, count)), np.zeros(count), np.ones(count)
    for example in range(examples):
        for point in range(points):
            for at in range(count):
                pieces[point, at] = means[example, np.uint64(places[example, at] + point * step)]
        if len(floors):
            shift[:], scale[:] = 0, 0
            for point in range(points):
                for at in range(count):
                    shift[at] += pieces[point, at] / points
            for point in range(points):
                for at in range(count):
                    scale[at] += (pieces[point, at] - shift[at]) ** 2
            for at in range(count):
                scale[at] = 1 / (np.sqrt(scale[at] / points) + floors[example])
        for point in range(points):
            for at in range(count):
                value = np.float32((pieces[point, at] - shift[at]) * scale[at])
                held[example, point, at] = value
                held[example, points, at] += value * value
    return held


@vectorised
def _least(squares: _Singles) -> _Singles:
    """As `squares.min(axis=1)`, which is slow where the last axis is short."""
    least = np.empty((squares.shape[0], squares.shape[2]), np.float32)
    for example in range(squares.shape[0]):
        for shape in range(squares.shape[2]):
            least[example, shape] = squares[example, 0, shape]
        for place in range(1, squares.shape[1]):
            for shape in range(squares.shape[2]):
                square, before = squares[example, place, shape], least[example, shape]
                least[example, shape] = square if square < before else before
    return least
