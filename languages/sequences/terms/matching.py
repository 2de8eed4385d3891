"""Compare many shapes with every piece quickly, to screen them. Its twin is `Measure.of`."""

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.compiled import vectorised
from progsmith.languages.sequences.terms.fitting import Values
from progsmith.languages.sequences.terms.measures import FLAT, Measure, Signal

_CLEAR = np.float32(1e-3)
"""A level lies just clear of a real score, which rounding could put on either side."""


class Pieces:
    """Every piece of a signal that shapes of one kind are compared with.

    They are held about zero and in single precision, with each one's sum of squares as a last
    point. A piece's *score* is then a dot product: the lower, the better it matches.
    """

    def __init__(self, kind: Measure, signal: Signal) -> None:
        self._kind, self._places, is_scaled = kind, kind.places(signal), kind.match == "z_distance"
        points = kind.points(signal)
        low, high = (-1, 1) if is_scaled else (points.min(), points.max())
        self._centre, self._scale = float(low + high) / 2, float(high - low) / 2 or 1.0
        floors = FLAT * np.abs(signal.values).max(axis=1) + 1e-300 if is_scaled else np.zeros(0)
        points = np.ascontiguousarray((points - self._centre) / self._scale)
        self._held = _cut(points, self._places, len(kind.shape), kind.step, floors)

    def shapes(self, examples: Integers, places: Integers) -> Floats:
        """Return those pieces, in the signal's units: examples x points."""
        held: Floats = self._held[examples, :-1, places].astype(float)
        return held * self._scale + self._centre

    def nearest(self, shape: Floats) -> Floats:
        """Return each example's best match to a shape."""
        places = (self._probes(shape[None])[0] @ self._held).argmin(axis=1)
        return self.shapes(np.arange(len(places)), places)

    def scan(self, shapes: Floats, examples: Integers, shares: Floats) -> tuple[Floats, ...]:
        """Each shape's level is passed by about its share of the pieces of its example.

        Return the levels, and as shapes x examples: the best match, its place, and the share.
        The best match of a swing is negated, so that less is better in every kind.
        """
        probes, counts = self._probes(shapes), self._places.argmax(axis=1) + 1
        ranked = np.sort((probes[:, None] @ self._held[examples])[:, 0], axis=1)
        levels = ranked[np.arange(len(shapes)), (shares * ranked.shape[1]).astype(int)] + _CLEAR
        least, places, passed = _scan(self._held, counts, np.ascontiguousarray(probes.T), levels)
        places = np.take_along_axis(self._places, places.astype(np.int64), axis=1)
        levels, least = (self._match(scores.astype(float), probes) for scores in (levels, least))
        if self._kind.match == "swing":
            levels, passed = -levels, counts[:, None] - passed
        return levels, least.T, 1.0 * places.T, passed.T / counts

    def _probes(self, shapes: Floats) -> Values:
        probes = np.ones((len(shapes), shapes.shape[1] + 1), np.float32)
        probes[:, :-1] = -2 * (shapes - self._centre) / self._scale
        if self._kind.match == "swing":
            probes[:, :-1], probes[:, -1] = -shapes / shapes.shape[1], 0
        return probes

    def _match(self, scores: Floats, probes: Values) -> Floats:
        if self._kind.match == "swing":
            return scores * self._scale
        squares = np.maximum(scores + (probes[:, :-1] ** 2).sum(axis=1) / 4, 0)
        return np.asarray(np.sqrt(squares / len(self._kind.shape)) * self._scale)


@vectorised
def _cut(means: Floats, places: Integers, points: int, step: int, floors: Floats) -> Values:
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
def _scan(held: Values, counts: Integers, probes: Values, levels: Values) -> Values:
    """Return, as examples x shapes: the least score, its place, and the scores under the level."""
    shapes, examples = len(levels), len(held)
    found = np.zeros((3, examples, shapes), np.float32)
    for example in range(examples):
        scores = np.dot(held[example].T, probes)
        least = np.full(shapes, np.inf, np.float32)
        places, passed = np.zeros(shapes, np.float32), np.zeros(shapes, np.float32)
        for place in range(counts[example]):
            row, here = scores[place], np.float32(place)
            for shape in range(shapes):
                score, before, earlier = row[shape], least[shape], places[shape]
                places[shape] = here if score < before else earlier
                least[shape] = score if score < before else before
                passed[shape] += np.float32(score < levels[shape])
        for shape in range(shapes):
            found[0, example, shape], found[1, example, shape] = least[shape], places[shape]
            found[2, example, shape] = passed[shape]
    return found
