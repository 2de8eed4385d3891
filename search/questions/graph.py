"""A graph of programs joined by mutations, as plain data."""

from dataclasses import dataclass, field, replace

from progsmith.languages.program import Program


@dataclass(slots=True)
class Node:
    program: Program
    mismatches: int
    origin: str
    """The seed that it descends from: predictor, neighbour, shortest, enumeration or frozen."""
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

    def pruned(self, promise: list[float], frontier: int) -> "Graph":
        """Keep the seeds, the visited nodes and the most promising of the others."""
        waiting = [at for at, n in enumerate(self.nodes) if not n.visits and n.parent is not None]
        dropped = set(sorted(waiting, key=lambda at: -promise[at])[frontier:])
        kept = [at for at in range(len(self.nodes)) if at not in dropped]
        moved = {old: new for new, old in enumerate(kept)}
        nodes = [self.nodes[at] for at in kept]
        return Graph(
            [n if n.parent is None else replace(n, parent=moved[n.parent]) for n in nodes],
            [(moved[a], moved[b], how) for a, b, how in self.edges if a in moved and b in moved],
        )
