"""Build programs one step larger at a time, and keep the best of each type at each size."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.settings import BuilderSettings

_ALIKE = 4
_SLACK = 5.0  # In nats: how far one type's best may fall behind another's, besides the margin.
_SCORED_PER_KEPT = 5
_UNDERESTIMATE = 2.0  # What the words may add to a step's estimate.


@dataclass(frozen=True)
class Beam:
    levels: list[Integers]
    """The parts of each size: the number of modules in them that take arguments."""
    roots: Integers
    """The whole programs."""
    heads: Integers
    """All that a step may have."""


def build(forest: Forest, settings: BuilderSettings, is_try: bool = False) -> Beam:
    leaves, parts, endings = _head_groups(forest)
    levels = [forest.grow(forest.steps(leaves), len(leaves))]
    roots = [forest.answering(levels[0])]
    width = min(settings.beam, settings.try_beam) if is_try else settings.beam
    most, best_root = _SCORED_PER_KEPT * width, -np.inf
    best = np.array([_best_alike(forest, heads[0], levels[0]) for heads in parts])

    def grown(heads: Integers, floor: float, alike: int | None) -> Integers:
        steps = forest.best_steps(heads, levels, most, floor - _UNDERESTIMATE)
        return forest.grow(steps, width, alike, floor)

    for size in range(1, settings.size + 1):
        level = [endings[:0]]
        for at, heads in enumerate(parts):
            if size < settings.size or forest.can_answer(heads[0]):
                level.append(
                    grown(heads, max(best[at], best.max() - _SLACK) - settings.margin, _ALIKE)
                )
                best[at] = forest.nodes.scores[level[-1]].max(initial=best[at])
        roots.append(forest.answering(np.concatenate(level)))
        best_root = forest.nodes.scores[roots[-1]].max(initial=best_root)
        roots.append(grown(endings, best_root - settings.margin, None))
        best_root = forest.nodes.scores[roots[-1]].max(initial=best_root)
        levels.append(np.concatenate(level))
        if not (len(levels[-1]) or len(levels[-2])):
            break
    return Beam(levels, np.concatenate(roots), np.concatenate([leaves, *parts, endings]))


def _best_alike(forest: Forest, head: int, leaves: Integers) -> float:
    """Return the best score of a leaf that gives this head's type."""
    modules = forest.library.modules
    gives = modules[forest.heads.modules[head]].gives
    alike = [leaf for leaf in leaves.tolist() if modules[forest.module(leaf)].gives == gives]
    return float(forest.nodes.scores[alike].max(initial=-np.inf))


def _head_groups(forest: Forest) -> tuple[list[int], list[Integers], Integers]:
    """Return the leaves, the other heads by the type that they give, and those that only end."""
    library, leaves, endings = forest.library, list[int](), list[int]()
    is_taken = np.any(library.accepts[1:], axis=(0, 1))
    parts = defaultdict[str, list[int]](list)
    for head, module in enumerate(forest.heads.modules.tolist()[1:], 1):
        if head == module and library.modules[module].bind:
            continue
        if not library.arity[module]:
            leaves.append(head)
        elif is_taken[module]:
            parts[library.modules[module].gives].append(head)
        elif library.accepts[0, 0, module]:
            endings.append(head)
    return leaves, [np.array(heads) for heads in parts.values()], np.array(endings, np.int64)
