"""Predictions as a table with a row for each frame, in CSV or Parquet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from progsmith.common.printable import inert
from progsmith.languages.poses.ethogram import Ethogram
from progsmith.languages.poses.frame_labels import frame_labels, lane_names
from progsmith.languages.poses.frame_lines import listed_frames

SUFFIXES = (".csv", ".parquet")


def write_frame_table(path: Path, model: dict[str, Any], ethograms: Sequence[Ethogram]) -> None:
    """Recordings whose tracks have other names have other columns, which are blank elsewhere."""
    is_csv = path.suffix.lower() == ".csv"
    tables = [_table(model, ethogram, is_csv) for ethogram in ethograms]
    table = pa.concat_tables(tables, promote_options="default")
    with path.open("wb") as file:
        (arrow_csv.write_csv if is_csv else parquet.write_table)(table, file)


def _table(model: dict[str, Any], ethogram: Ethogram, is_csv: bool) -> Any:
    recording, lanes, frames = ethogram.recording, ethogram.lanes, listed_frames(ethogram)
    labels, kinds = frame_labels(model, lanes)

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
