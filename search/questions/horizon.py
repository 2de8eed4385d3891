"""The best score within 0 to 3 edges of each node, kept up to date as a graph changes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.common.compiled import compiled

WEIGHTS = np.array([0.5, 0.25, 0.15, 0.1])
"""How much the best score within each distance counts."""

_END = -1


class Horizon:
    def __init__(self) -> None:
        self._best = np.full((64, len(WEIGHTS)), -np.inf)
        self._first_arc = np.full(64, _END)
        self._arcs = np.full((128, 2), _END)
        """Linked lists of neighbours: each row is a node, and the row of the next arc."""
        self._arc_count = 0
        self._changed: list[int] = []
        self._outlook = np.zeros(64)

    def set_score(self, node: int, score: float) -> None:
        if node == len(self._best):
            self._best = _doubled(self._best, -np.inf)
            self._first_arc = _doubled(self._first_arc, _END)
            self._outlook = _doubled(self._outlook, 0)
        self._best[node, 0] = score
        self._changed.append(node)

    def connect(self, first: int, second: int) -> None:
        if self._arc_count == len(self._arcs):
            self._arcs = _doubled(self._arcs, _END)
        for source, target in (first, second), (second, first):
            self._arcs[self._arc_count] = target, self._first_arc[source]
            self._first_arc[source] = self._arc_count
            self._arc_count += 1
        self._changed += first, second

    def outlook(self) -> Floats:
        """Return each node's weighted sum of best scores. Rows past the last node mean nothing."""
        changed = np.array(self._changed, np.int64)
        _spread(changed, self._best, self._first_arc, self._arcs, self._outlook)
        self._changed.clear()
        return self._outlook


def _doubled(array: NDArray[Any], filler: float) -> NDArray[Any]:
    return np.concatenate((array, np.full_like(array, filler)))


@compiled
def _spread(
    touched: Integers, best: Floats, first_arc: Integers, arcs: Integers, outlook: Floats
) -> None:
    """Recompute one distance at a time, and only beside the nodes that changed at the last."""
    stale = set(touched)
    changed = list(touched)
    for distance in range(1, len(WEIGHTS)):
        nearby = set(touched)
        for node in changed:
            nearby.add(node)
            arc = first_arc[node]
            while arc != _END:
                nearby.add(arcs[arc, 0])
                arc = arcs[arc, 1]
        changed.clear()
        for node in nearby:
            value = best[node, distance - 1]
            arc = first_arc[node]
            while arc != _END:
                value = max(value, best[arcs[arc, 0], distance - 1])
                arc = arcs[arc, 1]
            if value != best[node, distance]:
                best[node, distance] = value
                changed.append(node)
                stale.add(node)
    for node in stale:
        outlook[node] = 0
        for distance in range(len(WEIGHTS)):
            outlook[node] += WEIGHTS[distance] * best[node, distance]
