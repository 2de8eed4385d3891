"""The shapes and feature groups of the four data sets in the dPads paper (Cui and Zhu, 2021)."""

from collections.abc import Iterable
from typing import NamedTuple


class DataSet(NamedTuple):
    examples: int
    frames: int
    features: int
    classes: int
    per_frame: bool
    groups: dict[str, list[int]]


def _xyz(points: Iterable[int]) -> list[int]:
    return [3 * point + axis for point in points for axis in range(3)]


DATA_SETS = {
    "crim13": DataSet(
        examples=12_404,
        frames=100,
        features=19,
        classes=2,
        per_frame=True,
        groups={
            "position": [0, 1, 2, 3],
            "distance": [4],
            "distance_change": [5],
            "velocity": [11, 12, 13, 14],
            "acceleration": [15, 16, 17, 18],
            "angle": [6, 7, 10],
            "angle_change": [8, 9],
        },
    ),
    "fly-vs-fly": DataSet(
        examples=5_341,
        frames=300,
        features=53,
        classes=7,
        per_frame=False,
        groups={
            "linear": [17, 25],
            "angular": [18, 26, 27],
            "positional": [24, 28],
            "ratio": [22, 23],
            "wing": [19, 20, 21],
        },
    ),
    "basketball": DataSet(
        examples=18_000,
        frames=25,
        features=22,
        classes=6,
        per_frame=True,
        groups={"ball": [0, 1], "offense": [*range(2, 12)], "defence": [*range(12, 22)]},
    ),
    "sk152": DataSet(
        examples=8_721,
        frames=100,
        features=75,
        classes=10,
        per_frame=False,
        groups={
            "arms": _xyz(range(2, 8)),
            "legs": _xyz([*range(8, 15), *range(19, 25)]),
            "face": _xyz([0, 1, *range(15, 19)]),
        },
    ),
}
