"""Several copies of a graph's parameters, which share its edge weights and train side by side."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule, Term, Vector
from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.differentiable.layout import Layout


@dataclass(frozen=True)
class Copies:
    plain: DifferentiableGrammar
    count: int

    @cached_property
    def grammar(self) -> DifferentiableGrammar:
        """The one to search. Each rule's parameters are its copies, end to end."""

        def copied(rule: Rule) -> Rule:
            return replace(rule, initial=partial(_tiled, rule.initial, self.count))

        return self.plain.with_each(copied)

    def places(self, layout: Layout) -> tuple[Layout, NDArray[np.int64]]:
        """Return the layout of one copy, and where each copy's numbers lie: copies x numbers."""
        at = np.arange(layout.size)
        parts = [at[place].reshape(self.count, -1) for _, place in layout.parameters.values()]
        weights = np.tile(at[layout.bounds[0] :], (self.count, 1))
        graph = Graph(self.plain, layout.graph.kept, layout.graph.shared)
        return Layout(graph), np.hstack([*parts, weights])

    def term(self, program: Term, copy: int) -> Term:
        assert program.parameters is not None
        return Term(
            self.plain.rule(program.rule.symbol, program.rule.name),
            tuple(self.term(argument, copy) for argument in program.arguments),
            program.parameters.reshape(self.count, -1)[copy],
        )


def _tiled(
    initial: Callable[[np.random.Generator], Vector], count: int, rng: np.random.Generator
) -> Vector:
    return np.tile(initial(rng), count)
