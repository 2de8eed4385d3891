"""The heuristic search: visit the node of highest expectation, score it, and mutate it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.settings import setting
from progsmith.languages.language import Grader
from progsmith.languages.library import Library
from progsmith.languages.program import Program, pack
from progsmith.search.questions.graph import Graph, Node
from progsmith.search.questions.horizon import Horizon
from progsmith.search.questions.mutations import mutations

_CURIOSITY = 0.05
_NOISE = 0.02
_COST_PER_NODE = 0.01


@dataclass(frozen=True)
class GraphSettings:
    steps: int = setting(30, "Visits in one try at a question.")
    tolerance: int = setting(2, "Type mismatches that a program in the graph may have.")
    max_size: int = setting(25, "Modules in a program, at most.", 2, 62)
    frontier: int = setting(10, "Unvisited nodes of a graph that are stored for the next try.")
    guided: bool = setting(True, "Let the lexicon choose a graph's modules and bias its scores.")


class GraphSearch:
    def __init__(
        self,
        graph: Graph,
        library: Library,
        grade: Grader,
        settings: GraphSettings,
        modules: Sequence[int],
        bias: Callable[[Node], float],
    ) -> None:
        """Go on from a copy of `graph`, mutating with `modules`. `bias` adds to every score."""
        self.graph = Graph()
        self._library, self._grade, self._settings = library, grade, settings
        self._modules, self._bias = modules, bias
        self._index: dict[Program, int] = {}
        self._joined: set[tuple[int, int]] = set()
        self._horizon = Horizon()
        self._curiosity = np.empty(64)
        for node in graph.nodes:
            self._add(replace(node))
        for edge in graph.edges:
            self._join(*edge)

    def seed(self, program: Program, origin: str) -> int:
        """Add a starting point, unless the graph has it, and score it. Return its node."""
        if program not in self._index:
            self._add(Node(program, self._library.mismatches(program), origin))
        at = self._index[program]
        if not self.graph.nodes[at].visits:
            self._visit(at)
        return at

    def step(self, rng: np.random.Generator) -> Node | None:
        """Visit one node and return it, or return None if all are spent."""
        expectations = self.expectations()
        if rng.random() < 0.5:
            contenders = np.flatnonzero(expectations >= expectations.max() - _NOISE)
            expectations[contenders] += rng.uniform(0, _NOISE, len(contenders))
        at = int(expectations.argmax())
        if expectations[at] == -np.inf:
            return None
        node = self.graph.nodes[at]
        untried = node.untried()
        position = untried[rng.integers(len(untried))]
        node.tried |= 1 << position
        self._visit(at)
        for mutation, program in mutations(self._library, node.program, position, self._modules):
            if program not in self._index:
                mismatches = self._library.mismatches(program)
                if mismatches > self._settings.tolerance or len(program) > self._settings.max_size:
                    continue
                self._add(Node(program, mismatches, node.origin, parent=at))
            self._join(at, self._index[program], mutation)
        return node

    def expectations(self) -> Floats:
        """Return each node's expectation, or minus infinity for one that is spent."""
        size = len(self.graph.nodes)
        return self._horizon.outlook()[:size] + self._curiosity[:size]

    def score(self, node: Node) -> float:
        if not node.visits:
            return 0.5 + 0.5 / len(node.program) + self._bias(node)
        return (node.accuracy or 0) - _COST_PER_NODE * len(node.program) + self._bias(node)

    def _visit(self, at: int) -> None:
        node = self.graph.nodes[at]
        node.visits += 1
        if node.visits == 1:
            if not node.mismatches:
                accuracy = float(self._grade(pack([node.program]))[0])
                node.accuracy = None if np.isnan(accuracy) else accuracy
            self._horizon.set_score(at, self.score(node))
        self._curiosity[at] = _curiosity(node)

    def _add(self, node: Node) -> None:
        at = self._index[node.program] = len(self.graph.nodes)
        self.graph.nodes.append(node)
        if at == len(self._curiosity):
            self._curiosity = np.resize(self._curiosity, 2 * at)
        self._curiosity[at] = _curiosity(node)
        self._horizon.set_score(at, self.score(node))

    def _join(self, source: int, target: int, mutation: str) -> None:
        pair = min(source, target), max(source, target)
        if source != target and pair not in self._joined:
            self._joined.add(pair)
            self.graph.edges.append((source, target, mutation))
            self._horizon.connect(source, target)


def _curiosity(node: Node) -> float:
    spent = node.tried == (1 << len(node.program)) - 1
    return -np.inf if spent else _CURIOSITY / (node.visits + 1)
