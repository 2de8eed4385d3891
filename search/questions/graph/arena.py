"""A graph's programs and edges in flat arrays, where compiled code can find and add to them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Integers
from progsmith.common.compiled import compiled
from progsmith.languages.program import EMPTY, Packed

NONE = -1
NODES, EDGES = range(2)
LENGTH, MISMATCHES, PARENT, DEGREE, FIRST_ARC = range(5)
NEIGHBOUR, NEXT_ARC = range(2)


class Arena(NamedTuple):
    counts: Integers
    """How many NODES and EDGES are in use."""
    programs: Packed
    nodes: Integers
    """[node, LENGTH or MISMATCHES or ...]."""
    buckets: Integers
    """A hash table of the nodes, by program. It is never more than half full."""
    arcs: Integers
    """Linked lists of neighbours. Edge e is arc 2e, to its target, and arc 2e + 1, back."""
    mutations: Integers
    """The kind of each edge."""


def empty_arena(width: int) -> Arena:
    none = np.zeros(0, np.int64)
    programs = np.zeros((0, width), np.int16)
    return Arena(
        np.zeros(2, np.int64), programs, none.reshape(0, 5), none, none.reshape(0, 2), none
    )


def enlarged(arena: Arena, size: int) -> Arena:
    """Return the arena with room for `size` edges and as many nodes, a power of two."""
    larger = Arena(
        arena.counts,
        padded(arena.programs, size, EMPTY),
        padded(arena.nodes, size, NONE),
        np.full(2 * size, NONE),
        padded(arena.arcs, 2 * size, NONE),
        padded(arena.mutations, size, NONE),
    )
    _rehash(larger)
    return larger


def padded(array: NDArray[Any], rows: int, filler: float) -> NDArray[Any]:
    larger = np.full_like(array, filler, shape=(rows, *array.shape[1:]))
    larger[: len(array)] = array
    return larger


@compiled
def intern(arena: Arena, program: Packed, mismatches: int, parent: int) -> int:
    """Return the node of a program, which is added if it is new."""
    bucket = _bucket(arena.buckets, arena.programs, arena.nodes, program)
    if arena.buckets[bucket] == NONE:
        node = arena.buckets[bucket] = arena.counts[NODES]
        arena.counts[NODES] += 1
        for position in range(len(program)):
            arena.programs[node, position] = program[position]
        arena.nodes[node, LENGTH] = len(program)
        arena.nodes[node, MISMATCHES] = mismatches
        arena.nodes[node, PARENT] = parent
        arena.nodes[node, DEGREE] = 0
    return int(arena.buckets[bucket])


@compiled
def join(arena: Arena, source: int, target: int, mutation: int) -> None:
    """Add an edge, unless the two nodes are one, or are joined already."""
    nodes, arcs = arena.nodes, arena.arcs
    near, far = (
        (source, target) if nodes[source, DEGREE] < nodes[target, DEGREE] else (target, source)
    )
    arc = nodes[near, FIRST_ARC]
    while arc != NONE and arcs[arc, NEIGHBOUR] != far:
        arc = arcs[arc, NEXT_ARC]
    if arc != NONE or source == target:
        return
    edge = arena.counts[EDGES]
    arena.counts[EDGES] += 1
    arena.mutations[edge] = mutation
    for arc, start, end in (2 * edge, source, target), (2 * edge + 1, target, source):
        arcs[arc, NEIGHBOUR], arcs[arc, NEXT_ARC] = end, nodes[start, FIRST_ARC]
        nodes[start, FIRST_ARC] = arc
        nodes[start, DEGREE] += 1


@compiled
def _bucket(buckets: Integers, programs: Packed, nodes: Integers, program: Packed) -> int:
    """Return where the program's node is in the table, or where it belongs."""
    code = np.uint64(0)
    for module in program:
        code = (code + np.uint64(module + 1)) * np.uint64(0x9E3779B97F4A7C15)
        code ^= code >> np.uint64(29)
    bucket = int(np.int64(code >> np.uint64(1))) & (len(buckets) - 1)
    while buckets[bucket] != NONE:
        node, position = buckets[bucket], 0
        if nodes[node, LENGTH] == len(program):
            while position < len(program) and programs[node, position] == program[position]:
                position += 1
        if position == len(program):
            break
        bucket = (bucket + 1) & (len(buckets) - 1)
    return bucket


@compiled
def _rehash(arena: Arena) -> None:
    for node in range(arena.counts[NODES]):
        program = arena.programs[node, : arena.nodes[node, LENGTH]]
        arena.buckets[_bucket(arena.buckets, arena.programs, arena.nodes, program)] = node
