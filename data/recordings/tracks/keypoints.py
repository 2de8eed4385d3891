"""Which columns of a plain table are body parts, and which tool wrote it."""

import re

from progsmith.data.recordings.settings import TrackSettings
from progsmith.data.recordings.tracks.tracks import SLEAP_CSV
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import find, listed, quoted

COORDINATE = re.compile(r"(?:(.*?)[\s._-]+)?(x|y|score|likelihood|confidence|conf|p)", re.I)
_IN_SPACE = re.compile(r"(.+?)[\s._-]+(z|error|ncams)", re.I)
_CALIBRATION = re.compile(r"M_[012][012]|center_[012]|score", re.I)
"""Anipose's frame of reference, and SLEAP's score for a whole instance."""

Parts = dict[str, dict[str, int]]
"""Each part's column for `x`, for `y` unless it is a height, and perhaps for `score`."""


def find_keypoints(
    head: Head, columns: list[int], is_sleap: bool, settings: TrackSettings, notes: list[str]
) -> tuple[str, Parts] | None:
    """Return the format and the parts, unless this is a sensor's table.

    A sensor has x and y columns too, so pairs among other columns need a further sign.
    """
    pairs = _pairs(head, columns)
    if not pairs or not (is_sleap or settings.keypoints):
        return None
    places = pairs.values()
    is_anipose = all({"z", "error"} <= set(found) for found in places)
    format = SLEAP_CSV if is_sleap else "Anipose" if is_anipose else "keypoint table"
    used = {at: coordinate for found in places for coordinate, at in found.items()}
    if all(used.get(at) in ("x", "y", "score") for at in columns):
        return format, pairs
    are_scored = sum("score" in found for found in places) > 1
    are_asked = settings.parts and all(find(name, pairs) for name in listed(settings.parts))
    rest = [head.names[at] for at in columns if at not in used]
    rest = [name for name in rest if not _CALIBRATION.fullmatch(name)]
    heights = {
        f"{name}_z": {"x": found["z"]} | ({"score": found["score"]} if "score" in found else {})
        for name, found in pairs.items()
        if "z" in found
    }
    if not (is_sleap or is_anipose or are_scored or are_asked):
        if not heights:
            notes.append(
                f"{head.path}: read as a sensor, since {quoted(rest, 3)} are not x or y. For body "
                f"parts, name them in poses.parts: {quoted(pairs, 3)}."
            )
        return None
    if rest:
        notes.append(f"{head.path}: its body parts are read, and not {quoted(rest, 5)}")
    if heights:
        notes.append(
            f"{head.path}: x and y are taken for the floor, where distances are measured, and z "
            "for height"
        )
    return format, pairs | heights


def _pairs(head: Head, columns: list[int]) -> Parts:
    """Return the parts that have both an x and a y."""
    parts: Parts = {}
    for at in columns:
        if match := COORDINATE.fullmatch(head.names[at]):
            coordinate = match[2].lower() if match[2].lower() in ("x", "y") else "score"
            parts.setdefault(match[1] or "body", {})[coordinate] = at
        elif match := _IN_SPACE.fullmatch(head.names[at]):
            parts.setdefault(match[1], {})[match[2].lower()] = at
    return {name: found for name, found in parts.items() if {"x", "y"} <= set(found)}
