"""The best score within 0 to 3 edges of each node, updated only where a step changed it."""

from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.compiled import compiled
from progsmith.search.questions.graph import tournament
from progsmith.search.questions.graph.arena import (
    EDGES,
    FIRST_ARC,
    LENGTH,
    NEIGHBOUR,
    NEXT_ARC,
    NODES,
    NONE,
    Arena,
    padded,
)

EXPLORATION = 0.05
WEIGHTS = np.array([0.5, 0.25, 0.15, 0.1])
"""How much the best score within each distance counts."""


class Expectations(NamedTuple):
    best: Floats
    """[node, distance]. At distance 0 is the node's own score."""
    bonus: Floats
    """Each node's exploration bonus. For one with no mutation left, it is minus infinity."""
    tree: Floats
    """The expectations, as a tournament tree."""
    before: Floats
    """Room to work in: what a node's best was before this update, or NaN if it is unchanged."""


def empty() -> Expectations:
    return Expectations(np.zeros((0, len(WEIGHTS))), np.zeros(0), np.zeros(0), np.zeros(0))


def enlarged(table: Expectations, size: int) -> Expectations:
    return Expectations(
        padded(table.best, size, -np.inf),
        padded(table.bonus, size, -np.inf),
        tournament.of(padded(tournament.entrants(table.tree), size, -np.inf)),
        np.full(size, np.nan),
    )


@compiled
def update(
    table: Expectations,
    arena: Arena,
    visited: int,
    score: float,
    bonus: float,
    first_node: int,
    first_edge: int,
) -> None:
    """Take in a visited node's score and bonus, and the nodes and edges that are new."""
    best, stale = table.best, list(range(first_node, arena.counts[NODES]))
    for node in stale:  # Until it is visited, a node is the more promising the shorter it is.
        best[node, 0], table.bonus[node] = 0.5 + 0.5 / arena.nodes[node, LENGTH], EXPLORATION
    changed = [(node, -np.inf) for node in stale]
    changed.append((visited, best[visited, 0]))
    stale.append(visited)
    best[visited, 0], table.bonus[visited] = score, bonus
    for distance in range(1, len(WEIGHTS)):
        changed = _spread(table, arena, changed, first_edge, distance)
        stale += [node for node, _ in changed]
    for node in stale:
        expectation = table.bonus[node]
        for distance in range(len(WEIGHTS)):
            expectation += WEIGHTS[distance] * best[node, distance]
        tournament.enter(table.tree, node, expectation)


@compiled
def _spread(
    table: Expectations,
    arena: Arena,
    changed: list[tuple[int, float]],
    first_edge: int,
    distance: int,
) -> list[tuple[int, float]]:
    """Given the changes at one distance, each with its old value, make those at the next."""
    nearer, best, before = table.best[:, distance - 1], table.best[:, distance], table.before
    nodes, arcs = arena.nodes, arena.arcs
    touched = [0][:0]

    def assign(node: int, value: float) -> None:
        if np.isnan(before[node]):
            before[node] = best[node]
            touched.append(node)
        best[node] = value

    def pass_on(node: int, old: float, new: float) -> None:
        if new > best[node]:
            assign(node, new)
        elif new < old == best[node]:  # Only a node that owed its best to this one looks again.
            value, arc = nearer[node], nodes[node, FIRST_ARC]
            while arc != NONE and value != old:
                value = max(value, nearer[arcs[arc, NEIGHBOUR]])
                arc = arcs[arc, NEXT_ARC]
            assign(node, value)

    for node, old in changed:
        if nearer[node] != old:
            pass_on(node, old, nearer[node])
            arc = nodes[node, FIRST_ARC]
            while arc != NONE:
                pass_on(arcs[arc, NEIGHBOUR], old, nearer[node])
                arc = arcs[arc, NEXT_ARC]
    for arc in range(2 * first_edge, 2 * arena.counts[EDGES]):
        pass_on(arcs[arc, NEIGHBOUR], -np.inf, nearer[arcs[arc ^ 1, NEIGHBOUR]])
    found = [(node, before[node]) for node in touched if best[node] != before[node]]
    for node in touched:
        before[node] = np.nan
    return found
