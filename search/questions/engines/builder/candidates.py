"""Find the most promising steps over the nodes in a beam, without trying every one."""

import math
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import borrowing
from progsmith.models.scores import Scores
from progsmith.search.questions.engines.builder.scoring import NONE, TRAITS, Nodes

_REPEAT = 2.0  # In nats for each word: most such steps turn out to have no value.


class Grammar(NamedTuple):
    modules: Integers
    """That of each head."""
    best_ties: Floats
    """The most that each head's tie to a word can score."""
    arity: Integers
    accepts: Flags


class _Options(NamedTuple):
    """What may fill each argument slot of one module, in order of size."""

    nodes: Integers
    sizes: Integers
    gains: Floats
    ends: Integers
    """[slot, s]: how many are smaller than s."""
    rest: Floats
    """[slot, s]: the most that the slots from here on can gain, with sizes that add up to s."""


class _Walk(NamedTuple):
    """For each slot: the option being tried, the size that is left, and the gain before it."""

    cursor: Integers
    left: Integers
    gained: Floats


def best_steps(
    scores: Scores,
    grammar: Grammar,
    nodes: Nodes,
    heads: Integers,
    levels: list[Integers],
    most: int,
    floor: float,
) -> Integers:
    """Return the best steps, by an estimate that ignores where their words are, in no order.

    Each is a head and then its arguments. A node's size is its level, and the arguments' sizes add
    up to the last level's.
    """
    beam, starts = np.concatenate(levels), np.cumsum([0, *map(len, levels)])
    slots = grammar.accepts.shape[1]
    options = _Options(
        np.empty((slots, len(beam)), np.int64),
        np.empty((slots, len(beam)), np.int64),
        np.empty((slots, len(beam))),
        np.zeros((slots, len(starts)), np.int64),
        np.empty((slots + 1, len(levels))),
    )
    walk = _Walk(np.empty(slots, np.int64), np.empty(slots, np.int64), np.empty(slots))
    steps, worth = np.full((most, 1 + slots), NONE), np.full(most, floor)
    _search(scores, grammar, nodes, heads, beam, starts, options, walk, steps, worth)
    return steps[worth > floor]


@borrowing
def _search(
    scores: Scores,
    grammar: Grammar,
    nodes: Nodes,
    heads: Integers,
    beam: Integers,
    starts: Integers,
    options: _Options,
    walk: _Walk,
    steps: Integers,
    worth: Floats,
) -> None:
    """Branch and bound, into a heap that has the worst step on top."""
    budget, (cursor, left, gained) = len(starts) - 2, walk
    for head in heads:
        _list_options(scores, grammar, nodes, grammar.modules[head], beam, starts, options)
        slot, last = 0, grammar.arity[grammar.modules[head]] - 1
        left[0], gained[0] = budget, grammar.best_ties[head]
        cursor[0] = (options.ends[0, budget] if last == 0 else 0) - 1
        while slot >= 0:
            cursor[slot] += 1
            at = cursor[slot]
            if at >= options.ends[slot, left[slot] + 1]:
                slot -= 1
                continue
            total = gained[slot] + options.gains[slot, at]
            size = left[slot] - options.sizes[slot, at]
            if total + options.rest[slot + 1, size] <= worth[0]:
                continue
            for earlier in range(slot):
                pair = options.nodes[earlier, cursor[earlier]], options.nodes[slot, at]
                total += _overlap(scores, nodes, *pair)
            if total + options.rest[slot + 1, size] <= worth[0]:
                continue
            if slot < last:
                slot += 1
                left[slot], gained[slot] = size, total
                cursor[slot] = (options.ends[slot, size] if slot == last else 0) - 1
                continue
            place = _make_room(steps, worth, total)
            steps[place, 0], worth[place] = head, total
            for at in range(len(cursor)):
                steps[place, 1 + at] = options.nodes[at, cursor[at]] if at <= last else NONE


@borrowing
def _overlap(scores: Scores, nodes: Nodes, one: int, other: int) -> float:
    """Without this, steps that repeat the best mention would crowd out all that add another."""
    total = 0.0
    for word in range(nodes.used.shape[1]):
        if nodes.used[one, word] and nodes.used[other, word]:
            total += min(scores.overlaps[word], 0.0) - _REPEAT
    return total


@borrowing
def _list_options(
    scores: Scores,
    grammar: Grammar,
    nodes: Nodes,
    module: int,
    beam: Integers,
    starts: Integers,
    options: _Options,
) -> None:
    arity, sizes, rest = grammar.arity[module], len(starts) - 1, options.rest
    for slot in range(arity + 1):
        for size in range(sizes):
            rest[slot, size] = 0.0 if slot == arity and not size else -math.inf
    for slot in range(arity - 1, -1, -1):
        found = 0
        for size in range(sizes):
            best = -math.inf
            for at in range(starts[size], starts[size + 1]):
                node = beam[at]
                if grammar.accepts[module, slot, grammar.modules[nodes.heads[node]]]:
                    gain = nodes.scores[node] + scores.links[module, slot, nodes.heads[node]]
                    for trait in range(TRAITS):
                        gain += scores.traits[module, slot, nodes.traits[node, trait]]
                    options.nodes[slot, found], options.sizes[slot, found] = node, size
                    options.gains[slot, found] = gain
                    best, found = gain if gain > best else best, found + 1
            options.ends[slot, size + 1] = found
            for total in range(size, sizes):
                if best + rest[slot + 1, total - size] > rest[slot, total]:
                    rest[slot, total] = best + rest[slot + 1, total - size]


@borrowing
def _make_room(steps: Integers, worth: Floats, new: float) -> int:
    """Drop the heap's top, and return where a step of this worth belongs."""
    place = 0
    while 2 * place + 1 < len(worth):
        child = 2 * place + 1
        child += child + 1 < len(worth) and worth[child + 1] < worth[child]
        if worth[child] >= new:
            break
        worth[place] = worth[child]
        for column in range(steps.shape[1]):
            steps[place, column] = steps[child, column]
        place = child
    return place
