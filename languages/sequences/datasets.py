"""The feature groups of the four data sets in the dPads paper (Cui and Zhu, 2021)."""

from collections.abc import Iterable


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
