"""What one try at one triplet comes to, whichever engine made it."""

from dataclasses import dataclass, replace
from typing import Any

from progsmith.languages.program import Program
from progsmith.search.questions.graph.graph import Graph, Node

TRUSTED = 0.5
"""Fits whose weights add up to more than this are believed."""

Fits = list[tuple[Program, float]]
"""Programs at the boundary or above, best first. Their weights add up to the trust in them."""


@dataclass(frozen=True)
class Attempt:
    question_id: int
    graph: Graph
    steps: int
    stop_reason: str
    best: Node
    fits: Fits
    evaluations: int
    """Programs that were run on the triplet's inputs."""
    prior_accuracy: float | None = None
    """That of the likeliest answer before the search, or None if the prior was not asked."""
    contrast: Any = None
    """The programs that fit beside those that do not, in the form that its engine learns from."""
    to_train: Program | None = None
    """A program that ends in a shared network, which the triplet's answers should train."""

    def swapped(self, program: Program, accuracy: float, boundary: float) -> "Attempt":
        """Return the try as if it had ended on this swap of its best program."""
        nodes, edges = self.graph.nodes, self.graph.edges
        parent = [node.program for node in nodes].index(self.best.program)
        best = Node(program, 0, self.best.origin, parent, accuracy, visits=1)
        graph = Graph([*nodes, best], [*edges, (parent, len(nodes), "swap")])
        return replace(self, graph=graph, best=best, fits=[(program, 1.0)] * (accuracy >= boundary))
