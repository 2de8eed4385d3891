"""A program's score is the sum of its steps' scores. The benchmarks have a plain twin.

A step applies one head, which is a module or a mention, to earlier nodes. It is tied to a word that
those have not used, or to none. One function gives both a score and its gradient: with a `pull`,
each term that it reads adds that much to the same place in `slopes`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import borrowing, compiled
from progsmith.languages.library import ROOT
from progsmith.models.scores import DISTANCES, Scores

NONE = -1
TRAITS = 4
"""For each node. The last says whether its step changed nothing."""

_UNTIED = DISTANCES - 1
_HOPELESS = 12.0  # A word whose score is this far below that of no word is not tried.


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


@compiled
def score_steps(
    scores: Scores, slopes: Scores, heads: Heads, nodes: Nodes, first: int, pulls: Floats
) -> None:
    """Score one node for each pull, from `first` on, but for the traits of its own value."""
    words, slots = nodes.used.shape[1], nodes.arguments.shape[1]
    ties = np.empty(words + 1)
    for node in range(first, first + len(pulls)):
        head, pull = nodes.heads[node], pulls[node - first]
        module, total = heads.modules[head], 0.0
        anchor, topics = NONE, heads.topics[head]
        for word in range(words):
            nodes.used[node, word] = heads.covers[head, word]
        for slot in range(slots):
            child = nodes.arguments[node, slot]
            if child == NONE:
                break
            total += nodes.scores[child]
            total += _term(scores.links, slopes.links, (module, slot, nodes.heads[child]), pull)
            for at in range(TRAITS):
                trait = module, slot, nodes.traits[child, at]
                total += _term(scores.traits, slopes.traits, trait, pull)
            for word in range(words):
                if nodes.used[child, word] and nodes.used[node, word]:
                    total += _term(scores.overlaps, slopes.overlaps, (word,), pull)
                nodes.used[node, word] |= nodes.used[child, word]
            if topics & nodes.topics[child]:
                kin = module, heads.modules[nodes.heads[child]]
                total += _term(scores.kin, slopes.kin, kin, pull)
            if slot:
                gap = module, slots, _distance(anchor, nodes.anchors[child])
                total += _term(scores.order, slopes.order, gap, pull)
            topics |= nodes.topics[child]
            anchor = anchor if nodes.anchors[child] == NONE else nodes.anchors[child]

        if head != module:  # A mention has its words already.
            word = heads.anchors[head]
            total += _tie(scores, slopes, nodes, node, module, word, pull)
        else:
            floor = scores.ties[head, 0] - _HOPELESS
            for word in range(NONE, words):
                is_free = word == NONE or not nodes.used[node, word]
                is_open = is_free and scores.ties[head, word + 1] > floor
                ties[word + 1] = -math.inf
                if is_open:
                    ties[word + 1] = _tie(scores, slopes, nodes, node, module, word, 0.0)
            word = int(ties.argmax()) - 1
            best, mass = ties[word + 1], 0.0
            for at in range(words + 1):
                ties[at] = math.exp(ties[at] - best) if ties[at] > best - _HOPELESS else 0.0
                mass += ties[at]
            total += best + math.log(mass)
            for at in range(words + 1 if pull else 0):
                if ties[at]:
                    _tie(scores, slopes, nodes, node, module, at - 1, pull * ties[at] / mass)
        if word != NONE:
            anchor, nodes.used[node, word] = word, 1
        nodes.scores[node], nodes.anchors[node], nodes.topics[node] = total, anchor, topics


@compiled
def score_values(
    scores: Scores, slopes: Scores, heads: Heads, nodes: Nodes, which: Integers, pulls: Floats
) -> None:
    """Add what the traits of these nodes' values are worth, now that they have been run."""
    own = nodes.arguments.shape[1]
    for place, node in enumerate(which):
        for at in range(TRAITS):
            trait = heads.modules[nodes.heads[node]], own, nodes.traits[node, at]
            nodes.scores[node] += _term(scores.traits, slopes.traits, trait, pulls[place])


@compiled
def score_programs(
    scores: Scores, slopes: Scores, nodes: Nodes, roots: Integers, pulls: Floats
) -> Floats:
    """Return the scores of these nodes as whole programs."""
    totals = np.empty(len(roots))
    for place, node in enumerate(roots):
        pull, total = pulls[place], nodes.scores[node]
        total += _term(scores.links, slopes.links, (ROOT, 0, nodes.heads[node]), pull)
        for at in range(TRAITS):
            total += _term(scores.traits, slopes.traits, (ROOT, 0, nodes.traits[node, at]), pull)
        totals[place] = total
    return totals


@borrowing
def _tie(
    scores: Scores, slopes: Scores, nodes: Nodes, node: int, module: int, word: int, pull: float
) -> float:
    """Score a step's tie to one word, by that word and by where its arguments' words are."""
    total = _term(scores.ties, slopes.ties, (nodes.heads[node], word + 1), pull)
    for slot in range(nodes.arguments.shape[1]):
        child = nodes.arguments[node, slot]
        if word != NONE and child != NONE:
            other = nodes.anchors[child]
            total += _term(scores.order, slopes.order, (module, slot, _distance(word, other)), pull)
            for between in range(min(word, other) + 1, max(word, other) * (other != NONE)):
                if not nodes.used[node, between]:
                    total += _term(scores.skips, slopes.skips, (between,), pull)
    return total


@borrowing
def _term(table: NDArray[Any], slopes: NDArray[Any], at: tuple[int, ...], pull: float) -> float:
    if pull:
        slopes[at] += pull
    return float(table[at])


@compiled
def _distance(word: int, other: int) -> int:
    """Classify how far after `word` the other is: 1, 2, 3 to 4 or more, and the same before it."""
    if word == NONE or other == NONE:
        return _UNTIED
    gap = abs(other - word)
    return (gap > 1) + (gap > 2) + (gap > 4) + 4 * (other < word)
