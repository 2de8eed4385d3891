"""What a try teaches the score: move weight to the programs that fit from those that do not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import borrowing
from progsmith.models.scores import Scores
from progsmith.search.questions.building import scoring
from progsmith.search.questions.building.forest import Forest
from progsmith.search.questions.building.scoring import NONE, Heads

_LUCK = 0.02
_FITS, _MISSES = 24, 64


class Derivations(NamedTuple):
    """A sample of a question's programs, cut out of their forest."""

    heads: NDArray[np.int16]
    arguments: NDArray[np.int16]
    traits: NDArray[np.int16]
    roots: Integers
    stand_for: Floats
    """The log of how many programs each one stands for, where not all were kept."""
    is_fit: Flags
    chance: float
    """That of a fit, when they were found."""
    new_traits: set[str]
    """Those that the vocabulary lacked."""


def cut_out(
    forest: Forest, roots: Integers, scores: Floats, is_fit: Flags, rng: np.random.Generator
) -> Derivations:
    fits, fits_stand_for = _sample(np.flatnonzero(is_fit), scores, _FITS, rng)
    misses, misses_stand_for = _sample(np.flatnonzero(~is_fit), scores, _MISSES, rng)
    chosen, nodes = roots[np.concatenate([fits, misses])], forest.nodes
    uses = np.zeros(chosen.max() + 1)
    uses[chosen] = 1
    _pass_down(nodes.arguments, uses)
    kept = np.flatnonzero(uses)
    arguments = nodes.arguments[kept]
    return Derivations(
        nodes.heads[kept].astype(np.int16),
        np.where(arguments == NONE, NONE, np.searchsorted(kept, arguments)).astype(np.int16),
        nodes.traits[kept].astype(np.int16),
        np.searchsorted(kept, chosen),
        np.concatenate([fits_stand_for, misses_stand_for]),
        np.arange(len(chosen)) < len(fits),
        float(chances(scores) @ is_fit),
        forest.values.new_traits,
    )


def _sample(
    places: Integers, scores: Floats, most: int, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """Priority sampling (Duffield et al. 2007): sums over the sample are unbiased."""
    if len(places) <= most:
        return places, np.zeros(len(places))
    priorities = scores[places] + rng.exponential(size=len(places))
    order = np.argsort(-priorities, kind="stable")
    chosen = places[order[:most]]
    return chosen, np.maximum(priorities[order[most]] - scores[chosen], 0)


def chances(scores: Floats) -> Floats:
    weights: Floats = np.exp(scores - scores.max(initial=-np.inf))
    return weights / float(weights.sum())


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
    likely = chances(totals + own.stand_for)
    chance = float(likely @ own.is_fit)
    pulls[own.roots] = likely * (own.is_fit - chance) / (chance + luck)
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
