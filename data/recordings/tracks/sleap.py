"""SLEAP's analysis file, its .slp, and its CSV layouts with a row for each point or each frame.

The layouts with a row for each instance are plain tables of keypoints.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.recordings.clock import check_once_each, frames_in, rows_by
from progsmith.data.recordings.folder import distinct_names
from progsmith.data.recordings.tracks import tracks
from progsmith.data.recordings.tracks.animals import animals_in
from progsmith.data.recordings.tracks.tracks import Source, Tracks, blank_out_absurd, check_size
from progsmith.data.tables.head import Head
from progsmith.data.tables.table import Table

VIDEO = ("videopath", "videoidx")
_NODE, _COORDINATES = ("node", "nodename"), ("x", "y", "score")
_IN_SLOT = re.compile(r"(inst\d+)\.(.+)\.(x|y|score)", re.IGNORECASE)
_UNTRACKED = "several animals of one track, or of none. Run SLEAP's tracking first."
_BY_HAND = 0
"""The `instance_type` of what a person placed, as opposed to a prediction."""
_UNREAD_FORMAT = 3
"""From this one on, a project's tables are laid out in another way."""


def read_analysis(path: Path, file: Any) -> Tracks:
    stored = file["tracks"]
    axes = _axes(stored, ["track", "xy", "node", "frame"], file)
    sizes = dict(zip(axes, stored.shape, strict=True))
    check_size(path, sizes["track"], sizes["node"], sizes["frame"])
    if sizes["xy"] != 2:
        raise InputError(f"{path}: 'tracks' has {sizes['xy']} coordinates, not x and y")
    x, y = stored[()].transpose([axes.index(axis) for axis in ("xy", "track", "node", "frame")])
    points = np.empty(x.shape, complex)
    points.real, points.imag = x, y
    blank_out_absurd(points)
    confidence = None
    if "point_scores" in file and file["point_scores"].size == points.size:
        axes = _axes(file["point_scores"], ["track", "node", "frame"], file)
        order = [axes.index(axis) for axis in ("track", "node", "frame")]
        confidence = file["point_scores"][()].transpose(order).astype(np.float32)
    animals, parts = _names(file, "track_names", len(x)), _names(file, "node_names", x.shape[1])
    return Tracks(path, tracks.SLEAP_H5, animals, parts, points, confidence)


def read_project(path: Path, file: Any, notes: list[str]) -> Iterator[Tracks]:
    """Yield each video that has instances."""
    if (format := float(file["metadata"].attrs.get("format_id", 1))) >= _UNREAD_FORMAT:
        raise InputError(
            f"{path}: is in SLEAP's format {format:.1f}, and only those before {_UNREAD_FORMAT} "
            "are read. Export its analysis H5 or CSV."
        )
    frames, instances = _records(path, file["frames"]), _records(path, file["instances"])
    if not len(instances):
        raise InputError(f"{path}: holds no tracks")
    order = np.argsort(frames["frame_id"])
    frames = frames[order[np.searchsorted(frames["frame_id"], instances["frame_id"], sorter=order)]]
    points = {name: _records(path, file[name]) for name in ("points", "pred_points")}
    videos = np.unique(frames["video"]).astype(int).tolist()
    described = (json.loads(file["videos_json"][video]) for video in videos)
    paths = [str(video.get("filename") or video["backend"]["filename"]) for video in described]
    for video, name in zip(videos, distinct_names(paths), strict=True):
        rows = frames["video"] == video
        untracked = rows & (instances["track"] < 0)
        if 0 < untracked.sum() < rows.sum():
            notes.append(f"{path}: {untracked.sum():,} instances have no track, and go unread")
            rows &= ~untracked
        found = _video(path, file, instances[rows], frames["frame_idx"][rows].astype(int), points)
        yield replace(found, section=name if videos[1:] else "", video=name)


def holds_layout(head: Head) -> bool:
    has_points = all(head.column(*names) is not None for names in (_NODE, "x", "y"))
    has_slots = any(map(_IN_SLOT.fullmatch, head.names))
    return head.column("frameidx") is not None and (has_points or has_slots)


def read_layout(head: Head, notes: list[str]) -> Iterator[Tracks]:
    endings = enumerate(name.lower().rpartition(".")[2] for name in head.names)
    table = Table(head, [at for at, ending in endings if ending in (*_COORDINATES, "frame_idx")])
    frames, numbers = frames_in(table, head.column("frameidx") or 0), cache(table.numbers)
    videos = rows_by(table, head.column(*VIDEO))
    for name, rows in zip(distinct_names([*videos]), videos.values(), strict=True):
        found: list[Source] = []
        for track, slot in _slots(table, rows):
            seen = slot.rows[np.isfinite(numbers(slot.columns["x"])[slot.rows])]
            by_track = rows_by(table, track, seen).items()
            found += (slot._replace(animal=animal, rows=kept) for animal, kept in by_track)
        sources = []
        for animal in animals_in(table, [(s.animal, s.rows) for s in found], frames, notes):
            body = _corrected([s for s in found if s.animal == animal], numbers, frames)
            for part in dict.fromkeys(source.part for source in found):
                pieces = [source for source in body if source.part == part]
                every_row = np.concatenate([rows[:0], *(source.rows for source in pieces)])
                check_once_each(table, frames, every_row, f", so it has {_UNTRACKED}")
                sources += pieces or [Source(animal, part, found[0].columns, every_row)]
        laid = tracks.laid_out(head.path, tracks.SLEAP_CSV, sources, numbers, frames, 0)
        yield replace(laid, section=name if len(videos) > 1 else "")


