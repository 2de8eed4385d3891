"""A program's score is the sum of its steps' scores.

A step applies one head, which is a module or a mention, to earlier nodes. It is tied to a word that
those have not used, or to none. One function gives both a score and its gradient: with a `pull`,
each term that it reads adds that much to the same place in `slopes`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import borrowing
from progsmith.languages.library import ROOT
from progsmith.models.scores import DISTANCES, Scores

NONE = -1
TRAITS = 6
"""For each node. The last says whether its step changed nothing."""

_UNTIED = DISTANCES - 1
_HOPELESS = 12.0  # A word whose score is this far below that of no word is not tried.

# Numba would compile a kernel once more for each constant that it is called with.
_variable = cast(Callable[[int], int], np.int64)


class Heads(NamedTuple):
    """The library's modules, and then one question's mentions."""

    modules: Integers
    covers: Flags
    """[head, word]: the words of a mention."""
    anchors: Integers
    """The first of those words."""
    topics: Integers
    """A bit for a mention's topic."""


class Nodes(NamedTuple):
    """Programs that share their parts. `score_steps` fills the last four from the others."""

    heads: Integers
    arguments: Integers
    traits: Integers
    scores: Floats
    used: NDArray[np.uint8]
    """[node, word]."""
    anchors: Integers
    """The word of the last step that was tied to one."""
    topics: Integers


def empty_nodes(count: int, slots: int, words: int) -> Nodes:
    return Nodes(
        np.empty(count, np.int64),
        np.empty((count, slots), np.int64),
        np.zeros((count, TRAITS), np.int64),
        np.empty(count),
        np.empty((count, words), np.uint8),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
    )


@borrowing
def score_steps(
    scores: Scores,
    slopes: Scores,
    heads: Heads,
    nodes: Nodes,
    first: int,
    pulls: Floats,
    scratch: Floats,
) -> None:
    """Score one node for each pull, from `first` on. `scratch` has room for a word and none."""
    for node in range(first, first + len(pulls)):
        head, pull = nodes.heads[node], pulls[node - first]
        module = heads.modules[head]
        total = _join(scores, slopes, heads, nodes, node, pull)
        total += _traits(scores, slopes, nodes, node, module, nodes.arguments.shape[1], pull)
        if head == module:
            tie, word = _any_tie(scores, slopes, nodes, node, pull, scratch)
        else:  # A mention has its words already.
            word = heads.anchors[head]
            tie = _tie(scores, slopes, nodes, node, module, word, pull)
        if word != NONE:
            nodes.anchors[node], nodes.used[node, word] = word, 1
        nodes.scores[node] = total + tie


@borrowing
def score_programs(
    scores: Scores, slopes: Scores, nodes: Nodes, roots: Integers, pulls: Floats, totals: Floats
) -> None:
    """Put the scores of these nodes, as whole programs, in `totals`."""
    top, slot = _variable(ROOT), _variable(0)
    for at in range(len(roots)):
        totals[at] = _place(scores, slopes, nodes, roots[at], top, slot, pulls[at])


@borrowing
def _join(
    scores: Scores, slopes: Scores, heads: Heads, nodes: Nodes, node: int, pull: float
) -> float:
    """Score a step's arguments, and gather their words and topics."""
    head, slots, words = nodes.heads[node], nodes.arguments.shape[1], nodes.used.shape[1]
    module, anchor, topics, total = heads.modules[head], _variable(NONE), heads.topics[head], 0.0
    for word in range(words):
        nodes.used[node, word] = heads.covers[head, word]
    for slot in range(slots):
        child = nodes.arguments[node, slot]
        if child == NONE:
            break
        total += _place(scores, slopes, nodes, child, module, slot, pull)
        for word in range(words):
            if nodes.used[child, word] and nodes.used[node, word]:
                total += _term(scores.overlaps, slopes.overlaps, (word,), pull)
            nodes.used[node, word] |= nodes.used[child, word]
        if topics & nodes.topics[child]:
            pair = module, heads.modules[nodes.heads[child]]
            total += _term(scores.kin, slopes.kin, pair, pull)
        if slot:
            gap = module, slots, _distance(anchor, nodes.anchors[child])
            total += _term(scores.order, slopes.order, gap, pull)
        topics |= nodes.topics[child]
        anchor = anchor if nodes.anchors[child] == NONE else nodes.anchors[child]
    nodes.anchors[node], nodes.topics[node] = anchor, topics
    return total


