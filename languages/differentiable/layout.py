"""All of a graph's numbers lie in one vector, so that an optimiser step is one pass."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from progsmith.languages.differentiable.grammar import Rule
from progsmith.languages.differentiable.graph import Edge, Graph


class Layout:
    """Where the numbers lie: each rule's parameters, then each undecided edge's weights."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.parameters: dict[tuple[str, str], tuple[Rule, slice]] = {}
        self.weights: dict[Edge, slice] = {}
        end = 0
        for edge in graph.kept:
            for rule in self.rules(edge):
                if (edge.node, rule.name) not in self.parameters:
                    self.parameters[edge.node, rule.name] = rule, slice(end, end + rule.size)
                    end += rule.size
        bounds = [end]
        for edge in graph.undecided:
            bounds.append(bounds[-1] + len(graph.kept[edge]))
            self.weights[edge] = slice(*bounds[-2:])
        self.bounds = np.array(bounds, np.int64)
        """Where the first edge's weights start, and where each edge's end."""
        self.size = bounds[-1]

    def rules(self, edge: Edge) -> list[Rule]:
        """Return the rules on an edge, or the stand-in for a hole."""
        return self.graph.rules(edge) or [self.graph.grammar.stand_ins[edge.symbol]]

    def evaluate(
        self, values: Any, inputs: Any, mix: Callable[[Any, Sequence[Any]], Any] | None = None
    ) -> Any:
        """Return the graph's output: on each edge, its rules' meanings mixed by its weights.

        The weights in `values` have been through a softmax. A rule on a shared node is evaluated
        once for each input, however many parents read it.
        """
        # Each entry holds its inputs, so that their id cannot pass to another object.
        known: dict[tuple[str, str, int], tuple[Any, Any]] = {}

        def of_rule(edge: Edge, rule: Rule, inputs: Any) -> Any:
            key = edge.node, rule.name, id(inputs)
            if key not in known:
                parameters = values[self.parameters[edge.node, rule.name][1]]
                arguments = map(of_edge, self.graph.below(edge, rule))
                known[key] = rule.meaning(parameters, inputs, *arguments), inputs
            return known[key][0]

        def of_edge(edge: Edge) -> Callable[[Any], Any]:
            def output(inputs: Any) -> Any:
                outputs = [of_rule(edge, rule, inputs) for rule in self.rules(edge)]
                if len(outputs) == 1:
                    return outputs[0]
                return (mix or weighted_sum)(values[self.weights[edge]], outputs)

            return output

        try:
            return of_edge(self.graph.root)(inputs)
        finally:
            known.clear()  # The closures form a cycle, which would keep every tensor alive.


def weighted_sum(weights: Any, outputs: Sequence[Any]) -> Any:
    return sum(weight * output for weight, output in zip(weights, outputs, strict=True))
