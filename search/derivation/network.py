"""A derivation graph with its numbers."""

import math
from dataclasses import dataclass

import numpy as np

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term, Vector
from progsmith.languages.differentiable.graph import Edge, Graph
from progsmith.languages.differentiable.layout import Layout


@dataclass(frozen=True, eq=False)
class Network:
    layout: Layout
    values: Vector
    """The rules' parameters, then the edges' weights before their softmax."""
    quality: float = math.nan
    """On validation data. NaN until it is trained, and after it diverges."""

    @classmethod
    def fresh(cls, graph: Graph, rng: np.random.Generator) -> "Network":
        return cls._filled(graph, {}, rng)

    @classmethod
    def of_term(
        cls, grammar: DifferentiableGrammar, program: Term, rng: np.random.Generator
    ) -> "Network":
        """Make a program's network, with whichever parameters it has."""
        empty = Graph(grammar)
        kept: dict[Edge, tuple[str, ...]] = {}
        known: dict[tuple[str, str], Vector] = {}
        pending = [(empty.root, program)]
        for edge, term in pending:
            kept[edge] = (term.rule.name,)
            if term.parameters is not None:
                known[edge.node, term.rule.name] = term.parameters
            pending += zip(empty.below(edge, term.rule), term.arguments, strict=True)
        return cls._filled(Graph(grammar, kept), known, rng)

    @classmethod
    def _filled(
        cls, graph: Graph, known: dict[tuple[str, str], Vector], rng: np.random.Generator
    ) -> "Network":
        layout = Layout(graph)
        values = np.zeros(layout.size, np.float32)
        for key, (rule, place) in layout.parameters.items():
            values[place] = known[key] if key in known else rule.initial(rng)
        return cls(layout, values)

    @property
    def graph(self) -> Graph:
        return self.layout.graph

    @property
    def diverged(self) -> bool:
        return math.isnan(self.quality)

    def moved_to(self, graph: Graph, rng: np.random.Generator) -> "Network":
        """Carry over every number that the new graph still has a place for."""
        known = {key: self.values[place] for key, (_, place) in self.layout.parameters.items()}
        moved = self._filled(graph, known, rng)
        for edge, place in moved.layout.weights.items():
            if edge in self.layout.weights:
                old = self.values[self.layout.weights[edge]]
                by_rule = dict(zip(self.graph.kept[edge], old, strict=True))
                moved.values[place] = [by_rule[name] for name in graph.kept[edge]]
        return moved

    def weights(self, edge: Edge) -> dict[str, float]:
        """Return each rule's share of an edge."""
        names = self.graph.kept[edge]
        if len(names) < 2:
            return dict.fromkeys(names, 1.0)
        logits = self.values[self.layout.weights[edge]].astype(float)
        shares = np.exp(logits - logits.max())
        return dict(zip(names, (shares / shares.sum()).tolist(), strict=True))

    def strongest(self, depth: int, edge: Edge | None = None) -> Term:
        """Return the program of the heaviest rules, with the cheapest rules in any hole."""
        edge = edge or self.graph.root
        grammar = self.graph.grammar
        if self.graph.kept.get(edge):
            weights = self.weights(edge)
            rule = max(self.graph.rules(edge), key=lambda rule: weights[rule.name])
            parameters = self.values[self.layout.parameters[edge.node, rule.name][1]]
        else:
            room = depth - edge.level
            rule = min(
                grammar.options(edge.symbol, room), key=lambda rule: grammar.least_cost(rule, room)
            )
            parameters = None
        arguments = (self.strongest(depth, child) for child in self.graph.below(edge, rule))
        return Term(rule, tuple(arguments), parameters)
