"""What a try at a triplet comes to, and where each triplet stands after the rounds so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from progsmith.languages.program import Program
from progsmith.search.questions.graph.graph import Graph, Node
from progsmith.search.questions.loop.pools import Pool, Pools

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


@dataclass(frozen=True)
class Progress:
    pools: Pools
    fits: dict[int, Fits]
    """Those of each Solved triplet."""
    scores: tuple[float, ...]
    """The `round_score` of each round so far."""
    best: dict[int, Program] = field(default_factory=dict)
    """The best program of each triplet's last try, Solved or not, if it answered anything."""
    advised: tuple[int, ...] = ()
    """The triplets with a pin or a rejection that is newer than the last round."""
    changed_after: int = 0
    """The rounds that were finished when questions were last appended, pinned or rejected."""

    @property
    def round(self) -> int:
        """The number of the round that is under way, from 1."""
        return len(self.scores) + 1

    @property
    def comparable_scores(self) -> tuple[float, ...]:
        """Earlier rounds had less to learn from, and perhaps other questions to validate on."""
        return self.scores[self.changed_after :]

    @property
    def rounds_without_gain(self) -> int:
        scores = self.comparable_scores
        return len(scores) - 1 - int(np.argmax(scores)) if scores else 0

    @property
    def winners(self) -> list[Program]:
        return [self.best[at] for at in sorted(self.best)]

    def scored(self, validation: float | None) -> "Progress":
        """End the round that is under way."""
        return replace(self, scores=(*self.scores, round_score(validation, self.pools.sizes())))

    def promoted(self, attempts: Sequence[Attempt]) -> "Progress":
        """Move each triplet that was tried to Solved or Unsolved."""
        pools = Pools(*(column.copy() for column in vars(self.pools).values()))
        fits = dict(self.fits)
        for attempt in attempts:
            at = attempt.question_id
            pools.pool[at] = Pool.SOLVED if attempt.fits else Pool.UNSOLVED
            pools.tries[at] += 1
            pools.last_round[at] = self.round
            fits[at] = attempt.fits
        best = self.best | {a.question_id: a.best.program for a in attempts if a.best.accuracy}
        fits = {at: found for at, found in fits.items() if found}
        return replace(self, pools=pools, fits=fits, best=best, advised=())


def round_score(validation: float | None, sizes: Mapping[str, Any]) -> float:
    """Return the validation accuracy or, if nothing is held out, the share that is Solved."""
    if validation is not None:
        return validation
    return float(sizes["solved"] / sum(sizes[pool.name.lower()] for pool in Pool))
