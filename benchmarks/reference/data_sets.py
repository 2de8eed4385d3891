"""Made-up data: in the shape of each data set of the dPads paper, and with brief events."""

from typing import NamedTuple

import numpy as np

from progsmith.common.seeds import stream
from progsmith.data.sequences.arrays import Sequences, checked
from progsmith.jobs.series.sequences.methods import GROUPS
from progsmith.languages.sequences.generate import drifting, planted


class DataSet(NamedTuple):
    examples: int
    frames: int
    features: int
    classes: int
    per_frame: bool
    groups: dict[str, list[int]]


DATA_SETS = {
    "crim13": DataSet(12_404, 100, 19, 2, True, GROUPS["crim13"]),
    "fly-vs-fly": DataSet(5_341, 300, 53, 7, False, GROUPS["fly-vs-fly"]),
    "basketball": DataSet(18_000, 25, 22, 6, True, GROUPS["basketball"]),
    "sk152": DataSet(8_721, 100, 75, 10, False, GROUPS["sk152"]),
}


def shaped_like(shape: DataSet, seed: int, noise: float = 0.03) -> Sequences:
    """Return data of a published data set's shape, labelled by a window over its first group."""
    rng = stream(seed, "shaped")
    data = checked(drifting(rng, shape.examples, shape.frames, shape.features))
    group, columns = next(iter(shape.groups.items()))
    # Each class lies in a direction of its own, so all are about as common.
    angles = 2 * np.pi * np.arange(1 if shape.classes == 2 else shape.classes) / shape.classes
    weights = 3 * np.cos(angles[:, None] - np.pi / 2 * np.arange(len(columns)))
    sums = (
        " ".join(f"{w:+.2f}*x{c}" for w, c in zip(row, columns, strict=True)) for row in weights
    )
    program = f"mean_last_5({group}[{'; '.join(sums)}])"
    if shape.per_frame:
        program = f"map_prefixes({program})"
    return planted(data, program, list(range(shape.classes)), shape.per_frame, noise, rng)


def events(size: int, seed: int, frames: int = 80, uneven: bool = False) -> Sequences:
    """Return two channels of noise. Somewhere in the first there is a bump, a dip or neither."""
    rng = np.random.default_rng(seed)
    values, kinds = rng.normal(0, 0.5, (size, frames, 2)), np.arange(size) % 3
    lengths = rng.integers(frames // 2 if uneven else frames, frames + 1, size)
    event = 2 * np.hanning(max(frames // 50, 12))
    for series, kind, length in zip(values, kinds, lengths, strict=True):
        first = rng.integers(length - len(event))
        series[first : first + len(event), 0] += (1 - kind) * event
    return checked(values, np.array(["bump", "calm", "dip"])[kinds], lengths)
