"""Build programs one step larger at a time, and keep the best of each type at each size."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.settings import BuilderSettings

import os
_ALIKE = 4
_SLACK = float(os.environ.get("SLACK", 4))
_SCORED_PER_KEPT = 4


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
    groups, most = [endings, *parts], _SCORED_PER_KEPT * width
    best = np.full(len(groups), -np.inf)
    for size in range(1, settings.size + 1):
        grown = []
        for at, heads in enumerate(groups):
            if size < settings.size or not at or forest.can_answer(heads[0]):
                floor = max(best[at], best.max() - _SLACK) - settings.margin
                steps = forest.best_steps(heads, levels, most)
                kept, alike = (width, _ALIKE) if at else (width, None)
                grown.append(forest.grow(steps, kept, alike, floor))
                best[at] = forest.nodes.scores[grown[-1]].max(initial=best[at])
        levels.append(np.concatenate([endings[:0], *grown[1:]]))
        roots += [grown[0], forest.answering(levels[-1])]
        if not (len(levels[-1]) or len(levels[-2])):
            break
    return Beam(levels, np.concatenate(roots), np.concatenate([leaves, *parts, endings]))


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
