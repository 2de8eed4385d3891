"""The settings of the circuit searches, with their defaults and meanings."""

from dataclasses import dataclass, field

from progsmith.common.settings import setting


@dataclass(frozen=True)
class ExactSettings:
    polish: int = setting(30_000, "Steps spent on a smaller circuit, once there is one.", high=1e15)
    memory: int = setting(2000, "Megabytes that a search's tables may fill.", low=1)


@dataclass(frozen=True)
class GradientSettings:
    examples: int = setting(64, "Random examples before any counterexample.", low=1, high=4096)


@dataclass(frozen=True)
class CircuitSettings:
    tries: int = setting(6, "Tries at a problem, in a run with no budget.", low=1)
    exact: ExactSettings = field(default_factory=ExactSettings)
    gradient: GradientSettings = field(default_factory=GradientSettings)
