"""Predictions for each frame: as JSON Lines, or as a table in CSV or Parquet."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from progsmith.common.arrays import Floats
from progsmith.common.errors import warn
from progsmith.common.files import writing_to
from progsmith.common.printable import inert
from progsmith.languages.poses.output.ethogram import Ethogram
from progsmith.languages.poses.programs.classifier import PoseClassifier
from progsmith.languages.poses.programs.runtime import frame_labels, lane_names

_CHUNK = 4096
_LARGE_FILE = 100_000_000
_REASON = "no subject is tracked in this frame"
_TABLE_WRITERS = {".csv": arrow_csv.write_csv, ".parquet": parquet.write_table}


def write_frames(path: Path, classifier: PoseClassifier, ethograms: Sequence[Ethogram]) -> None:
    suffix = path.suffix.lower()
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            if write_table := _TABLE_WRITERS.get(suffix):
                tables = [_table(classifier, ethogram, suffix == ".csv") for ethogram in ethograms]
                # Recordings whose tracks have other names have other columns, blank elsewhere.
                write_table(pa.concat_tables(tables, promote_options="default"), file)
                return
            for ethogram in ethograms:
                file.writelines(frame_lines(classifier, ethogram))
            if file.tell() > _LARGE_FILE:
                warn([f"{path}: each line repeats a program. A .parquet file is far smaller."])


def frame_lines(classifier: PoseClassifier, ethogram: Ethogram) -> Iterator[Any]:
    """Yield whole lines as UTF-8. Arrow joins the text, as Python would be slow.

    `probability` and `program` are the likeliest behaviour's.
    """
    recording, lanes = ethogram.recording, ethogram.lanes
    labels, kinds = frame_labels(classifier.model, lanes)
    openings = pa.array(map(_opening, labels), pa.string())
    programs = pa.array([json.dumps(classifier.programs[lane.behaviour]) for lane in lanes])
    chances = np.stack([lane.probability for lane in lanes])
    frames = recording.tracks.listed_frames
    for start in range(0, len(frames), _CHUNK):
        at = frames[start : start + _CHUNK]
        likeliest = np.nan_to_num(chances[:, at]).argmax(axis=0)
        each = list(map(_numbers, chances[:, at]))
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


def _table(classifier: PoseClassifier, ethogram: Ethogram, is_csv: bool) -> Any:
    recording, lanes = ethogram.recording, ethogram.lanes
    frames = recording.tracks.listed_frames
    labels, kinds = frame_labels(classifier.model, lanes)

    def texts(values: Sequence[Any], places: Any) -> Any:
        spelt = [v if v is None else inert(str(v)) if is_csv else str(v) for v in values]
        return pa.array(spelt, pa.string()).take(places)

    columns = {
        "recording": texts([recording.name], np.zeros(len(frames), int)),
        "frame": frames + recording.tracks.first_frame,
        "time": recording.times[frames].round(4),
        "prediction": texts(labels, kinds[frames]),
    }
    for name, lane in zip(lane_names(lanes), lanes, strict=True):
        unknown = np.isnan(lane.probability[frames])
        columns[f"is_{name}"] = pa.array(lane.on[frames].astype(np.int8), mask=unknown)
        columns[f"p_{name}"] = pa.array(lane.probability[frames].round(4), mask=unknown)
    return pa.table(columns)


def _opening(label: Any) -> str:
    """Return a JSON object, left open at the end."""
    return json.dumps({"prediction": label} | ({"reason": _REASON} if label is None else {}))[:-1]


def _numbers(values: Floats) -> Any:
    return pa.array(values.round(4), mask=np.isnan(values)).cast(pa.string()).fill_null("null")
