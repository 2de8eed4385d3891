"""SLEAP's two H5 files: the analysis file, and the .slp that holds its labels and predictions."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.data.recordings.pairing import recording_name
from progsmith.data.recordings.tracks import (
    MAX_POINTS,
    UNTRACKED,
    Tracks,
    blank_out_absurd,
    check_size,
)

ANALYSIS = "SLEAP H5"
_BY_HAND = 0
"""The `instance_type` of what a person placed, as opposed to a prediction."""


def read_analysis(path: Path, file: Any) -> Tracks:
    tracks = file["tracks"]
    axes = _axes(tracks, ["track", "xy", "node", "frame"], file)
    sizes = dict(zip(axes, tracks.shape, strict=True))
    check_size(path, sizes["track"], sizes["node"], sizes["frame"])
    if sizes["xy"] != 2:
        raise InputError(f"{path}: 'tracks' has {sizes['xy']} coordinates, not x and y")
    x, y = tracks[()].transpose([axes.index(axis) for axis in ("xy", "track", "node", "frame")])
    points = np.empty(x.shape, complex)
    points.real, points.imag = x, y
    blank_out_absurd(points)
    confidence = None
    if "point_scores" in file and file["point_scores"].size == points.size:
        axes = _axes(file["point_scores"], ["track", "node", "frame"], file)
        order = [axes.index(axis) for axis in ("track", "node", "frame")]
        confidence = file["point_scores"][()].transpose(order).astype(np.float32)
    animals, parts = _names(file, "track_names", len(x)), _names(file, "node_names", x.shape[1])
    return Tracks(path, ANALYSIS, animals, parts, points, confidence)


def read_project(path: Path, file: Any) -> Iterator[Tracks]:
    """Yield each video that has instances."""
    frames, instances = _records(path, file["frames"]), _records(path, file["instances"])
    if not len(instances):
        raise InputError(f"{path}: holds no tracks")
    order = np.argsort(frames["frame_id"])
    own = frames[order[np.searchsorted(frames["frame_id"], instances["frame_id"], sorter=order)]]
    points = {name: _records(path, file[name]) for name in ("points", "pred_points")}
    videos = np.unique(own["video"]).tolist()
    for video in videos:
        rows = own["video"] == video
        tracks = _tracks(path, file, instances[rows], own["frame_idx"][rows].astype(int), points)
        described = json.loads(file["videos_json"][video])
        name = str(described.get("filename") or described["backend"]["filename"])
        section = recording_name(name) if videos[1:] else ""
        yield replace(tracks, section=section, video=recording_name(name))


def _tracks(path: Path, file: Any, instances: Any, frames: Any, found: dict[str, Any]) -> Tracks:
    parts, notes = _nodes(path, file, instances), []
    is_tracked = instances["track"] >= 0
    if is_tracked.any() and not is_tracked.all():
        notes.append(f"{path}: {(~is_tracked).sum():,} instances have no track, and go unread")
        instances, frames = instances[is_tracked], frames[is_tracked]
    numbers, places = np.unique(instances["track"], return_inverse=True)
    shape = len(numbers), len(parts), int(frames.max()) + 1
    check_size(path, *shape)
    points = np.full(shape, complex(np.nan, np.nan))
    confidence = np.full(shape, np.nan, np.float32)
    by_hand = instances["instance_type"] == _BY_HAND
    # A person's correction comes last, to replace the prediction.
    for rows, source in ((~by_hand, found["pred_points"]), (by_hand, found["points"])):
        slots = places[rows] * shape[2] + frames[rows]
        if len(np.unique(slots)) < len(slots):
            raise InputError(f"{path}: {UNTRACKED}")
        own = source[instances["point_id_start"][rows].astype(int)[:, None] + np.arange(len(parts))]
        at = places[rows], slice(None), frames[rows]
        points[at] = np.where(own["visible"], own["x"] + 1j * own["y"], np.nan)
        confidence[at] = own["score"] if "score" in own.dtype.names else 1
    blank_out_absurd(points)
    names = tuple(str(json.loads(file["tracks_json"][n])[1]) if n >= 0 else "" for n in numbers)
    return Tracks(path, "SLEAP project", names, parts, points, confidence, notes=notes)


def _nodes(path: Path, file: Any, instances: Any) -> tuple[str, ...]:
    """A skeleton lists its nodes by their place among all the project's."""
    metadata, used = json.loads(file["metadata"].attrs["json"]), np.unique(instances["skeleton"])
    if len(used) > 1:
        raise InputError(f"{path}: its animals have different skeletons")
    skeleton = metadata["skeletons"][int(used[0])]
    nodes = skeleton.get("nx_graph", skeleton)["nodes"]
    return tuple(str(metadata["nodes"][node["id"]]["name"]) for node in nodes)


def _records(path: Path, dataset: Any) -> Any:
    if dataset.size > MAX_POINTS:
        raise InputError(f"{path}: {dataset.size:,} points in all; the limit is {MAX_POINTS:,}")
    return dataset[()]


def _axes(array: Any, usual: list[str], file: Any) -> list[str]:
    """Newer files name their axes. Older ones are laid out for MATLAB unless they say not."""
    if "dims" in array.attrs:
        return list(json.loads(array.attrs["dims"]))
    return usual if file.attrs.get("transpose", True) else usual[::-1]


def _names(file: Any, dataset: str, count: int) -> tuple[str, ...]:
    if dataset not in file or len(file[dataset]) != count:
        return tuple(f"{dataset.partition('_')[0]}_{at}" for at in range(count))
    return tuple(bytes(name).decode(errors="replace") for name in file[dataset][()])
