"""Which columns of a plain table are body parts, and which tool wrote it."""

import re
from typing import NamedTuple

from progsmith.data.recordings.settings import TrackSettings
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import find, listed, quoted

COORDINATE = re.compile(r"(?:(.*?)[\s._-]+)?(x|y|score|likelihood|confidence|conf|p)", re.I)
_IN_SPACE = re.compile(r"(.+?)[\s._-]+(z|error|ncams)", re.I)
_CALIBRATION = re.compile(r"M_[012][012]|center_[012]|score", re.I)
"""Anipose's frame of reference, and SLEAP's score for a whole instance."""

Parts = dict[str, dict[str, int]]
"""Each part's column for `x`, for `y` unless it is a height, and perhaps for `score`."""


class Keypoints(NamedTuple):
    format: str
    parts: Parts
    heights: tuple[str, ...] = ()


def find_keypoints(
    head: Head, columns: list[int], is_sleap: bool, settings: TrackSettings, notes: list[str]
) -> Keypoints | None:
    """A sensor has x and y columns too, so pairs among other columns need a further sign."""
    if not (is_sleap or settings.keypoints):
        return None
    pairs = {n: own for n, own in _by_part(head, columns).items() if {"x", "y"} <= set(own)}
    flat: Parts = {
        n: {c: own[c] for c in ("x", "y", "score") if c in own} for n, own in pairs.items()
    }
    if {at for own in flat.values() for at in own.values()} == set(columns):
        return Keypoints("SLEAP CSV" if is_sleap else "keypoint table", flat)
    if not pairs:
        return None
    is_anipose = all({"z", "error"} <= set(own) for own in pairs.values())
    are_scored = sum("score" in own for own in pairs.values()) > 1
    are_asked = settings.parts and all(find(name, pairs) for name in listed(settings.parts))
    used = {at for own in pairs.values() for at in own.values()}
    rest = [head.names[at] for at in columns if at not in used]
    rest = [name for name in rest if not _CALIBRATION.fullmatch(name)]
    if not (is_sleap or is_anipose or are_scored or are_asked):
        if not any("z" in own for own in pairs.values()):
            notes.append(
                f"{head.path}: read as a sensor, since {quoted(rest, 3)} are not x or y. For body "
                f"parts, name them in poses.parts: {quoted(pairs, 3)}."
            )
        return None
    if rest:
        notes.append(f"{head.path}: its body parts are read, and not {quoted(rest, 5)}")
    heights = {
        f"{name}_z": {"x": own["z"]} | ({"score": own["score"]} if "score" in own else {})
        for name, own in pairs.items()
        if "z" in own
    }
    if heights:
        notes.append(
            f"{head.path}: x and y are taken for the floor, where distances are measured, and z "
            "for height"
        )
    format = "SLEAP CSV" if is_sleap else "Anipose" if is_anipose else "keypoint table"
    return Keypoints(format, flat | heights, tuple(heights))


def _by_part(head: Head, columns: list[int]) -> Parts:
    parts: Parts = {}
    for at in columns:
        if match := COORDINATE.fullmatch(head.names[at]):
            coordinate = match[2].lower() if match[2].lower() in ("x", "y") else "score"
            parts.setdefault(match[1] or "body", {})[coordinate] = at
        elif match := _IN_SPACE.fullmatch(head.names[at]):
            parts.setdefault(match[1], {})[match[2].lower()] = at
    return parts
