"""The settings of the circuit searches, with their defaults and meanings."""

from dataclasses import dataclass, field

from progsmith.common.settings import setting


@dataclass(frozen=True)
class ExactSettings:
    steps: int = setting(
        2_000_000, "Steps for each method in a first try. Every try doubles it.", low=1, high=1e15
    )
    polish: int = setting(30_000, "Steps spent on a smaller circuit, once there is one.", high=1e15)
    memory: int = setting(2000, "Megabytes that a search's tables may fill.", low=1)


@dataclass(frozen=True)
class GradientSettings:
    examples: int = setting(64, "Random examples before any counterexample.", low=1, high=4096)
    restarts: int = setting(8, "Most searches in a try. It is 1 at first, and doubles.", low=1)
    depth: int = setting(4, "Levels of a recursive grammar to unfold.", low=1, high=32)
    max_nodes: int = setting(1024, "Most nodes in a derivation graph.", low=1)
    noise: float = setting(1.0, "Spread of the edge weights at the start.", high=100)
    rate: float = setting(0.3, "Learning rate.", high=10)
    epochs: int = setting(10, "Epochs, of 10 steps each, between looks at the graph.", low=1)
    splits: int = setting(10, "Splits by A* before it follows its best graph to the end.")


@dataclass(frozen=True)
class CircuitSettings:
    batch: int = setting(32, "Problems in a round.", low=1)
    tries: int = setting(6, "Tries at a problem, in a run with no budget.", low=1)
    exact: ExactSettings = field(default_factory=ExactSettings)
    gradient: GradientSettings = field(default_factory=GradientSettings)
