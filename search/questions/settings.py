"""All the settings of the question search, apart from it so that reading them needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from progsmith.common.settings import setting
from progsmith.models.settings import DiscriminatorSettings, PredictorSettings

_SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class PoolSettings:
    boundary: float = setting(0.9, "The accuracy at which a triplet counts as Solved.", 0, 1)
    batch: int = setting(1024, "Draws in a round, once it has grown to its full size.", 1)
    growth: int = setting(128, "Draws that each round adds, until `batch` is reached.", 1)
    review: float = setting(0.5, "Met triplets that are tried again, per draw.", 0, 100)
    max_tries: int = setting(10, "Tries after which an Unsolved triplet is only reviewed.", 1)
    short_first: bool = setting(True, "Draw short questions more often.")
    law: bool = setting(True, "Share draws between Unmet and Unsolved by the paper's formula.")


@dataclass(frozen=True)
class GraphSettings:
    steps: int = setting(30, "Visits in one try at a question.")
    tolerance: int = setting(2, "Type mismatches that a program in the graph may have.")
    max_size: int = setting(25, "Modules in a program, at most.", 2, 62)
    frontier: int = setting(10, "Unvisited nodes of a graph that are stored for the next try.")


@dataclass(frozen=True)
class FitSettings:
    keep: int = setting(4, "Fitting programs of one question that the network learns from.", 1)
    surprise: float = setting(
        1.0, "How much to prefer a fit whose answer is rare elsewhere.", 0, 100
    )


@dataclass(frozen=True)
class LexiconSettings:
    enabled: bool = setting(True, "Propose and rank programs by tying modules to words.")
    name_matching: bool = setting(True, "Start each word as meaning the modules named like it.")
    ban_idle: bool = setting(True, "Refuse a module where it would change nothing.")


@dataclass(frozen=True)
class BuilderSettings:
    enabled: bool = setting(False, "Build programs from the leaves up, in place of the lexicon.")
    size: int = setting(7, "Modules with arguments in a built program, at most.", 1, 30)
    beam: int = setting(24, "Parts of each type that are kept at each size.", 1, 1000)
    try_beam: int = setting(1000, "The beam while learning, at most: a graph follows it.", 1, 1000)
    margin: float = setting(8.0, "Do not run a program whose score is this far below the best.")
    encoder: str = setting(_SMALL_MODEL, "A pretrained encoder to read with, or none.")
    brevity: float = setting(0.0, "In nats: what a fit is worth less for each further module.")
    reworded: int = setting(0, "Questions that are also tried with other words for what they name.")
    rerank: float = setting(0.5, "The weight of a second opinion on the likeliest answers.", 0, 9)
    passes: int = setting(1, "Times that an early round trains on each of its questions.", 1)
    pace: float = setting(1.0, "The networks' learning rates, as a share of the usual.", 0, 10)
    networks: int = setting(
        2, "Networks that train side by side, and whose scores are averaged.", 1
    )


@dataclass(frozen=True)
class NeighbourSettings:
    enabled: bool = setting(True, "Seed graphs from the nearest Solved question.")
    model: str = setting(_SMALL_MODEL, "A sentence-transformers name, or a folder.")


@dataclass(frozen=True)
class ValidationSettings:
    holdout: float = setting(0.1, "The share of questions held out without --valid.", 0, 0.9)
    size: int = setting(1000, "Validation questions scored after each round, at most.", 1)
    patience: int = setting(10, "Rounds without a gain that end a run with no budget.", 1)


@dataclass(frozen=True)
class EnumerationSettings:
    size: int = setting(
        0, "Seed graphs with the best programs of up to this size. 0 is off.", 0, 15
    )
    part: int = setting(4, "Modules in an argument of such a program's root, at most.", 1, 14)


@dataclass(frozen=True)
class ReinforceSettings:
    samples: int = setting(16, "Programs that are sampled for a question.", 2, 1024)
    entropy: float = setting(0.003, "The weight of the entropy bonus.", 0, 10)
    standardise: bool = setting(False, "Divide a question's rewards by their deviation.")


@dataclass(frozen=True)
class ModuleSettings:
    timeout: float = setting(120.0, "Seconds that one call of a user's module may take.", 0.1)


@dataclass(frozen=True)
class QuestionSettings:
    additions: bool = setting(True, "Use the additions to the paper that have no other switch.")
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