def _corrected(
    body: list[Source], numbers: Callable[[int], Floats], frames: Integers
) -> list[Source]:
    """Drop an animal's prediction where a person placed it too. What they placed has no score."""
    if not all("score" in source.columns for source in body):
        return body
    by_hand = [np.isnan(numbers(source.columns["score"])[source.rows]) for source in body]
    pieces = list(zip(body, by_hand, strict=True))
    replaced = frames[:0]
    for part in {source.part for source in body}:
        placed = np.concatenate([frames[s.rows[hand]] for s, hand in pieces if s.part == part])
        scored = np.concatenate([frames[s.rows[~hand]] for s, hand in pieces if s.part == part])
        replaced = np.union1d(replaced, placed[np.isin(placed, scored)])
    return [
        s._replace(rows=s.rows[hand | ~np.isin(frames[s.rows], replaced)]) for s, hand in pieces
    ]


def _slots(table: Table, rows: Integers) -> Iterator[tuple[int | None, Source]]:
    """Yield each place that holds a part, with the column that says which animal's it is."""
    head, slots = table.head, dict[tuple[str, str], dict[str, int]]()
    for at, name in enumerate(head.names):
        if match := _IN_SLOT.fullmatch(name):
            slots.setdefault((match[1].lower(), match[2]), {})[match[3].lower()] = at
    for (slot, part), columns in slots.items():
        if not {"x", "y"} <= set(columns):
            raise head.error(f"'{slot}.{part}' must have both an x and a y column")
        yield head.column(f"{slot}track"), Source("", part, columns, rows)
    if not slots:
        columns = {name: found for name in _COORDINATES if (found := head.column(name)) is not None}
        for part, of_part in rows_by(table, head.column(*_NODE), rows).items():
            yield head.column("track"), Source("", part, columns, of_part)


def _video(path: Path, file: Any, instances: Any, frames: Any, found: dict[str, Any]) -> Tracks:
    parts = _nodes(path, file, instances)
    numbers, places = np.unique(instances["track"].astype(int), return_inverse=True)
    shape = len(numbers), len(parts), int(frames.max()) + 1
    check_size(path, *shape)
    points = np.full(shape, complex(np.nan, np.nan))
    confidence = np.full(shape, np.nan, np.float32)
    by_hand = instances["instance_type"] == _BY_HAND
    # A person's correction comes last, to replace the prediction.
    for rows, source in ((~by_hand, found["pred_points"]), (by_hand, found["points"])):
        slots = places[rows] * shape[2] + frames[rows]
        if len(np.unique(slots)) < len(slots):
            raise InputError(f"{path}: one frame has {_UNTRACKED}")
        starts = instances["point_id_start"][rows].astype(int)
        body = source[starts[:, None] + np.arange(len(parts))]
        at = places[rows], slice(None), frames[rows]
        points[at] = np.where(body["visible"], body["x"] + 1j * body["y"], np.nan)
        confidence[at] = body["score"] if "score" in body.dtype.names else 1
    blank_out_absurd(points)
    names = tuple(str(json.loads(file["tracks_json"][n])[1]) if n >= 0 else "" for n in numbers)
    return Tracks(path, "SLEAP project", names, parts, points, confidence)


def _nodes(path: Path, file: Any, instances: Any) -> tuple[str, ...]:
    """A skeleton lists its nodes by their place among all the project's."""
    metadata, used = json.loads(file["metadata"].attrs["json"]), np.unique(instances["skeleton"])
    if len(used) > 1:
        raise InputError(f"{path}: its animals have different skeletons")
    skeleton = metadata["skeletons"][int(used[0])]
    nodes = skeleton.get("nx_graph", skeleton)["nodes"]
    return tuple(str(metadata["nodes"][node["id"]]["name"]) for node in nodes)


def _records(path: Path, dataset: Any) -> Any:
    if dataset.size > (most := tracks.MAX_POINTS):
        raise InputError(f"{path}: {dataset.size:,} points in all; the limit is {most:,}")
    if "field_names" in dataset.attrs and dataset.ndim == 2:  # SLEAP in a browser has no records.
        return np.rec.fromarrays(dataset[()].T, names=json.loads(dataset.attrs["field_names"]))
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
