"""What a try teaches the score: move weight to the programs that fit from those that do not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.common.compiled import borrowing
from progsmith.models.scores import Scores
from progsmith.search.questions.building import scoring
from progsmith.search.questions.building.scoring import NONE, Heads, Nodes

_LUCK = 0.02
_FITS, _MISSES = 24, 64


class Derivations(NamedTuple):
    """A question's likeliest programs, cut out of their forest, and how well each fits."""

    heads: NDArray[np.int16]
    arguments: NDArray[np.int16]
    traits: NDArray[np.int16]
    roots: Integers
    fit: Floats
    chance: float
    """That of a fit, when they were found."""
    new_traits: set[str]
    """Those that the vocabulary lacked."""


def cut_out(
    nodes: Nodes, roots: Integers, scores: Floats, fit: Floats, new_traits: set[str]
) -> Derivations:
    order = np.argsort(-scores, kind="stable")
    chosen = np.concatenate([order[fit[order] > 0][:_FITS], order[fit[order] == 0][:_MISSES]])
    uses = np.zeros(roots.max() + 1)
    uses[roots[chosen]] = 1
    _pass_down(nodes.arguments, uses)
    kept = np.flatnonzero(uses)
    arguments = nodes.arguments[kept]
    arguments = np.where(arguments == NONE, NONE, np.searchsorted(kept, arguments))
    small = (array.astype(np.int16) for array in (nodes.heads[kept], arguments, nodes.traits[kept]))
    chance = float(chances(scores) @ fit)
    return Derivations(
        *small, np.searchsorted(kept, roots[chosen]), fit[chosen], chance, new_traits
    )


def chances(scores: Floats) -> Floats:
    weights: Floats = np.exp(scores - scores.max(initial=-np.inf))
    return weights / weights.sum()


def luck_among(contrasts: Sequence[Derivations]) -> float:
    """A fit that is far less likely than the others' fits is probably luck, and teaches little."""
    return _LUCK * sum(own.chance for own in contrasts) / max(len(contrasts), 1) + 1e-12


def add_gradient(
    heads: Heads, own: Derivations, luck: float, scores: Scores, slopes: Scores
) -> float:
    """Add the gradient of log(the chance of a fit + `luck`), and return that chance."""
    nodes = scoring.empty_nodes(len(own.heads), own.arguments.shape[1], heads.covers.shape[1])
    nodes.heads[:], nodes.arguments[:], nodes.traits[:] = own.heads, own.arguments, own.traits
    pulls, totals = np.zeros(len(own.heads)), np.empty(len(own.roots))
    scratch = np.empty(heads.covers.shape[1] + 1)
    scoring.score_steps(scores, slopes, heads, nodes, 0, pulls, scratch)
    scoring.score_programs(scores, slopes, nodes, own.roots, np.zeros(len(totals)), totals)
    likely = chances(totals)
    chance = float(likely @ own.fit)
    pulls[own.roots] = likely * (own.fit - chance) / (chance + luck)
    scoring.score_programs(scores, slopes, nodes, own.roots, pulls[own.roots], totals)
    _pass_down(nodes.arguments, pulls)
    scoring.score_steps(scores, slopes, heads, nodes, 0, pulls, scratch)
    return chance


@borrowing
def _pass_down(arguments: Integers, amounts: Floats) -> None:
    """Add each node's amount to those of its arguments, which always come before it."""
    for node in range(len(amounts) - 1, -1, -1):
        for slot in range(arguments.shape[1] if amounts[node] else 0):
            if arguments[node, slot] != NONE:
                amounts[arguments[node, slot]] += amounts[node]
