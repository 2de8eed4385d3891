"""All the settings of a sequence run, and the presets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from progsmith.common.errors import require_known
from progsmith.common.seeds import stream
from progsmith.common.settings import configure, gather, setting
from progsmith.jobs.series.sequences.methods import GROUPS, MANY_EXAMPLES, METHODS, WITHOUT_TERMS
from progsmith.languages.sequences.rules import RuleSettings
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.languages.sequences.terms.whole import WholeSeries
from progsmith.languages.sequences.windows import parse_windows
from progsmith.search.derivation.settings import GraphSettings, ProgramSettings, SearchSettings

_TERMS_A_CLASS = 3
_ENOUGH_HELD_OUT = 200
_EXAMPLES_AN_ATTEMPT = 200
_FRAME_RULES = {"rules.windows", "rules.fold", "rules.operators"}


@dataclass(frozen=True)
class DataSettings:
    holdout: float = setting(0.2, "Share held out when there is no --valid.", low=0.01, high=0.9)
    folds: int = setting(5, "Shares of data.holdout to validate on, before a refit on all.")
    class_weights: str = setting("", "Each class's weight, in sorted order, as 1,1.5.")
    groups: str = setting("", "Use the feature groups of crim13, fly-vs-fly, basketball or sk152.")


@dataclass(frozen=True)
class LstmSettings:
    units: int = setting(64, "Hidden units of the LSTM baseline.", low=1, high=4096)


@dataclass(frozen=True)
class SequenceSettings(SearchSettings):
    method: str = setting("full", "How programs are trained and ranked: full, short or a preset's.")
    rules: RuleSettings = field(default_factory=RuleSettings)
    terms: TermSettings = field(default_factory=TermSettings)
    data: DataSettings = field(default_factory=DataSettings)
    lstm: LstmSettings = field(default_factory=LstmSettings)

    @property
    def offered(self) -> TermSettings | None:
        most = min(self.terms.most, self.program.max_rules)
        return replace(self.terms, most=most) if most else None


PRESETS = {name: {"method": name, **METHODS[name].settings} for name in ("paper", *GROUPS)}


def sequence_settings(
    changes: Mapping[str, Any],
    train: WholeSeries | None = None,
    strategy: str = "derivation",
    seed: int = 0,
) -> SequenceSettings:
    """Given the training data, the defaults suit it. A preset's do not depend on the data."""
    changes = gather(None, changes, {})
    asked = configure(SequenceSettings(), changes, PRESETS)
    lstm = METHODS[require_known("method", asked.method, METHODS)].lstm
    if strategy == "lstm":
        suited: dict[str, Any] = {"program.epochs": lstm.epochs, "program.rate": lstm.rate}
    elif train is None or str(changes.get("preset")).lower() in PRESETS:
        return asked
    elif train.schema.per_frame or not asked.terms.most:
        suited = WITHOUT_TERMS
    else:
        suited = _suited_to(train, asked.data.holdout, changes, seed)
    return configure(SequenceSettings(), suited | changes, PRESETS)


def term_cost(examples: int) -> float:
    """A term of a sum is cheap where examples are few, since a large sum is then the safest."""
    share = min(max((examples / MANY_EXAMPLES) ** 2, 0.05), 1)
    return ProgramSettings.cost_weight * share / _cost_weight(examples)


def _cost_weight(examples: int) -> float:
    """A rule must earn half an example."""
    return max(ProgramSettings.cost_weight, 0.5 / examples)


def _suited_to(
    whole: WholeSeries, holdout: float, given: Mapping[str, Any], seed: int
) -> dict[str, Any]:
    """Rules on frames are left out if terms beat them, unless a setting that is `given` asks."""
    train = whole.data
    examples, frames, features = train.frames.shape
    most = max(TermSettings.most, _TERMS_A_CLASS * len(whole.schema.classes))
    suited = {
        "terms.most": min(most, frames * features),
        "program.max_rules": most,
        "program.cost_weight": _cost_weight(examples),
        "graph.attempts": min(math.ceil(examples / _EXAMPLES_AN_ATTEMPT), GraphSettings.attempts),
        "data.folds": min(math.ceil(_ENOUGH_HELD_OUT / (holdout * examples)), DataSettings.folds),
    }
    terms = configure(SequenceSettings(), {**suited, **given}, PRESETS).offered or TermSettings()
    folds = train.folds(holdout, int(suited["data.folds"]), stream(seed, "holdout"))
    windows = parse_windows(RuleSettings.windows)
    if _FRAME_RULES & {*given} or not whole.screening(terms, seed).beats(windows, folds):
        return suited | {"program.refinements": 2 * int(suited["graph.attempts"])}
    return {**suited, **METHODS["short"].settings, "method": "short"}
