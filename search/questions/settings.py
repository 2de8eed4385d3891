"""All the settings of the question search, and its presets."""

from dataclasses import dataclass, field
from typing import Any

from progsmith.common.settings import setting
from progsmith.languages.language import LanguageSettings
from progsmith.models.settings import DiscriminatorSettings, NeighbourSettings, PredictorSettings
from progsmith.search.questions.enumeration import EnumerationSettings
from progsmith.search.questions.graph_search import GraphSettings
from progsmith.search.questions.lexicon import LexiconSettings
from progsmith.search.questions.pools import PoolSettings


@dataclass(frozen=True)
class FitSettings:
    keep: int = setting(4, "Fitting programs of one question that the network learns from.", 1)
    doubt: bool = setting(True, "Trust an unlikely fit less.")
    surprise: float = setting(1.0, "What a nat of a fit's rarity on other inputs is worth.", 0, 100)
    other_inputs: int = setting(256, "Inputs on which that rarity is measured, at most.", 1)
    merge: bool = setting(True, "Merge programs that behave alike, and keep the simplest.")
    accuracy: float = setting(50.0, "What all of a fit's accuracy is worth, in nats of the prior.")


@dataclass(frozen=True)
class ValidationSettings:
    holdout: float = setting(0.1, "The share of questions held out without --valid.", 0, 0.9)
    size: int = setting(1000, "Validation questions scored after each round, at most.", 1)
    patience: int = setting(10, "Rounds without a gain that end a run with no budget.", 1)


@dataclass(frozen=True)
class ReinforceSettings:
    samples: int = setting(16, "Programs that are sampled for a question.", 2, 1024)
    batch: int = setting(16, "Questions in a training step.", 1, 65536)
    entropy: float = setting(0.003, "The reward for a nat of surprise in a sample.", 0, 10)
    standardise: bool = setting(False, "Divide a question's rewards by their deviation.")


@dataclass(frozen=True)
class QuestionSettings:
    pools: PoolSettings = field(default_factory=PoolSettings)
    graph: GraphSettings = field(default_factory=GraphSettings)
    fits: FitSettings = field(default_factory=FitSettings)
    lexicon: LexiconSettings = field(default_factory=LexiconSettings)
    predictor: PredictorSettings = field(default_factory=PredictorSettings)
    neighbour: NeighbourSettings = field(default_factory=NeighbourSettings)
    validation: ValidationSettings = field(default_factory=ValidationSettings)
    enumeration: EnumerationSettings = field(default_factory=EnumerationSettings)
    reinforce: ReinforceSettings = field(default_factory=ReinforceSettings)
    discriminator: DiscriminatorSettings = field(default_factory=DiscriminatorSettings)
    language: LanguageSettings = field(default_factory=LanguageSettings)


_NO_GRAPH = {"lexicon.enabled": False, "neighbour.enabled": False, "graph.steps": 0}
STRATEGY_SETTINGS: dict[str, dict[str, Any]] = {
    "graph": {},
    "reinforce": _NO_GRAPH | {"predictor.dropout": 0},
    "enumeration": _NO_GRAPH | {"enumeration.size": 7, "enumeration.part": 6},
}
"""What each strategy changes in the default settings."""

PRESETS = {
    "paper": {
        "pools.batch": 128,
        "pools.review": 0,
        "graph.steps": 1000,
        "graph.frontier": 1000,
        "fits.keep": 1,
        "fits.doubt": False,
        "lexicon.enabled": False,
        "lexicon.ban_idle": False,
        "fits.merge": False,
        "fits.surprise": 0,
        "predictor.beam": 1,
        "predictor.averaging": 1,
        "neighbour.always": True,
    }
}
