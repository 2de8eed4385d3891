"""A derivation graph holds many programs at once. One program is a graph with no choice left."""

from collections import deque
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule


class Edge(NamedTuple):
    """The way into a node from one rule on its parent. It has its own choice of rules."""

    node: str
    symbol: str
    level: int
    parent_rule: str


class Size(NamedTuple):
    nodes: int
    rules: int
    weights: int


class Graph:
    """The rules still kept on each edge, top-most and left-most first.

    An edge with no rules is a hole, which a stand-in fills. With `shared`, the rules on a node
    share their child nodes, by argument position and type.
    """

    def __init__(
        self,
        grammar: DifferentiableGrammar,
        kept: Mapping[Edge, tuple[str, ...]] | None = None,
        shared: bool = True,
    ) -> None:
        self.grammar, self.shared = grammar, shared
        self.root = Edge("root", grammar.start, 0, "")
        self.kept: dict[Edge, tuple[str, ...]] = {}
        reached = deque([self.root])
        while reached:
            edge = reached.popleft()
            if edge not in self.kept:
                self.kept[edge] = kept.get(edge, ()) if kept else ()
                for rule in self.rules(edge):
                    reached += self.below(edge, rule)

    def rules(self, edge: Edge) -> list[Rule]:
        return [self.grammar.rule(edge.symbol, name) for name in self.kept[edge]]

    def below(self, edge: Edge, rule: Rule) -> list[Edge]:
        """Return the edge into each argument of a rule on this edge's node."""
        owner = "" if self.shared else f"{rule.name}."
        return [
            Edge(f"{edge.node}/{owner}{position}:{symbol}", symbol, edge.level + 1, rule.name)
            for position, symbol in enumerate(rule.arguments)
        ]

    def keeping(self, changes: Mapping[Edge, Iterable[str]]) -> "Graph":
        """Return the graph with other rules on some edges, and without what they cut off."""
        kept = self.kept | {edge: tuple(names) for edge, names in changes.items()}
        return Graph(self.grammar, kept, self.shared)

    def unfolded(self, levels: int, depth: int) -> "Graph":
        """Open every hole `levels` deep, to all the rules that can end within `depth`."""
        graph = self
        for _ in range(levels):
            graph = graph.keeping(
                {
                    hole: [r.name for r in self.grammar.options(hole.symbol, depth - hole.level)]
                    for hole in graph.holes
                }
            )
        return graph

    @property
    def holes(self) -> list[Edge]:
        return [edge for edge, names in self.kept.items() if not names]

    @property
    def undecided(self) -> list[Edge]:
        return [edge for edge, names in self.kept.items() if len(names) > 1]

    @property
    def whole(self) -> bool:
        return all(len(names) == 1 for names in self.kept.values())

    @cached_property
    def decided_cost(self) -> float:
        """The cost of the rules that every program in the graph starts with."""

        def cost(edge: Edge) -> float:
            if len(self.kept[edge]) != 1:
                return 0.0
            (rule,) = self.rules(edge)
            return rule.cost + sum(map(cost, self.below(edge, rule)))

        return cost(self.root)

    @cached_property
    def fewest_rules(self) -> int:
        """The size of the smallest program in the graph. A hole counts as one rule."""
        fewest: dict[Edge, int] = {}
        for edge in reversed(self.kept):
            sizes = (
                r.parts + sum(fewest[e] for e in self.below(edge, r)) for r in self.rules(edge)
            )
            fewest[edge] = min(sizes, default=1)
        return fewest[self.root]

    @property
    def size(self) -> Size:
        placed = {(edge.node, name) for edge, names in self.kept.items() for name in names}
        weights = sum(len(self.kept[edge]) for edge in self.undecided)
        return Size(len({node for node, _ in placed}), len(placed), weights)
