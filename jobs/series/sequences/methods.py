"""The ways to train and rank programs: ours, and those of the dPads paper (Cui and Zhu, 2021)."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from progsmith.languages.sequences.training.cross_validation import Ranking
from progsmith.search.derivation.schedule import WHOLE_EPOCHS, Schedule

MANY_EXAMPLES = 1000
"""Fewer examples than this cannot choose among the thousands of programs on windows and folds."""


class LstmBaseline(NamedTuple):
    units: int = 64
    epochs: int = 30
    rate: float = 0.001
    batch: int = 200


class Method(NamedTuple):
    schedule: Schedule
    ranking: Ranking
    batch: int = 200
    """Most examples in a batch."""
    min_batches: int = 5
    """Five can be split 60/40."""
    thresholds: bool = True
    """Whether to print each class's name, and a lone feature's threshold."""
    lstm: LstmBaseline = LstmBaseline()


class DataSet(NamedTuple):
    """One of the paper's, with the numbers of its Tables 9 and 10."""

    groups: dict[str, list[int]]
    graph_rate: float
    program_rate: float
    graph_epochs: int
    batch: int
    lstm: LstmBaseline


def _xyz(points: Iterable[int]) -> list[int]:
    return [3 * point + axis for point in points for axis in range(3)]


_CRIM13 = {
    "position": [0, 1, 2, 3],
    "distance": [4],
    "distance_change": [5],
    "velocity": [11, 12, 13, 14],
    "acceleration": [15, 16, 17, 18],
    "angle": [6, 7, 10],
    "angle_change": [8, 9],
}
_FLIES = {
    "linear": [17, 25],
    "angular": [18, 26, 27],
    "positional": [24, 28],
    "ratio": [22, 23],
    "wing": [19, 20, 21],
}
_BASKETBALL = {"ball": [0, 1], "offense": [*range(2, 12)], "defence": [*range(12, 22)]}
_SK152 = {
    "arms": _xyz(range(2, 8)),
    "legs": _xyz([*range(8, 15), *range(19, 25)]),
    "face": _xyz([0, 1, *range(15, 19)]),
}
DATA_SETS = {
    "crim13": DataSet(_CRIM13, 0.001, 0.001, 6, 200, LstmBaseline(100, 50, 0.001, 50)),
    "fly-vs-fly": DataSet(_FLIES, 0.0005, 0.0005, 6, 200, LstmBaseline(80, 40, 0.00025, 30)),
    "basketball": DataSet(_BASKETBALL, 0.001, 0.02, 4, 50, LstmBaseline(64, 15, 0.01, 50)),
    "sk152": DataSet(_SK152, 0.01, 0.01, 4, 200, LstmBaseline(75, 30, 0.01, 50)),
}

_PLAIN = Schedule(simplify=False, decay=0.0, anneal=False, max_batches=WHOLE_EPOCHS)
LSTM_SCHEDULE = replace(_PLAIN, final_epochs=0, keep_best=True)
_PAPER = Method(replace(_PLAIN, weight_share=0.4), Ranking(), thresholds=False)


def _published(data_set: DataSet) -> Method:
    schedule = replace(_PAPER.schedule, split_epochs=data_set.graph_epochs, final_epochs=6)
    return _PAPER._replace(schedule=schedule, batch=data_set.batch, lstm=data_set.lstm)


METHODS = {
    "full": Method(Schedule(gates=True), Ranking(softness=0.7, brier=0.5, scales=(1, 2, 4))),
    "short": Method(
        Schedule(looks=1, first_keep=3, min_batches=2), Ranking(brier=1, caution=0.3), min_batches=1
    ),
    "paper": _PAPER,
} | {name: _published(data_set) for name, data_set in DATA_SETS.items()}
