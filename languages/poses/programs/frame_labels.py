"""Name what happens in each frame, with NumPy alone. This is the way in for an exported file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.languages.poses.features.catalogue import signals_of
from progsmith.languages.poses.features.signals import Series
from progsmith.languages.poses.programs.runtime import Lane, Model, label


def lane_names(lanes: Sequence[Lane]) -> list[str]:
    """Name the subject too, where there are several."""
    several = len({lane.subject for lane in lanes} - {""}) > 1
    return [
        f"{lane.subject}: {lane.behaviour}" if several and lane.subject else lane.behaviour
        for lane in lanes
    ]


def unanswered(model: Model, lanes: Sequence[Lane]) -> Series:
    if model["otherwise"] is None:  # There is no label for none.
        return np.asarray(np.isnan([lane.probability for lane in lanes]).all(axis=0))
    return np.asarray(~np.any([lane.in_view for lane in lanes], axis=0))


def frame_labels(model: Model, lanes: Sequence[Lane]) -> tuple[list[Any], Series]:
    """Return the different labels, and each frame's position among them. None is no answer."""
    unknown = unanswered(model, lanes)
    flags = np.stack([*(lane.on for lane in lanes), unknown])
    firsts = np.flatnonzero(np.append(True, (flags[:, 1:] != flags[:, :-1]).any(axis=0)))
    patterns, kinds = np.unique(flags[:, firsts].T, axis=0, return_inverse=True)
    spelt = {behaviour["name"]: behaviour["spelling"] for behaviour in model["behaviours"]}
    otherwise = "none" if model["otherwise"] is None else model["otherwise"]

    def text(pattern: Series) -> Any:
        names = [name for name, on in zip(lane_names(lanes), pattern, strict=False) if on]
        if not names:
            return None if pattern[-1] else otherwise
        return " + ".join(names) if names[1:] else spelt.get(names[0], names[0])

    lengths = np.diff(firsts, append=len(unknown))
    return [text(pattern) for pattern in patterns], np.repeat(kinds.reshape(-1), lengths)


def label_keypoints(
    model: Model, keypoints: Any, fps: float | None, parts: Any, animals: Any
) -> dict[str, Any]:
    """Check and rearrange a caller's array, and label it."""
    recipe, data = model["recipe"], np.array(keypoints, float)
    wanted, parts = recipe["parts"], list(parts or recipe["parts"])
    shape = f"frames x animals x {len(parts)} parts x 2 or 3"
    if recipe["sensor"]:
        data, shape = data[..., None], f"frames x {len(parts)} columns"
    data = data[:, None] if data.ndim == 3 else data
    widths = (1,) if recipe["sensor"] else (2, 3)
    if not data.size or data.shape[2:] not in [(len(parts), width) for width in widths]:
        raise ValueError(f"Expected {shape}, not {np.shape(keypoints)}.")
    if absent := [part for part in wanted if part not in parts]:
        raise ValueError(f"The model needs {absent}.")
    data[~np.isfinite(data)] = np.nan
    x, *rest = data[:, :, [parts.index(part) for part in wanted]].transpose(3, 1, 2, 0)
    points, confidence = x + 1j * rest[0] if rest else x, rest[1] if rest[1:] else None
    known = model["animals"] if len(model["animals"]) == len(points) else None
    names = list(animals or known or [f"animal_{at}" for at in range(len(points))])
    if len(names) != len(points):
        raise ValueError(f"{len(names)} names for {len(points)} animals.")
    lanes = label(model, signals_of(recipe, points, confidence, fps or model["fps"]), names)
    labels, kinds = frame_labels(model, lanes)
    chances = dict(zip(lane_names(lanes), (lane.probability for lane in lanes), strict=True))
    return {"labels": [labels[kind] for kind in kinds], "probabilities": chances}
