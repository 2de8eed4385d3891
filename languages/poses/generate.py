"""Sample data: two simulated mice, written as DeepLabCut and BORIS would write them.

A script makes each mouse act, and the labels are that script, not a formula of the features.
"""

import cmath
import csv
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from progsmith.common.arrays import Flags, Floats
from progsmith.common.seeds import stream
from progsmith.languages.poses.features.signals import runs

FPS = 30.0
ANIMALS = ("resident", "intruder")
PARTS = {
    "nose": 40,
    "left_ear": 24 - 9j,
    "right_ear": 24 + 9j,
    "neck": 16,
    "left_hip": -20 - 13j,
    "right_hip": -20 + 13j,
    "tail_base": -40,
}
"""Where each lies, in pixels, on a mouse that faces along x. Ten pixels are a centimetre."""

_RECORDINGS = 4
_ARENA = 500
_ACTS = (("walk", "rest", "groom", "sniff"), ("walk", "rest", "groom"))
_SNIFFING_RANGE = 85

Marks = dict[tuple[str, str], Flags]


def write_sample(folder: Path, frames: int, seed: int) -> None:
    """Share this many frames among a few recordings."""
    for kind in ("poses", "labels"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for trial in range(1, _RECORDINGS + 1):
        keypoints, marks = simulate(max(frames // _RECORDINGS, 1), stream(seed, "mice", trial))
        write_deeplabcut(folder / "poses" / f"trial_{trial}DLC_simulated.csv", keypoints)
        write_boris(folder / "labels" / f"trial_{trial}.csv", f"trial_{trial}.mp4", marks)


def simulate(frames: int, rng: np.random.Generator) -> tuple[Floats, Marks]:
    """Return frames x animals x parts x (x, y, likelihood), and each subject's behaviours."""
    acts = np.stack([_script(choices, frames, rng) for choices in _ACTS], axis=1)
    centres, headings = _move(acts, rng)
    grooming = acts == "groom"
    shape = np.array(list(PARTS.values()))
    hunched = np.where(grooming, 0.75, 1)[..., None] * shape.real + 1j * shape.imag
    nodding = 5j * np.sin(0.8 * np.arange(frames))[:, None, None] * (shape.real > 20)
    body = hunched + grooming[..., None] * nodding
    points = centres[..., None] + body * np.exp(1j * headings)[..., None]
    likelihood = rng.uniform(0.9, 1, points.shape).astype(np.float32)
    keypoints = np.stack([points.real, points.imag, likelihood], axis=-1)
    keypoints[..., :2] = (keypoints[..., :2] + rng.normal(0, 1.5, (*points.shape, 2))).round(3)
    lost = rng.random(points.shape) < 0.02
    keypoints[lost] = rng.uniform(0, [_ARENA, _ARENA, 0.1], (lost.sum(), 3)).round(3)
    near = np.abs(centres[:, 0] - centres[:, 1]) < _SNIFFING_RANGE
    marks = {(animal, "groom"): grooming[:, at] for at, animal in enumerate(ANIMALS)}
    return keypoints, marks | {(ANIMALS[0], "sniff"): (acts[:, 0] == "sniff") & near}


def write_deeplabcut(path: Path, keypoints: Floats) -> None:
    columns = [(a, p, c) for a in ANIMALS for p in PARTS for c in ("x", "y", "likelihood")]
    levels = [["DLC_simulated"] * len(columns), *zip(*columns, strict=True)]
    titles = "scorer", "individuals", "bodyparts", "coords"
    header = "".join(",".join([t, *row]) + "\n" for t, row in zip(titles, levels, strict=True))
    values = [np.arange(len(keypoints)), *keypoints.reshape(len(keypoints), -1).T]
    with path.open("wb") as file:
        file.write(header.encode())
        table = pa.table(values, [str(at) for at in range(len(values))])
        arrow_csv.write_csv(table, file, arrow_csv.WriteOptions(include_header=False))


def write_boris(path: Path, video: str, marks: Marks) -> None:
    events = sorted(
        (frame / FPS, *lane, status)
        for lane, on in marks.items()
        for frames, status in zip(runs(on), ("START", "STOP"), strict=True)
        for frame in frames.tolist()
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["Time", "Media file path", "FPS", "Subject", "Behavior", "Status", "Time offset (s)"]
        )
        writer.writerows([f"{time:.3f}", video, FPS, *event, 0] for time, *event in events)


def _script(acts: tuple[str, ...], frames: int, rng: np.random.Generator) -> NDArray[np.str_]:
    """Each act lasts two to five seconds, and the acts take turns in a random order."""
    turns = np.concatenate([rng.permutation(acts) for _ in range(frames // 180 + 1)])
    return np.repeat(turns, rng.integers(60, 150, len(turns)))[:frames]


def _move(
    acts: NDArray[np.str_], rng: np.random.Generator
) -> tuple[NDArray[np.complex128], Floats]:
    middle = (1 + 1j) * _ARENA / 2
    places, angles, speeds = [middle - 120, middle + 120], [1.0, 2.0], [0.0, 0.0]
    centres, headings = [], []
    for now, swerves in zip(acts.tolist(), rng.normal(0, 0.08, acts.shape).tolist(), strict=True):
        for at, act in enumerate(now):
            way = (places[1 - at] if act == "sniff" else middle) - places[at]
            if act == "sniff" or (act == "walk" and abs(way) > 0.4 * _ARENA):
                angles[at] += 0.2 * cmath.phase(way * cmath.rect(1, -angles[at]))
            angles[at] += swerves[at] if act == "walk" else 0
            wanted = {"walk": 3.5, "sniff": min((abs(way) - 60) / 3, 7)}.get(act, 0)
            speeds[at] += 0.3 * (wanted - speeds[at])
            places[at] += cmath.rect(speeds[at], angles[at])
        centres.append(places.copy())
        headings.append(angles.copy())
    return np.array(centres), np.array(headings)
