"""Sample data, labelled by a planted program and then made noisy."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.seeds import stream
from progsmith.data.sequences.arrays import Sequences, checked
from progsmith.data.sequences.folder import write_folder
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.schema import SeriesSchema

_FEATURES = {
    "gap_cm": (12.0, 4.0),
    "own_speed": (10.0, 3.0),
    "other_speed": (10.0, 3.0),
    "facing_deg": (90.0, 25.0),
    "body_cm": (8.0, 0.5),
}
"""Each feature of two imagined mice, with its mean and its deviation."""
_UNITS = ("cm", "cm/s", "cm/s", "deg", "cm")
_GROUPS = {"gap": [0], "speed": [1, 2], "facing": [3], "body": [4]}

SAMPLE_PROGRAM = (
    "mean_last_5(if gap[-2.0*gap_cm + 24.0] >= 0 then facing[-0.3*facing_deg + 27.0] "
    "else speed[1.5*own_speed - 1.5*other_speed - 3.0])"
)


def mice(
    size: int,
    seed: int,
    program: str = SAMPLE_PROGRAM,
    per_frame: bool = False,
    noise: float = 0.03,
) -> Sequences:
    """Return 10 to 20 frames of two mice. `noise` is the share of labels drawn at random."""
    rng = stream(seed, "mice")
    mean, spread = np.array(list(_FEATURES.values())).T
    frames = (drifting(rng, size, 20, len(mean)) * spread + mean).astype(np.float32)
    data = checked(frames, None, rng.integers(10, 21, size), list(_FEATURES), _GROUPS)
    data = replace(data, units=_UNITS)
    return planted(data, program, ["other", "social"], per_frame, noise, rng)


def write_sample(folder: Path, size: int, seed: int) -> None:
    write_folder(folder, mice(size, seed))


def drifting(rng: np.random.Generator, size: int, frames: int, features: int) -> NDArray[Any]:
    """Return features of unit variance, in which each frame is near the one before."""
    values = rng.standard_normal((size, frames, features), np.float32)
    for frame in range(1, frames):
        values[:, frame] = 0.8 * values[:, frame - 1] + 0.6 * values[:, frame]
    return values


def planted(
    data: Sequences,
    program: str,
    classes: list[Any],
    per_frame: bool,
    noise: float,
    rng: np.random.Generator,
) -> Sequences:
    features = data.frames.shape[2]
    names = list(data.names) or [f"x{column}" for column in range(features)]
    low, high = [-np.inf] * features, [np.inf] * features
    schema = SeriesSchema(names, False, {}, classes, per_frame, low, high, mean=[], spread=[])
    labels = Classifier(schema, program).predict(data)
    random = rng.choice(classes, labels.shape)
    return replace(data, labels=np.where(rng.random(labels.shape) < noise, random, labels))
