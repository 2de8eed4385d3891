"""The settings of the derivation search, with their defaults and meanings."""

from dataclasses import dataclass, field

from progsmith.common.settings import setting
from progsmith.search.derivation.trainer import TrainSettings


@dataclass(frozen=True)
class ProgramSettings:
    depth: int = setting(4, "Most levels in a program.", low=1, high=64)
    max_rules: int = setting(12, "Most rules in the chosen program.", low=1)
    cost_weight: float = setting(0.002, "Quality that a rule of cost 1 must earn.", high=1)
    epochs: int = setting(20, "Epochs to fit a whole program.", low=1)
    final_epochs: int = setting(60, "Epochs of the last fine-tuning.")
    rate: float = setting(0.05, "Learning rate for whole programs and A* selection.", high=10)
    refinements: int = setting(0, "Steps that try the neighbours of the best program.")
    neighbours: int = setting(30, "Programs tried in such a step.", low=2)
    thorough: bool = setting(False, "Those steps try every neighbour, then the next best's.")
    simplify: bool = setting(True, "Also score ever smaller parts of the best program.")


@dataclass(frozen=True)
class GraphSettings:
    attempts: int = setting(4, "Whole searches, each from a fresh graph.", low=1)
    sharing: bool = setting(True, "The rules on a node share their child nodes.")
    depth: int = setting(0, "Most levels in a graph. With 0, program.depth.", high=64)
    levels: int = setting(2, "Levels to unfold at a time. With 0, all at once.", high=64)
    epochs: int = setting(10, "Epochs between looks at the graph's quality.", low=1)
    min_gain: float = setting(0.01, "Train until those epochs gain less quality than this.", high=1)
    max_looks: int = setting(4, "Most such looks before each pruning.", low=1)
    rate: float = setting(0.05, "Learning rate while the graph is unfolded and pruned.", high=10)
    first_keep: int = setting(4, "Rules kept on each edge by the first pruning.", low=1)
    last_keep: int = setting(2, "Rules kept on each edge by the last pruning.", low=1)
    top_programs: int = setting(0, "If above 0, keep this many whole programs instead.", high=1000)
    first_compare: bool = setting(False, "Never prune; unfold each graph that A* decides.")


@dataclass(frozen=True)
class SelectSettings:
    epochs: int = setting(10, "Epochs to fit a graph that A* has split off.", low=1)
    max_splits: int = setting(60, "After this many splits, A* follows its best graph to the end.")


@dataclass(frozen=True)
class BaselineSettings:
    programs: int = setting(500, "Programs, whole or partial, that a baseline may fit.", low=1)
    samples: int = setting(20, "Programs in one step; the genetic population.", low=2)
    exploration: float = setting(0.1, "Weight of the UCT bonus in MCTS.")
    mutation: float = setting(0.3, "Chance that a genetic child is mutated.", high=1)
    bound_growth: float = setting(1.1, "Factor by which IDS-BB raises its bound.", low=1)


@dataclass(frozen=True)
class SearchSettings:
    program: ProgramSettings = field(default_factory=ProgramSettings)
    graph: GraphSettings = field(default_factory=GraphSettings)
    select: SelectSettings = field(default_factory=SelectSettings)
    baseline: BaselineSettings = field(default_factory=BaselineSettings)
    train: TrainSettings = field(default_factory=TrainSettings)

    @property
    def graph_depth(self) -> int:
        return min(self.graph.depth or self.program.depth, self.program.depth)
