"""Find the highest of many changing values without looking at them all.

A tournament is a binary tree in an array. Entry 1 is the root, entry i holds the higher of 2i and
2i + 1, and the second half holds the values themselves.
"""

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.compiled import compiled

NOBODY = -1
_MAX_DEPTH = 64


@compiled
def of(values: Floats) -> Floats:
    """The number of values must be a power of two."""
    tree = np.concatenate((values, values))
    for at in range(len(values) - 1, 0, -1):
        tree[at] = max(tree[2 * at], tree[2 * at + 1])
    return tree


def entrants(tree: Floats) -> Floats:
    return tree[len(tree) // 2 :]


@compiled
def enter(tree: Floats, entrant: int, value: float) -> None:
    at = len(tree) // 2 + entrant
    while at and tree[at] != value:
        tree[at] = value
        value = max(value, tree[at ^ 1])
        at //= 2


@compiled
def winner(tree: Floats, noise: float, seed: int) -> int:
    """Return the first of the highest, as if each value had gained from 0 to `noise` at random.

    Only the largest gain in a subtree is drawn, and it goes to one half by lot. So a subtree that
    cannot win even with that gain is never opened.
    """
    size = len(tree) // 2
    best, chosen = -np.inf, NOBODY
    subtrees, sizes = np.ones(_MAX_DEPTH, np.int64), np.full(_MAX_DEPTH, size)
    gains = np.full(_MAX_DEPTH, noise * _uniform(seed, 0) ** (1 / size))
    waiting = 1
    while waiting:
        waiting -= 1
        at, half, gain = subtrees[waiting], sizes[waiting] // 2, gains[waiting]
        if tree[at] + gain <= best:
            continue
        if not half:
            best, chosen = tree[at] + gain, at - size
            continue
        left, right = gain, gain * _uniform(seed, 2 * at) ** (1 / half)
        if _uniform(seed, 2 * at + 1) < 0.5:
            left, right = right, left
        left_first = tree[2 * at] + left >= tree[2 * at + 1] + right
        for is_right in left_first, not left_first:
            subtrees[waiting], sizes[waiting] = 2 * at + is_right, half
            gains[waiting] = right if is_right else left
            waiting += 1
    return chosen


@compiled
def _uniform(seed: int, key: int) -> float:
    """SplitMix64: a number from 0 to 1 that depends on these two alone."""
    bits = np.uint64(seed) + np.uint64(key + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
