"""The published search in plain Python. Tests and benchmarks hold the compiled one against it."""

import random
from collections.abc import Callable, Iterator, Sequence

from progsmith.languages.library import Library
from progsmith.languages.program import EMPTY, Program
from progsmith.search.questions.graph.expectations import EXPLORATION, WEIGHTS
from progsmith.search.questions.graph.graph import Graph, Node
from progsmith.search.questions.graph.search import COST_PER_NODE, NOISE
from progsmith.search.questions.settings import GraphSettings


def mutations(
    library: Library, program: Program, position: int, modules: Sequence[int]
) -> Iterator[tuple[str, Program]]:
    """Yield each mutation at one position, by name, with the program that it makes."""
    end = library.end(program, position)
    before, subtree, after = program[:position], program[position:end], program[end:]
    head = subtree[0]
    for module in modules:
        arity = library.arity[module]
        for slot in range(arity):
            left, right = (EMPTY,) * slot, (EMPTY,) * (arity - slot - 1)
            yield "insert", (*before, module, *left, *subtree, *right, *after)
        if arity == library.arity[head] and module != head:
            yield "swap", (*before, module, *subtree[1:], *after)
    for child in library.arguments(subtree):
        yield "delete", (*before, *child, *after)


def expectations(graph: Graph) -> list[float]:
    best = [_score(node) for node in graph.nodes]
    totals = [
        float("-inf") if n.tried == (1 << len(n.program)) - 1 else EXPLORATION / (n.visits + 1)
        for n in graph.nodes
    ]
    for distance, weight in enumerate(WEIGHTS.tolist()):
        if distance:
            nearer, best = best, list(best)
            for a, b, _ in graph.edges:
                if nearer[b] > best[a]:
                    best[a] = nearer[b]
                if nearer[a] > best[b]:
                    best[b] = nearer[a]
        totals = [total + weight * score for total, score in zip(totals, best, strict=True)]
    return totals


def _score(node: Node) -> float:
    if not node.visits:
        return 0.5 + 0.5 / len(node.program)
    return (node.accuracy or 0) - COST_PER_NODE * len(node.program)


class PlainSearch:
    def __init__(
        self, library: Library, accuracy: Callable[[Program], float], settings: GraphSettings
    ) -> None:
        self.graph = Graph([Node(library.shortest, 0, "shortest")])
        self._library, self._accuracy, self._settings = library, accuracy, settings
        self._index = {library.shortest: 0}
        self._joined: set[frozenset[int]] = set()

    def step(self, rng: random.Random) -> None:
        promise = expectations(self.graph)
        if rng.random() < 0.5:
            promise = [value + NOISE * rng.random() for value in promise]
        at = promise.index(max(promise))
        self.visit(at, rng.choice(self.graph.nodes[at].untried()))

    def visit(self, at: int, position: int) -> None:
        library, nodes, node = self._library, self.graph.nodes, self.graph.nodes[at]
        if not node.visits and not node.mismatches:
            node.accuracy = self._accuracy(node.program)
        node.visits += 1
        node.tried |= 1 << position
        for name, program in mutations(library, node.program, position, range(1, len(library))):
            if program not in self._index:
                mismatches = library.mismatches(program)
                if mismatches > self._settings.tolerance or len(program) > self._settings.max_size:
                    continue
                self._index[program] = len(nodes)
                nodes.append(Node(program, mismatches, node.origin, parent=at))
            if (pair := frozenset((at, self._index[program]))) not in self._joined:
                self._joined.add(pair)
                self.graph.edges.append((at, self._index[program], name))
