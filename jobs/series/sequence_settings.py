"""All the settings of a sequence run, and the presets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from progsmith.common.settings import configure, flatten, gather, setting
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.examples import DataSettings
from progsmith.languages.sequences.rules import RuleSettings
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.search.derivation.settings import ProgramSettings, SearchSettings


@dataclass(frozen=True)
class LstmSettings:
    units: int = setting(64, "Hidden units of the LSTM baseline.", low=1, high=4096)
    epochs: int = setting(30, "Its epochs. The best on validation is kept.", low=1)
    rate: float = setting(0.001, "Its learning rate.", high=10)
    batch: int = setting(200, "Its batch size.", low=1)


@dataclass(frozen=True)
class SequenceSettings(SearchSettings):
    rules: RuleSettings = field(default_factory=RuleSettings)
    terms: TermSettings = field(default_factory=TermSettings)
    data: DataSettings = field(default_factory=DataSettings)
    lstm: LstmSettings = field(default_factory=LstmSettings)


WHOLE_EPOCHS = 10**9

_WITHOUT_TERMS = {"terms.most": 0, "data.folds": 0, "data.brier": 0}
_RELEASED = _WITHOUT_TERMS | {"rules.thresholds": False}
"""What a stored run means by having none of these settings."""

_TERMS_A_CLASS = 3
_ENOUGH_HELD_OUT = 200
_ENOUGH_FOR_FRAMES = 1000
"""Fewer examples than this cannot choose among the thousands of programs on windows and folds."""

_CLIMBING = {"program.refinements": 8}
_TERMS_ALONE = {
    "rules.windows": "",
    "rules.fold": False,
    "rules.sequence_operators": "add multiply if min",
    "graph.depth": 2,
    "graph.max_looks": 1,
    "graph.sharing": False,
    "graph.epochs": 20,
    "graph.first_keep": 3,
    "graph.rate": 0.3,
    "program.rate": 0.15,
    "select.max_splits": 3,
    "data.brier": 1,
    "data.min_batches": 1,
    "train.min_batches": 2,
}

_PAPER = _RELEASED | {
    "rules.windows": "mean_last_5 mean_last_10 mean_around_5 mean_around_11",
    "rules.operators": "add multiply if",
    "rules.sequence_operators": "if",
    "rules.all_features_cost": 0,
    "data.softness": 0,
    "graph.attempts": 1,
    # Weights trained on held-out batches favour useless rules once the others overfit.
    "graph.rate": 0.003,
    "graph.epochs": 6,
    "program.cost_weight": 0.01,
    "program.max_rules": 1000,
    "program.simplify": False,
    "select.max_splits": 10**9,
    "train.weight_share": 0.4,
    "train.decay": 0,
    "train.anneal": False,
    "train.max_batches": WHOLE_EPOCHS,
}


def _data_set(
    name: str,
    rates: tuple[float, float],
    graph_epochs: int,
    batch: int,
    lstm: tuple[int, int, float, int],
) -> dict[str, Any]:
    """Return the paper's settings for a data set, from its Tables 9 and 10."""
    return (
        _PAPER
        | {
            "data.groups": name,
            "data.batch": batch,
            "graph.rate": rates[0],
            "graph.epochs": graph_epochs,
            "select.epochs": graph_epochs,
            "program.rate": rates[1],
            "program.epochs": 6,
            "program.final_epochs": 6,
        }
        | dict(zip(("lstm.units", "lstm.epochs", "lstm.rate", "lstm.batch"), lstm, strict=True))
    )


PRESETS: dict[str, dict[str, Any]] = {
    "paper": _PAPER,
    "crim13": _data_set("crim13", (0.001, 0.001), 6, 200, lstm=(100, 50, 0.001, 50)),
    "fly-vs-fly": _data_set("fly-vs-fly", (0.0005, 0.0005), 6, 200, lstm=(80, 40, 0.00025, 30)),
    "basketball": _data_set("basketball", (0.001, 0.02), 4, 50, lstm=(64, 15, 0.01, 50)),
    "sk152": _data_set("sk152", (0.01, 0.01), 4, 200, lstm=(75, 30, 0.01, 50)),
}


def sequence_settings(
    changes: Mapping[str, Any], train: Sequences | None = None
) -> SequenceSettings:
    """Given the training data, the defaults suit it. A preset's do not depend on the data."""
    changes = gather(None, changes, {})
    asked = configure(SequenceSettings(), changes, PRESETS)
    if train is None or str(changes.get("preset")).lower() in PRESETS:
        return asked
    has_own_rules = any(
        name in changes for name in ("rules.windows", "rules.fold", "rules.operators")
    )
    return configure(SequenceSettings(), _suited(train, asked, has_own_rules) | changes)


def stored_settings(stored: Mapping[str, Any]) -> SequenceSettings:
    return sequence_settings(_RELEASED | flatten(stored))


def _suited(train: Sequences, asked: SequenceSettings, has_own_rules: bool) -> dict[str, Any]:
    if train.per_frame or not asked.terms.most:
        return _WITHOUT_TERMS
    examples, frames, features = train.frames.shape
    most = max(TermSettings.most, _TERMS_A_CLASS * len(set(train.real_labels.tolist())))
    cost_weight = max(ProgramSettings.cost_weight, 0.5 / examples)
    # Few examples favour a small sum, or a lucky structure, by chance. A large sum is the safer.
    term_cost = ProgramSettings.cost_weight * min(
        max((examples / _ENOUGH_FOR_FRAMES) ** 2, 0.05), 1
    )
    suited = {
        "terms.most": min(most, frames * features),
        "terms.cost": term_cost / cost_weight,
        "program.max_rules": most,
        "program.cost_weight": min(cost_weight, 1),
        "data.folds": min(math.ceil(_ENOUGH_HELD_OUT / (asked.data.holdout * examples)), 5),
    }
    if has_own_rules or (features > 1 and examples >= _ENOUGH_FOR_FRAMES):
        # Without groups, each rule reads at most one term, and `all` would break that.
        return suited | _CLIMBING | ({} if train.groups else {"rules.all_features_cost": 0})
    suited["data.caution"] = 0.3 * (examples < _ENOUGH_FOR_FRAMES)
    return suited | _TERMS_ALONE | {"graph.attempts": min(math.ceil(examples / 200), 4)}
