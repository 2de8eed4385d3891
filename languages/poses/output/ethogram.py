"""What a classifier makes of a recording: a lane for each behaviour of each subject."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.features.recipe import signals_in
from progsmith.languages.poses.features.signals import runs
from progsmith.languages.poses.programs.runtime import Lane, Model, label

BOUT_COLUMNS = (
    *("recording", "subject", "behaviour", "start_s", "stop_s", "duration_s"),
    *("start_frame", "stop_frame", "probability"),
)


@dataclass(frozen=True)
class Ethogram:
    recording: Recording
    lanes: Sequence[Lane]

    @classmethod
    def of(cls, model: Model, recording: Recording) -> "Ethogram":
        signals = signals_in(model["recipe"], recording)
        return cls(recording, label(model, signals, recording.tracks.animals))

    def bouts(self) -> Iterator[dict[str, Any]]:
        """A bout stops after its `stop_frame`, at `stop_s`."""
        recording, offset = self.recording, self.recording.tracks.first_frame
        for lane in self.lanes:
            for first, after in np.c_[runs(lane.on)].tolist():
                start, length = recording.times[first], (after - first) / recording.fps
                values = (
                    *(recording.name, lane.subject, lane.behaviour),
                    *map(rounded, (start, start + length, length)),
                    *(offset + first, offset + after - 1),
                    rounded(lane.probability[first:after].mean()),
                )
                yield dict(zip(BOUT_COLUMNS, values, strict=True))


def labels_of(lane: Lane, truth: Truth) -> Flags:
    if not lane.subject:
        return truth.of_any(lane.behaviour)
    return truth.of(truth.recording.tracks.animals.index(lane.subject), lane.behaviour)


def rounded(value: float) -> float:
    return round(float(value), 4)
