"""The heuristic search: visit the node of highest expectation, score it, and mutate it.

Few nodes are ever visited, so only those are Python objects. The benchmarks have a plain twin.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.interpreter import Grader
from progsmith.languages.library import Library
from progsmith.languages.program import Program
from progsmith.search.questions.graph import arena, expectations, mutations, tournament
from progsmith.search.questions.graph.arena import EDGES, LENGTH, MISMATCHES, NODES, NONE, PARENT
from progsmith.search.questions.graph.expectations import EXPLORATION
from progsmith.search.questions.graph.graph import Graph, Node
from progsmith.search.questions.settings import GraphSettings

NOISE = 0.02
COST_PER_NODE = 0.01


class GraphSearch:
    def __init__(
        self,
        graph: Graph,
        library: Library,
        grade: Grader,
        settings: GraphSettings,
        modules: Sequence[int],
    ) -> None:
        """Go on from a copy of `graph`, mutating with `modules`."""
        self.visited: dict[int, Node] = {}
        self.has_fit = False
        self._library, self._grade = library, grade
        self._rules = mutations.Rules(
            np.array(modules, np.int64),
            np.array(library.arity, np.int64),
            library.accepts,
            settings.tolerance,
            settings.max_size,
        )
        self._arena = arena.empty_arena(max(settings.max_size, len(library.shortest)))
        self._table = expectations.empty()
        self._restore(graph)

    def seed(self, program: Program, origin: str) -> Node:
        """Add a starting point, unless the graph has it, and score it."""
        self._make_room(1)
        known, edges = self._arena.counts.tolist()
        mismatches = self._library.mismatches(program)
        at = arena.intern(self._arena, np.array(program, np.int16), mismatches, NONE)
        if at not in self.visited:
            self._visit(at, origin)
            self._update(at, known, edges)
        return self.visited[at]

    def step(self, rng: np.random.Generator) -> Node | None:
        coin, seed, place = rng.random(3).tolist()
        at = tournament.winner(self._table.tree, NOISE * (coin < 0.5), int(seed * 2**53))
        if at == tournament.NOBODY:
            return None
        self._make_room(mutations.most_mutations(self._rules))
        node = self._visit(at)
        untried = node.untried()
        position = untried[int(place * len(untried))]
        node.tried |= 1 << position
        known, edges = self._arena.counts.tolist()
        mutations.mutate(self._arena, self._rules, at, position)
        self._update(at, known, edges)
        return node

    def expectations(self) -> Floats:
        """Return each node's expectation, or minus infinity for one that is exhausted."""
        return tournament.entrants(self._table.tree)[: self._arena.counts[NODES]]

    def graph(self, frontier: int | None = None) -> Graph:
        """Return the visited nodes, and the `frontier` most promising of the others."""
        values = self.expectations().copy()
        values[list(self.visited)] = np.inf
        most = None if frontier is None else len(self.visited) + frontier
        kept = np.sort(np.argsort(-values, kind="stable")[:most])
        moved = np.full(len(values), NONE)
        moved[kept] = range(len(kept))
        nodes = [self.visited.get(at) or self._node(at) for at in kept.tolist()]
        count = self._arena.counts[EDGES]
        targets, sources = moved[self._arena.arcs[: 2 * count, arena.NEIGHBOUR].reshape(-1, 2).T]
        edges = np.stack([sources, targets, self._arena.mutations[:count]], 1)
        return Graph(
            [n if n.parent is None else replace(n, parent=int(moved[n.parent])) for n in nodes],
            [(a, b, mutations.NAMES[how]) for a, b, how in edges[edges.min(1) != NONE].tolist()],
        )

    def score(self, at: int) -> float:
        return float(self._table.best[at, 0])

    def _node(self, at: int, origin: str = "") -> Node:
        facts = self._arena.nodes[at].tolist()
        program = tuple(self._arena.programs[at, : facts[LENGTH]].tolist())
        if facts[PARENT] == NONE:
            return Node(program, facts[MISMATCHES], origin)
        return Node(program, facts[MISMATCHES], self.visited[facts[PARENT]].origin, facts[PARENT])

    def _visit(self, at: int, origin: str = "") -> Node:
        if (node := self.visited.get(at)) is None:
            node = self.visited[at] = self._node(at, origin)
            if not node.mismatches:
                accuracy = float(self._grade(self._arena.programs[at : at + 1])[0])
                node.accuracy = None if math.isnan(accuracy) else accuracy
        node.visits += 1
        return node

    def _update(self, at: int, first_node: int, first_edge: int) -> None:
        """Score a visited node, and take in the nodes and edges that are new."""
        node = self.visited[at]
        self.has_fit |= node.accuracy == 1
        score = (node.accuracy or 0) - COST_PER_NODE * len(node.program)
        is_exhausted = node.tried == (1 << len(node.program)) - 1
        bonus = -math.inf if is_exhausted else EXPLORATION / (node.visits + 1)
        expectations.update(self._table, self._arena, at, score, bonus, first_node, first_edge)

    def _restore(self, graph: Graph) -> None:
        self._make_room(max(len(graph.nodes), len(graph.edges), 1))
        for at, node in enumerate(graph.nodes):
            parent = NONE if node.parent is None else node.parent
            arena.intern(self._arena, np.array(node.program, np.int16), node.mismatches, parent)
            if node.visits:
                self.visited[at] = replace(node)
        for source, target, mutation in graph.edges:
            arena.join(self._arena, source, target, mutations.NAMES.index(mutation))
        known, edges = 0, 0
        for at in self.visited:
            self._update(at, known, edges)
            known, edges = self._arena.counts.tolist()

    def _make_room(self, more: int) -> None:
        needed = max(self._arena.counts.tolist()) + more
        if needed > len(self._arena.programs):
            size = max(8, 1 << (needed - 1).bit_length())
            self._arena = arena.enlarged(self._arena, size)
            self._table = expectations.enlarged(self._table, size)
