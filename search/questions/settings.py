"""All the settings of the question search."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from progsmith.common.settings import setting
from progsmith.models.settings import (
    BuilderSettings,
    DiscriminatorSettings,
    NeighbourSettings,
    PredictorSettings,
)
from progsmith.search.questions.enumeration import EnumerationSettings
from progsmith.search.questions.graph_search import GraphSettings
from progsmith.search.questions.lexicon import LexiconSettings
from progsmith.search.questions.pools import PoolSettings


@dataclass(frozen=True)
class FitSettings:
    keep: int = setting(4, "Fitting programs of one question that the network learns from.", 1)
    doubt: bool = setting(True, "Trust an unlikely fit less.")
    surprise: float = setting(
        1.0, "How much to prefer a fit whose answer is rare elsewhere.", 0, 100
    )
    other_inputs: int = setting(256, "Inputs on which that rarity is measured, at most.", 1)
    merge: bool = setting(True, "Merge equivalent programs, and keep the simplest.")
    accuracy: float = setting(50.0, "The weight of a fit's accuracy, against its log-probability.")
    recall: bool = setting(True, "Answer a question that is Solved with trust by its own program.")


@dataclass(frozen=True)
class ValidationSettings:
    holdout: float = setting(0.1, "The share of questions held out without --valid.", 0, 0.9)
    size: int = setting(1000, "Validation questions scored after each round, at most.", 1)
    patience: int = setting(10, "Rounds without a gain that end a run with no budget.", 1)
    calibrate: bool = setting(True, "Fit the confidence to the accuracy on those questions.")


@dataclass(frozen=True)
class ModuleSettings:
    timeout: float = setting(120.0, "Seconds that one call of a user's module may take.", 0.1)


@dataclass(frozen=True)
class ReinforceSettings:
    samples: int = setting(16, "Programs that are sampled for a question.", 2, 1024)
    batch: int = setting(16, "Questions in a training step.", 1, 65536)
    entropy: float = setting(0.003, "The weight of the entropy bonus.", 0, 10)
    standardise: bool = setting(False, "Divide a question's rewards by their deviation.")


@dataclass(frozen=True)
class QuestionSettings:
    pools: PoolSettings = field(default_factory=PoolSettings)
    graph: GraphSettings = field(default_factory=GraphSettings)
    fits: FitSettings = field(default_factory=FitSettings)
    lexicon: LexiconSettings = field(default_factory=LexiconSettings)
    builder: BuilderSettings = field(default_factory=BuilderSettings)
    predictor: PredictorSettings = field(default_factory=PredictorSettings)
    neighbour: NeighbourSettings = field(default_factory=NeighbourSettings)
    validation: ValidationSettings = field(default_factory=ValidationSettings)
    enumeration: EnumerationSettings = field(default_factory=EnumerationSettings)
    reinforce: ReinforceSettings = field(default_factory=ReinforceSettings)
    discriminator: DiscriminatorSettings = field(default_factory=DiscriminatorSettings)
    modules: ModuleSettings = field(default_factory=ModuleSettings)
    language: Mapping[str, Any] = field(default_factory=dict)
    """The language's own options."""
