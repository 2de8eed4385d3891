"""Build programs one step larger at a time, and keep the best of each type at each size."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.models.settings import BuilderSettings
from progsmith.search.questions.building.forest import Forest

_ALIKE = 4
_YET_TO_GAIN = 3.0  # What a part's score may rise by, in the program around it.
_SCORED_PER_KEPT = 4


@dataclass(frozen=True)
class Beam:
    levels: list[Integers]
    """The parts of each size: the number of modules in them that take arguments."""
    roots: Integers
    """The whole programs."""


def build(forest: Forest, settings: BuilderSettings) -> Beam:
    leaves, parts, endings = head_groups(forest)
    levels = [forest.grow(forest.steps(leaves), len(leaves))]
    roots = [forest.answering(levels[0])]
    width, most = settings.beam, _SCORED_PER_KEPT * settings.beam
    best = -np.inf
    for size in range(1, settings.size + 1):
        floor = best - settings.margin
        ended = forest.grow(forest.best_steps(endings, levels, most), 2 * width, floor=floor)
        best = forest.nodes.scores[ended].max(initial=best)
        floor = best - settings.margin
        level = [ended[:0]]
        for heads in parts:
            if size < settings.size or forest.library.accepts[0, 0, forest.heads.modules[heads[0]]]:
                steps = forest.best_steps(heads, levels, most)
                level.append(forest.grow(steps, width, _ALIKE, floor=floor - _YET_TO_GAIN))
        levels.append(np.concatenate(level))
        roots.append(np.concatenate([ended, forest.answering(levels[-1])]))
        best = forest.nodes.scores[roots[-1]].max(initial=best)
    return Beam(levels, np.concatenate(roots))


def head_groups(forest: Forest) -> tuple[list[int], list[Integers], Integers]:
    """Return the leaves, the other heads by the type that they give, and those that only end."""
    library, leaves, endings = forest.library, list[int](), list[int]()
    is_taken = library.accepts[1:].any((0, 1))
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
    return leaves, [np.array(own, np.int64) for own in parts.values()], np.array(endings, np.int64)
