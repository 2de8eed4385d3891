"""The three ways in which one program leads to another. The benchmarks have a plain twin."""

from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Integers
from progsmith.common.compiled import compiled
from progsmith.languages.library import ROOT
from progsmith.languages.program import EMPTY, Packed
from progsmith.search.questions.graph.arena import LENGTH, Arena, intern, join

NAMES = ("insert", "swap", "delete")
_INSERT, _SWAP, _DELETE = range(3)


class Rules(NamedTuple):
    modules: Integers
    """Those that a mutation may bring in."""
    arity: Integers
    accepts: Flags
    tolerance: int
    max_size: int


def most_mutations(rules: Rules) -> int:
    """Each module may be swapped in, or inserted above any argument. Any child may be kept."""
    slots: int = rules.accepts.shape[1]
    return (1 + slots) * len(rules.modules) + slots


@compiled
def mutate(arena: Arena, rules: Rules, node: int, position: int) -> None:
    """Join a node to each of its mutations at one position."""
    program, arity = arena.programs[node, : arena.nodes[node, LENGTH]], rules.arity
    head, end = program[position], _end(program, position, arity)
    draft = np.empty(len(program) + rules.accepts.shape[1], np.int16)
    places = np.empty((len(draft) + 1, 2), np.int64)
    _copy(program, 0, position, draft, 0)

    def offer(size: int, mutation: int) -> None:
        size = _copy(program, end, len(program), draft, size)
        if size <= rules.max_size:
            mismatches = _mismatches(draft, size, arity, rules.accepts, places)
            if mismatches <= rules.tolerance:
                join(arena, node, intern(arena, draft[:size], mismatches, node), mutation)

    for module in rules.modules:
        draft[position] = module
        for slot in range(arity[module]):
            for other in range(arity[module] - 1):  # The copy overwrites those in its way.
                draft[position + 1 + other] = draft[end + 1 + other] = EMPTY
            _copy(program, position, end, draft, position + 1 + slot)
            offer(end + arity[module], _INSERT)
        if arity[module] == arity[head] and module != head:
            offer(_copy(program, position + 1, end, draft, position + 1), _SWAP)
    child = position + 1
    while child < end:
        next_child = _end(program, child, arity)
        offer(_copy(program, child, next_child, draft, position), _DELETE)
        child = next_child


@compiled
def _copy(source: Packed, start: int, end: int, target: Packed, at: int) -> int:
    for offset in range(end - start):
        target[at + offset] = source[start + offset]
    return at + end - start


@compiled
def _end(program: Packed, start: int, arity: Integers) -> int:
    missing = 1
    while missing:
        missing += arity[program[start]] - 1
        start += 1
    return start


@compiled
def _mismatches(
    program: Packed, size: int, arity: Integers, accepts: Flags, places: Integers
) -> int:
    places[0, 0], places[0, 1], open_places, count = ROOT, 0, 1, 0
    for position in range(size):
        module = program[position]
        open_places -= 1
        count += not accepts[places[open_places, 0], places[open_places, 1], module]
        for slot in range(arity[module] - 1, -1, -1):
            places[open_places, 0], places[open_places, 1] = module, slot
            open_places += 1
    return count
