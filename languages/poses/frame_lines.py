"""Predictions as JSON Lines, one for each frame. Arrow joins the text, as Python would be slow."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.poses.classifier import PoseClassifier
from progsmith.languages.poses.ethogram import Ethogram
from progsmith.languages.poses.frame_labels import frame_labels, lane_names

_CHUNK = 4096
_REASON = "no subject is tracked in this frame"


def listed_frames(ethogram: Ethogram) -> Integers:
    rows = ethogram.recording.tracks.rows
    return np.arange(len(ethogram.recording)) if rows is None else rows


def frame_lines(classifier: PoseClassifier, ethogram: Ethogram) -> Iterator[Any]:
    """Yield whole lines as UTF-8. `probability` and `program` are the likeliest behaviour's."""
    recording, lanes = ethogram.recording, ethogram.lanes
    labels, kinds = frame_labels(classifier.model, lanes)
    openings = pa.array(map(_opening, labels), pa.string())
    programs = pa.array([json.dumps(classifier.programs[lane.behaviour]) for lane in lanes])
    chances = np.stack([lane.probability for lane in lanes])
    frames = listed_frames(ethogram)
    for start in range(0, len(frames), _CHUNK):
        at = frames[start : start + _CHUNK]
        own = chances[:, at]
        likeliest, each = np.nan_to_num(own).argmax(axis=0), list(map(_numbers, own))
        named = [
            piece
            for n, name in enumerate(lane_names(lanes))
            for piece in (f"{', ' * (n > 0)}{json.dumps(name)}: ", each[n])
        ]
        lines = pc.binary_join_element_wise(
            *(openings.take(kinds[at]), ', "probability": ', pc.choose(likeliest, *each)),
            f', "recording": {json.dumps(recording.name)}, "frame": ',
            pa.array(at + recording.tracks.first_frame).cast(pa.string()),
            *(', "time": ', _numbers(recording.times[at])),
            *(', "probabilities": {', *named, '}, "program": ', programs.take(likeliest), "}\n"),
            "",
        )
        _, offsets, text = lines.buffers()
        yield text[: int(np.frombuffer(offsets, np.int32)[len(lines)])]


def _opening(label: Any) -> str:
    """Return a JSON object, left open at the end."""
    return json.dumps({"prediction": label} | ({"reason": _REASON} if label is None else {}))[:-1]


def _numbers(values: Floats) -> Any:
    return pa.array(values.round(4), mask=np.isnan(values)).cast(pa.string()).fill_null("null")
