"""Find the most promising steps over the nodes in a beam, without trying every one."""

import math

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import compiled
from progsmith.models.scores import Scores
from progsmith.search.questions.building.scoring import NONE, TRAITS, Heads, Nodes


@compiled
def best_steps(
    scores: Scores,
    heads: Heads,
    nodes: Nodes,
    accepts: Flags,
    arity: Integers,
    wanted: Integers,
    beam: Integers,
    starts: Integers,
    most: int,
) -> Integers:
    """Return the best steps by an estimate that ignores which words are used, in no order.

    Each is one of the `wanted` heads, and then its arguments. Nodes of size s are
    `beam[starts[s] : starts[s + 1]]`, and the arguments' sizes add up to the largest there.
    """
    slots, budget = accepts.shape[1], len(starts) - 2
    steps, worth = np.full((2 * most, 1 + slots), NONE), np.empty(2 * most)
    count, floor = 0, -math.inf
    options, gains = np.empty((slots, len(beam)), np.int64), np.empty((slots, len(beam)))
    sizes, ends = np.empty((slots, len(beam)), np.int64), np.zeros((slots, budget + 2), np.int64)
    rest = np.empty((slots + 1, budget + 1))  # The most that the slots from here on can gain.
    cursor, left, so_far = np.empty(slots, np.int64), np.empty(slots, np.int64), np.empty(slots)

    for head in wanted:
        module = heads.modules[head]
        last = arity[module] - 1
        rest[:] = -math.inf
        rest[last + 1, 0] = 0.0
        for slot in range(last, -1, -1):
            found = 0
            for size in range(budget + 1):
                best = -math.inf
                for at in range(starts[size], starts[size + 1]):
                    node = beam[at]
                    if accepts[module, slot, heads.modules[nodes.heads[node]]]:
                        gain = nodes.scores[node] + scores.links[module, slot, nodes.heads[node]]
                        for trait in range(TRAITS):
                            gain += scores.traits[module, slot, nodes.traits[node, trait]]
                        options[slot, found], sizes[slot, found] = node, size
                        gains[slot, found], best = gain, max(best, gain)
                        found += 1
                ends[slot, size + 1] = found
                for more in range(budget + 1 - size):
                    rest[slot, size + more] = max(
                        rest[slot, size + more], best + rest[slot + 1, more]
                    )

        slot, left[0], so_far[0] = 0, budget, _best_tie(scores, heads, head)
        cursor[0] = (ends[0, budget] if last == 0 else 0) - 1
        while slot >= 0:
            cursor[slot] += 1
            at = cursor[slot]
            if at >= ends[slot, left[slot] + 1]:
                slot -= 1
                continue
            total, remaining = so_far[slot] + gains[slot, at], left[slot] - sizes[slot, at]
            if total + rest[slot + 1, remaining] <= floor:
                continue
            if slot < last:
                slot += 1
                left[slot], so_far[slot] = remaining, total
                cursor[slot] = (ends[slot, remaining] if slot == last else 0) - 1
                continue
            steps[count, 0], worth[count] = head, total
            for own in range(slots):
                steps[count, 1 + own] = options[own, cursor[own]] if own <= last else NONE
            count += 1
            if count == len(steps):
                count, floor = most, _keep_best(steps, worth, count, most)
    if count > most:
        _keep_best(steps, worth, count, most)
    return steps[: min(count, most)]


@compiled
def _best_tie(scores: Scores, heads: Heads, head: int) -> float:
    if head != heads.modules[head]:
        return float(scores.ties[head, heads.anchors[head] + 1])
    return float(scores.ties[head, : heads.covers.shape[1] + 1].max())


@compiled
def _keep_best(steps: Integers, worth: Floats, count: int, most: int) -> float:
    """Move the best to the front, and return the worth of the least of them."""
    floor, kept = np.partition(worth[:count], count - most)[count - most], 0
    level = most - (worth[:count] > floor).sum()
    for at in range(count):
        if worth[at] > floor or (worth[at] == floor and level > 0):
            level -= worth[at] == floor
            worth[kept] = worth[at]
            for column in range(steps.shape[1]):
                steps[kept, column] = steps[at, column]
            kept += 1
    return float(floor)
