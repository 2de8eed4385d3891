"""What a try teaches the score: move weight to the programs that fit from those that do not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import borrowing
from progsmith.models.layers import softmax
from progsmith.models.scores import Scores
from progsmith.search.questions.engines.builder import scoring
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.engines.builder.scoring import NONE, Heads

_SPURIOUS = 0.02
_FITS, _MISSES = 24, 64


class Derivations(NamedTuple):
    """A sample of a question's programs, cut out of their forest."""

    heads: NDArray[np.int16]
    arguments: NDArray[np.int16]
    traits: NDArray[np.int16]
    roots: Integers
    stand_for: Floats
    """The log of how many programs each one stands for, where not all were kept."""
    rewards: Floats
    """1 for the shortest fits, less for longer ones, and 0 for a miss."""
    chance: float
    """That of a fit, when they were found."""
    new_traits: set[str]
    """Those that the vocabulary lacked."""
    readings: Sequence[str] = ()
    """For the reranker: that of a fit, and then those of some misses."""


def cut_out(
    forest: Forest,
    roots: Integers,
    scores: Floats,
    is_fit: Flags,
    is_near: Flags,
    brevity: float,
    rng: np.random.Generator,
) -> Derivations:
    """A harmless step fits as well as none, so only `brevity` teaches the score to leave it out.

    The near misses are all kept, however unlikely they are now.
    """
    sizes = np.array([*map(forest.size, roots[is_fit].tolist())])
    rewards = is_fit.astype(float)
    rewards[is_fit] = np.exp(-brevity * (sizes - sizes.min()))
    fits, fits_stand_for = _sample(np.flatnonzero(is_fit), scores, _FITS, rng)
    misses, misses_stand_for = _sample(np.flatnonzero(~is_fit & ~is_near), scores, _MISSES, rng)
    misses = np.append(misses, near := np.flatnonzero(~is_fit & is_near))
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
        np.concatenate([fits_stand_for, misses_stand_for, np.zeros(len(near))]),
        rewards[np.concatenate([fits, misses])],
        float(softmax(scores) @ rewards),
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


def floor_of(contrasts: Sequence[Derivations]) -> float:
    """A fit that is far less likely than the others' is probably spurious, and teaches little."""
    return _SPURIOUS * sum(found.chance for found in contrasts) / max(len(contrasts), 1) + 1e-12


def add_gradient(
    heads: Heads, found: Derivations, floor: float, scores: Scores, slopes: Scores
) -> None:
    """Add the gradient of log(the chance of a fit + `floor`)."""
    nodes = scoring.empty_nodes(len(found.heads), found.arguments.shape[1], heads.covers.shape[1])
    nodes.heads[:], nodes.arguments[:], nodes.traits[:] = found.heads, found.arguments, found.traits
    pulls, totals = np.zeros(len(found.heads)), np.empty(len(found.roots))
    scratch = np.empty(heads.covers.shape[1] + 1)
    scoring.score_steps(scores, slopes, heads, nodes, 0, pulls, scratch)
    scoring.score_programs(scores, slopes, nodes, found.roots, np.zeros(len(totals)), totals)
    likely = softmax(totals + found.stand_for)
    chance = float(likely @ found.rewards)
    pulls[found.roots] = likely * (found.rewards - chance) / (chance + floor)
    scoring.score_programs(scores, slopes, nodes, found.roots, pulls[found.roots], totals)
    _pass_down(nodes.arguments, pulls)
    scoring.score_steps(scores, slopes, heads, nodes, 0, pulls, scratch)


@borrowing
def _pass_down(arguments: Integers, amounts: Floats) -> None:
    """Add each node's amount to those of its arguments, which always come before it."""
    for node in range(len(amounts) - 1, -1, -1):
        for slot in range(arguments.shape[1] if amounts[node] else 0):
            if arguments[node, slot] != NONE:
                amounts[arguments[node, slot]] += amounts[node]
