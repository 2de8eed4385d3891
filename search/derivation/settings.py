"""The settings of the derivation search, with their defaults and meanings."""

from dataclasses import dataclass, field

from progsmith.common.settings import setting


@dataclass(frozen=True)
class ProgramSettings:
    depth: int = setting(4, "Most levels in a program.", low=1, high=64)
    max_rules: int = setting(12, "Most rules in the chosen program.", low=1)
    cost_weight: float = setting(0.002, "Quality that a rule of cost 1 must earn.", high=1)
    epochs: int = setting(20, "Epochs to fit a whole program.", low=1)
    rate: float = setting(0.05, "Learning rate for whole programs and A* selection.", high=10)
    refinements: int = setting(0, "Steps that try the neighbours of the best program.")


@dataclass(frozen=True)
class GraphSettings:
    attempts: int = setting(4, "Whole searches, each from a fresh graph. 0 keeps to the sums.")
    sharing: bool = setting(True, "The rules on a node share their child nodes.")
    depth: int = setting(0, "Most levels in a graph. With 0, program.depth.", high=64)
    levels: int = setting(2, "Levels to unfold at a time. With 0, all at once.", high=64)
    epochs: int = setting(10, "Epochs between looks at the graph's quality.", low=1)
    rate: float = setting(0.05, "Learning rate while the graph is unfolded and pruned.", high=10)
    top_programs: int = setting(0, "If above 0, keep this many whole programs instead.", high=1000)
    first_compare: bool = setting(False, "Never prune; unfold each graph that A* decides.")


@dataclass(frozen=True)
class SelectSettings:
    max_splits: int = setting(60, "After this many splits, A* follows its best graph to the end.")


@dataclass(frozen=True)
class BaselineSettings:
    programs: int = setting(500, "Programs, whole or partial, that a baseline may fit.", low=1)


@dataclass(frozen=True)
class SearchSettings:
    program: ProgramSettings = field(default_factory=ProgramSettings)
    graph: GraphSettings = field(default_factory=GraphSettings)
    select: SelectSettings = field(default_factory=SelectSettings)
    baseline: BaselineSettings = field(default_factory=BaselineSettings)

    @property
    def graph_depth(self) -> int:
        return min(self.graph.depth or self.program.depth, self.program.depth)
