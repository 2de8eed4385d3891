"""The ways to train and rank programs: ours, and those of the dPads paper (Cui and Zhu, 2021)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from progsmith.languages.sequences.training.cross_validation import Ranking
from progsmith.search.derivation.schedule import WHOLE_EPOCHS, Schedule

MANY_EXAMPLES = 1000
"""With fewer than this, a large sum is the safest program."""


class LstmBaseline(NamedTuple):
    epochs: int = 30
    rate: float = 0.001
    batch: int = 200


class Method(NamedTuple):
    schedule: Schedule
    ranking: Ranking
    settings: Mapping[str, Any]
    """Those that go with it, where a preset or the data has chosen it."""
    batch: int = 200
    """Most examples in a batch."""
    min_batches: int = 5
    """Five can be split 60/40."""
    thresholds: bool = True
    """Whether to print each class's name, and a lone feature's threshold."""
    caution: float = 0.0
    """As `Folded` has it, where examples are not many."""
    lstm: LstmBaseline = LstmBaseline()


def _xyz(points: Iterable[int]) -> list[int]:
    return [3 * point + axis for point in points for axis in range(3)]


GROUPS = {
    "crim13": {
        "position": [0, 1, 2, 3],
        "distance": [4],
        "distance_change": [5],
        "velocity": [11, 12, 13, 14],
        "acceleration": [15, 16, 17, 18],
        "angle": [6, 7, 10],
        "angle_change": [8, 9],
    },
    "fly-vs-fly": {
        "linear": [17, 25],
        "angular": [18, 26, 27],
        "positional": [24, 28],
        "ratio": [22, 23],
        "wing": [19, 20, 21],
    },
    "basketball": {"ball": [0, 1], "offense": [*range(2, 12)], "defence": [*range(12, 22)]},
    "sk152": {
        "arms": _xyz(range(2, 8)),
        "legs": _xyz([*range(8, 15), *range(19, 25)]),
        "face": _xyz([0, 1, *range(15, 19)]),
    },
}
"""The feature groups of the paper's four data sets."""

WITHOUT_TERMS = {"terms.most": 0, "data.folds": 0}
_TERMS_ALONE = {
    "rules.windows": "",
    "rules.fold": False,
    "rules.sequence_operators": "add multiply if min",
    "graph.depth": 2,
    "graph.sharing": False,
    "graph.epochs": 20,
    "graph.rate": 0.3,
    "program.rate": 0.15,
    "program.refinements": 1,
    "select.max_splits": 3,
}
_PAPER = WITHOUT_TERMS | {
    "rules.windows": "mean_last_5 mean_last_10 mean_around_5 mean_around_11",
    "rules.operators": "add multiply if",
    "rules.sequence_operators": "if",
    "rules.all_features_cost": 0,
    "graph.attempts": 1,
    # Weights trained on held-out batches favour useless rules once the others overfit.
    "graph.rate": 0.003,
    "graph.epochs": 6,
    "program.cost_weight": 0.01,
    "program.max_rules": 1000,
    "select.max_splits": 10**9,
}

_SHORT = Schedule(looks=1, first_keep=3, min_batches=2, gates=True)
_PLAIN = Schedule(simplify=False, decay=0.0, anneal=False, max_batches=WHOLE_EPOCHS)
_ALTERNATING = replace(_PLAIN, weight_share=0.4)
LSTM_SCHEDULE = replace(_PLAIN, final_epochs=0, keep_best=True)


def _data_set(
    name: str, rates: tuple[float, float], epochs: int, batch: int, units: int, lstm: LstmBaseline
) -> Method:
    """Return the paper's method for a data set, from its Tables 9 and 10."""
    settings = _PAPER | {
        "data.groups": name,
        "graph.rate": rates[0],
        "graph.epochs": epochs,
        "program.rate": rates[1],
        "program.epochs": 6,
        "lstm.units": units,
    }
    schedule = replace(_ALTERNATING, split_epochs=epochs, final_epochs=6)
    return Method(schedule, Ranking(), settings, batch, thresholds=False, lstm=lstm)


METHODS = {
    "full": Method(Schedule(gates=True), Ranking(softness=0.7, brier=0.5, scales=(1, 2, 4)), {}),
    "short": Method(_SHORT, Ranking(brier=1), _TERMS_ALONE, min_batches=1, caution=0.3),
    "paper": Method(_ALTERNATING, Ranking(), _PAPER, thresholds=False),
    "crim13": _data_set("crim13", (1e-3, 1e-3), 6, 200, 100, LstmBaseline(50, 1e-3, 50)),
    "fly-vs-fly": _data_set("fly-vs-fly", (5e-4, 5e-4), 6, 200, 80, LstmBaseline(40, 2.5e-4, 30)),
    "basketball": _data_set("basketball", (1e-3, 0.02), 4, 50, 64, LstmBaseline(15, 0.01, 50)),
    "sk152": _data_set("sk152", (0.01, 0.01), 4, 200, 75, LstmBaseline(30, 0.01, 50)),
}
