"""A graph of programs joined by mutations, as plain data."""

from dataclasses import dataclass, field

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
