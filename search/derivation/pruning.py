"""Two ways to make a trained graph smaller."""

import heapq
from collections import defaultdict

from progsmith.languages.differentiable.graph import Edge, Graph
from progsmith.search.derivation.network import Network

_Weighted = tuple[float, tuple[tuple[Edge, str], ...]]
"""A program's weight, and the rule that it takes on each edge."""


def keep_top_rules(network: Network, count: int) -> Graph:
    """Keep the `count` heaviest children of each parent rule."""
    kept = {}
    for edge in network.graph.undecided:
        weights = network.weights(edge)
        heaviest = heapq.nlargest(count, weights, key=weights.__getitem__)
        kept[edge] = [name for name in weights if name in heaviest]
    return network.graph.keeping(kept)


def keep_top_programs(network: Network, count: int) -> Graph:
    """Keep the rules of the `count` programs whose weights have the largest product."""
    graph = network.graph

    def heaviest(edge: Edge) -> list[_Weighted]:
        found: list[_Weighted] = []
        weights = network.weights(edge)
        for rule in graph.rules(edge):
            starts: list[_Weighted] = [(weights[rule.name], ((edge, rule.name),))]
            for child in graph.below(edge, rule):
                ends = heaviest(child)
                starts = heapq.nlargest(count, ((v * w, a + b) for v, a in starts for w, b in ends))
            found += starts
        return heapq.nlargest(count, found) or [(1.0, ())]

    used = defaultdict(set)
    for _, choices in heaviest(graph.root):
        for edge, name in choices:
            used[edge].add(name)
    return graph.keeping({edge: sorted(names) for edge, names in used.items()})
