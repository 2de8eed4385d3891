"""All the settings of the question search, and its presets."""

from dataclasses import dataclass, field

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
    doubt: bool = setting(True, "Trust an unlikely fit less, and search on for a likelier one.")
    accuracy: float = setting(50.0, "What all of a fit's accuracy is worth, in nats of the prior.")


@dataclass(frozen=True)
class ValidationSettings:
    holdout: float = setting(0.1, "The share of questions held out without --valid.", 0, 0.9)
    size: int = setting(1000, "Validation questions scored after each round, at most.", 1)
    patience: int = setting(10, "Rounds without a gain that end a run with no budget.", 1)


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
    discriminator: DiscriminatorSettings = field(default_factory=DiscriminatorSettings)
    language: LanguageSettings = field(default_factory=LanguageSettings)


PRESETS = {
    "paper": {
        "pools.batch": 128,
        "pools.review": 0,
        "graph.steps": 1000,
        "graph.frontier": 1000,
        "graph.guided": False,
        "fits.keep": 1,
        "fits.doubt": False,
        "lexicon.enabled": False,
        "lexicon.ban_idle": False,
        "predictor.beam": 1,
        "neighbour.always": True,
    }
}
