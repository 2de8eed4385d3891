"""What a try teaches the score: move weight to the programs that fit from those that do not."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.common.compiled import compiled
from progsmith.models.scores import Scores
from progsmith.search.questions.building import scoring
from progsmith.search.questions.building.scoring import NONE, Heads, Nodes

LUCK = 0.01
"""A fit that is much less likely than this teaches little."""
_FITS, _MISSES = 24, 64


class Derivations(NamedTuple):
    """A question's likeliest programs, cut out of their forest, and how well each fits."""

    heads: NDArray[np.int16]
    arguments: NDArray[np.int16]
    traits: NDArray[np.int16]
    roots: Integers
    fit: Floats
    new_traits: set[str]
    """Those that the vocabulary lacked."""


def cut_out(
    nodes: Nodes, roots: Integers, scores: Floats, fit: Floats, new_traits: set[str]
) -> Derivations:
    order = np.argsort(-scores, kind="stable")
    chosen = np.concatenate([order[fit[order] > 0][:_FITS], order[fit[order] == 0][:_MISSES]])
    kept = _descendants(nodes.arguments, roots[chosen])
    arguments = nodes.arguments[kept]
    arguments = np.where(arguments == NONE, NONE, np.searchsorted(kept, arguments))
    small = (array.astype(np.int16) for array in (nodes.heads[kept], arguments, nodes.traits[kept]))
    return Derivations(*small, np.searchsorted(kept, roots[chosen]), fit[chosen], new_traits)


def add_gradient(heads: Heads, own: Derivations, scores: Scores, slopes: Scores) -> float:
    """Add the gradient of log(the chance of a fit + `LUCK`), and return that chance."""
    nodes = scoring.empty_nodes(len(own.heads), own.arguments.shape[1], heads.covers.shape[1])
    nodes.heads[:], nodes.arguments[:], nodes.traits[:] = own.heads, own.arguments, own.traits
    return _add_gradient(scores, slopes, heads, nodes, own.roots, own.fit, LUCK)


@compiled
def _add_gradient(
    scores: Scores,
    slopes: Scores,
    heads: Heads,
    nodes: Nodes,
    roots: Integers,
    fit: Floats,
    luck: float,
) -> float:
    every, pulls = np.arange(len(nodes.heads)), np.zeros(len(nodes.heads))
    for node in every:
        scoring.score_steps(scores, slopes, heads, nodes, node, pulls[:1])
        scoring.score_values(scores, slopes, heads, nodes, every[node : node + 1], pulls[:1])
    totals = scoring.score_programs(scores, slopes, nodes, roots, np.zeros(len(roots)))
    chances = np.exp(totals - totals.max())
    chances /= chances.sum()
    chance = (chances * fit).sum()
    root_pulls = chances * (fit - chance) / (chance + luck)
    scoring.score_programs(scores, slopes, nodes, roots, root_pulls)

    for at, root in enumerate(roots):
        pulls[root] += root_pulls[at]
    for node in every[::-1]:
        for child in nodes.arguments[node]:
            if child != NONE:
                pulls[child] += pulls[node]
    scoring.score_steps(scores, slopes, heads, nodes, 0, pulls)
    scoring.score_values(scores, slopes, heads, nodes, every, pulls)
    return float(chance)


@compiled
def _descendants(arguments: Integers, roots: Integers) -> Integers:
    """Return these nodes and all below them. A node always comes after its arguments."""
    is_kept = np.zeros(roots.max() + 1, np.bool_)
    for root in roots:
        is_kept[root] = True
    for node in range(len(is_kept) - 1, -1, -1):
        for slot in range(arguments.shape[1] * is_kept[node]):
            if arguments[node, slot] != NONE:
                is_kept[arguments[node, slot]] = True
    return np.flatnonzero(is_kept)
