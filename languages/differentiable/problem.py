"""What the derivation search needs from a language and its data."""

from typing import Protocol, runtime_checkable

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term, Vector
from progsmith.languages.differentiable.layout import Layout


class Objective(Protocol):
    """One graph on the data. The weights in `values` have been through a softmax."""

    def gradient(self, values: Vector, batch: int) -> Vector:
        """Return the gradient of the loss on one training batch."""

    def quality(self, values: Vector) -> float:
        """Return how good the graph is on validation data, at most 1, or NaN if it diverges."""


@runtime_checkable
class Solvable(Protocol):
    """An objective that has a quicker way to its best numbers than gradient descent."""

    def solve(self, values: Vector, steps: int) -> Vector: ...


class DerivationProblem(Protocol):
    @property
    def grammar(self) -> DifferentiableGrammar: ...

    @property
    def batches(self) -> int:
        """The number of training batches."""

    def objective(self, layout: Layout) -> Objective: ...

    def spell(self, program: Term) -> tuple[str, float]:
        """Return a trained program's text, and the validation score of exactly that text."""


@runtime_checkable
class Refitted(Protocol):
    """A problem whose programs are scored as they were fitted in each fold."""

    def fold_programs(self, program: Term) -> list[str]: ...


@runtime_checkable
class Confusable(Protocol):
    """A problem that can say which classes a program mistakes for which."""

    def confusion(self, program: Term) -> list[list[int]]:
        """Return the counts behind its validation score: true class x predicted class."""
