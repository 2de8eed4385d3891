"""The graph search over a forest. It reaches programs whose parts the beam found too unlikely.

A step visits the node of highest expectation, and runs its mutations at one position. They are
well typed as they are made, since a new module's other arguments are taken from the beam.
"""

from collections.abc import Callable, Iterator

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.languages.library import ROOT
from progsmith.search.questions.engines.builder.beam import Beam
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.graph.graph import Graph, Node

# In nats, as the learned score is.
_PER_CREDIT, _PER_VISIT = 10.0, 1.5
_STEPS_TRIED, _PARTS_TRIED, _MUTANTS_KEPT = 32, 16, 3
_STEPS_RUN, _MUTANTS_RUN = 6, 12

Credit = Callable[[Integers], Floats]
"""Gives 1 to each of these programs that has the answer, and less to one that has some of it."""


class ForestGraph:
    def __init__(self, forest: Forest, beam: Beam, credit: Credit, max_size: int) -> None:
        self.graph = Graph()
        self.roots: list[int] = []
        """Each node of the graph, in the forest."""
        self._forest, self._credit, self._max_size = forest, credit, max_size
        self._worth: list[float] = []
        self._places: dict[int, int] = {}
        self._heads, self._small = beam.heads, np.concatenate(beam.levels[:2])
        parts_built = np.concatenate(beam.levels)
        self._parts = parts_built[np.argsort(-forest.nodes.scores[parts_built], kind="stable")]

    @property
    def has_fit(self) -> bool:
        return any(node.accuracy == 1 for node in self.graph.nodes)

    def most_accurate(self) -> Node:
        nothing = Node((), 0, "predictor")
        return max(self.graph.nodes, key=lambda node: node.accuracy or 0, default=nothing)

    def add(self, roots: Integers, most: int, origin: str, parent: int | None = None) -> list[int]:
        """Add the best of these programs that are new, and return their places in the graph."""
        roots = np.array([root for root in roots.tolist() if root not in self._places], np.int64)
        credits = self._credit(roots)
        worth = self._forest.program_scores(roots) + _PER_CREDIT * credits
        added = []
        for at in np.lexsort((-worth, credits < 1))[:most].tolist():
            if len(program := self._forest.program(roots[at])) <= self._max_size:
                added.append(self._places.setdefault(int(roots[at]), len(self.roots)))
                self.roots.append(int(roots[at]))
                self._worth.append(float(worth[at]))
                self.graph.nodes.append(Node(program, 0, origin, parent, float(credits[at] == 1)))
        return added

    def step(self, rng: np.random.Generator) -> Node | None:
        nodes = self.graph.nodes
        open_nodes = (at for at, node in enumerate(nodes) if node.untried())
        at = max(
            open_nodes, key=lambda at: self._worth[at] - _PER_VISIT * nodes[at].visits, default=None
        )
        if at is None:
            return None
        node, untried = nodes[at], nodes[at].untried()
        position = untried[rng.integers(len(untried))]
        node.visits, node.tried = node.visits + 1, node.tried | 1 << position
        mutants = self._mutants(self.roots[at], position)
        for new in self.add(mutants, _MUTANTS_KEPT, node.origin, at):
            longer = len(nodes[new].program) - len(node.program)
            mutation = "swap" if not longer else "insert" if longer > 0 else "delete"
            self.graph.edges.append((at, new, mutation))
        return node

    def neighbours(self, root: int) -> Iterator[Integers]:
        """Yield the mutants at each of a program's positions. They do not join the graph."""
        return (self._mutants(root, at) for at in range(len(self._forest.program(root))))

    def _mutants(self, root: int, position: int) -> Integers:
        """Replace the part at a position, and then rebuild all that stands above it."""
        forest = self._forest
        path, part = [*self._parts_of(root, ())][position]
        module, slot = (forest.module(path[-1][0]), path[-1][1]) if path else (ROOT, 0)
        is_accepted = forest.library.accepts[module, slot][forest.heads.modules]
        mutants = self._replacements(part, is_accepted)
        for parent, slot in reversed(path):
            arguments = [[child] for child in forest.arguments(parent)]
            arguments[slot] = mutants.tolist()
            mutants = forest.grow(
                forest.steps([forest.nodes.heads[parent]], *arguments), _MUTANTS_RUN
            )
        return mutants

    def _replacements(self, part: int, is_accepted: Flags) -> Integers:
        forest = self._forest
        children = np.array(forest.arguments(part), np.int64)
        heads = self._heads[is_accepted[self._heads]]
        heads = heads[forest.arity[forest.heads.modules[heads]] > 0]
        # A step over the part inserts a module. One over its arguments swaps its module.
        over = [
            forest.best_steps(heads, [self._small, below], _STEPS_TRIED)
            for below in (np.array([part]), children)
        ]
        known = np.concatenate([children, self._parts])
        known = known[is_accepted[forest.nodes.heads[known]]][:_PARTS_TRIED]
        return np.setdiff1d(
            np.concatenate([known, forest.grow(np.concatenate(over), _STEPS_RUN)]), [part]
        )

    def _parts_of(
        self, node: int, path: tuple[tuple[int, int], ...]
    ) -> Iterator[tuple[tuple[tuple[int, int], ...], int]]:
        """Yield each part in a program's order, after the parents and positions that lead to it."""
        yield path, node
        for slot, child in enumerate(self._forest.arguments(node)):
            yield from self._parts_of(child, (*path, (node, slot)))
