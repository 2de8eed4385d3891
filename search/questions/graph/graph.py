"""A graph of programs joined by mutations, as plain data, and the loop that grows one."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from progsmith.languages.program import Program


@dataclass(slots=True)
class Node:
    program: Program
    mismatches: int
    origin: str
    """The kind of seed that it descends from, such as predictor, neighbour or shortest."""
    parent: int | None = None
    """The node whose mutation first made it."""
    accuracy: float | None = None
    """None until visited, and for a program that is ill typed or runs on no input."""
    visits: int = 0
    tried: int = 0
    """A bit for each position whose mutations are in the graph."""

    def untried(self) -> list[int]:
        return [at for at in range(len(self.program)) if not self.tried >> at & 1]


@dataclass(slots=True)
class Graph:
    nodes: list[Node] = field(default_factory=list)
    edges: list[tuple[int, int, str]] = field(default_factory=list)
    """Source, target and mutation."""


class Search(Protocol):
    @property
    def has_fit(self) -> bool: ...

    def step(self, rng: np.random.Generator) -> Node | None:
        """Visit one node and return it, or return None if all are exhausted."""


def mutate_until_fit(search: Search, budget: int, rng: np.random.Generator) -> tuple[int, str]:
    """Return the number of steps taken, and why they stopped."""
    steps = 0
    while not search.has_fit:
        if steps == budget or not search.step(rng):
            return steps, "budget" if steps == budget else "exhausted"
        steps += 1
    return steps, "perfect"