@borrowing
def _place(
    scores: Scores, slopes: Scores, nodes: Nodes, node: int, parent: int, slot: int, pull: float
) -> float:
    """Score a node as one argument of a module."""
    link = _term(scores.links, slopes.links, (parent, slot, nodes.heads[node]), pull)
    traits = _traits(scores, slopes, nodes, node, parent, slot, pull)
    return float(nodes.scores[node] + link + traits)


@borrowing
def _traits(
    scores: Scores, slopes: Scores, nodes: Nodes, node: int, module: int, slot: int, pull: float
) -> float:
    total = 0.0
    for at in range(TRAITS):
        trait = nodes.traits[node, at]
        if trait:
            total += _term(scores.traits, slopes.traits, (module, slot, trait), pull)
    return total


@borrowing
def _any_tie(
    scores: Scores, slopes: Scores, nodes: Nodes, node: int, pull: float, ties: Floats
) -> tuple[float, int]:
    """Return the log of the sum over the words that a module may be tied to, and the likeliest."""
    module, likeliest, mass = nodes.heads[node], 0, 0.0
    floor = scores.ties[module, 0] - _HOPELESS
    for at in range(len(ties)):
        ties[at] = -math.inf
        if not at or scores.ties[module, at] > floor:
            ties[at] = _tie(scores, slopes, nodes, node, module, at - 1, 0.0)
        likeliest = at if ties[at] > ties[likeliest] else likeliest
    best = ties[likeliest]
    for at in range(len(ties)):
        ties[at] = math.exp(ties[at] - best) if ties[at] > best - _HOPELESS else 0.0
        mass += ties[at]
    for at in range(len(ties) if pull else 0):
        if ties[at]:
            _tie(scores, slopes, nodes, node, module, at - 1, pull * ties[at] / mass)
    return best + math.log(mass), likeliest - 1


@borrowing
def _tie(
    scores: Scores, slopes: Scores, nodes: Nodes, node: int, module: int, word: int, pull: float
) -> float:
    """Score a step's tie to one word, by that word and by where its arguments' words are."""
    total = _term(scores.ties, slopes.ties, (nodes.heads[node], word + 1), pull)
    if word != NONE and nodes.heads[node] == module and nodes.used[node, word]:
        total += _term(scores.overlaps, slopes.overlaps, (word,), pull)
    for slot in range(nodes.arguments.shape[1]):
        child = nodes.arguments[node, slot]
        if word != NONE and child != NONE:
            other = nodes.anchors[child]
            total += _term(scores.order, slopes.order, (module, slot, _distance(word, other)), pull)
            start, end = (word, other) if word < other else (other, word)
            for between in range(start + 1, end * (other != NONE)):
                if not nodes.used[node, between]:
                    total += _term(scores.skips, slopes.skips, (between,), pull)
    return total


@borrowing
def _term(table: NDArray[Any], slopes: NDArray[Any], at: tuple[int, ...], pull: float) -> float:
    if pull:
        slopes[at] += pull
    return float(table[at])


@borrowing
def _distance(word: int, other: int) -> int:
    """Classify how far after `word` the other is: 1, 2, 3 to 4 or more, and the same before it."""
    if word == NONE or other == NONE:
        return _UNTIED
    gap = abs(other - word)
    return (gap > 1) + (gap > 2) + (gap > 4) + 4 * (other < word)
