"""All the settings of a sequence run, and the presets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from progsmith.common.settings import configure, flatten, gather, setting
from progsmith.jobs.series.sequences.defaults import suited_to
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.examples import DataSettings
from progsmith.languages.sequences.rules import RuleSettings
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.search.derivation.settings import SearchSettings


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
    has_terms = asked.terms.most and not train.per_frame
    suited = suited_to(train, asked.data.holdout, changes) if has_terms else _WITHOUT_TERMS
    return configure(SequenceSettings(), suited | changes)


def stored_settings(stored: Mapping[str, Any]) -> SequenceSettings:
    return sequence_settings(_RELEASED | flatten(stored))
