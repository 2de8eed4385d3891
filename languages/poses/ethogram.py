"""A labelled recording, summed up: its bouts and its totals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.errors import InputError
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.runtime import Lane
from progsmith.languages.poses.signals import runs

BOUT_COLUMNS = (
    *("recording", "subject", "behaviour", "start_s", "stop_s", "duration_s"),
    *("start_frame", "stop_frame", "probability"),
)
MAX_BINS = 10_000


@dataclass(frozen=True)
class Ethogram:
    recording: Recording
    lanes: Sequence[Lane]

    def bouts(self) -> Iterator[dict[str, Any]]:
        """A bout stops after its `stop_frame`, at `stop_s`."""
        recording, offset = self.recording, self.recording.tracks.first_frame
        for lane in self.lanes:
            for first, after in np.c_[runs(lane.on)].tolist():
                start, length = recording.times[first], (after - first) / recording.fps
                values = (
                    *(recording.name, lane.subject, lane.behaviour),
                    *map(_rounded, (start, start + length, length)),
                    *(offset + first, offset + after - 1),
                    _rounded(lane.probability[first:after].mean()),
                )
                yield dict(zip(BOUT_COLUMNS, values, strict=True))

    def totals(
        self, window: tuple[float, float] | None = None, bin_seconds: float = 0
    ) -> Iterator[dict[str, Any]]:
        """A bout's time is shared among the bins, and it is counted in the one where it begins."""
        recording, times = self.recording, self.recording.times
        start, stop = (0, len(recording)) if window is None else self._frames(window)
        origin = times[start] if window is None else window[0]
        bins = math.ceil((times[stop] - origin) / bin_seconds - 1e-9) if bin_seconds else 1
        if bins > MAX_BINS:
            raise InputError(
                f"totals.bin gives '{recording.name}' {bins:,} bins; the limit is {MAX_BINS:,}"
            )
        begins = origin + bin_seconds * np.arange(bins)
        edges = [*recording.frames_at(begins).clip(start, stop).tolist(), stop]
        for lane in self.lanes:
            firsts = runs(lane.on[start:stop])[0] + start
            for begin, first, after in zip(begins.tolist(), edges, edges[1:], strict=False):
                own = firsts[slice(*np.searchsorted(firsts, [first, after]))]
                total = lane.on[first:after].sum() / recording.fps
                yield {
                    "recording": recording.name,
                    "subject": lane.subject,
                    "behaviour": lane.behaviour,
                    **({"bin_start_s": _rounded(begin - origin)} if bin_seconds else {}),
                    "total_s": _rounded(total),
                    "bouts": len(own),
                    "mean_bout_s": _rounded(total / len(own)) if len(own) else None,
                    # A behaviour that never occurs has no latency, which is not a latency of 0.
                    "latency_s": _rounded(times[own[0]] - begin) if len(own) else None,
                    "tracked_s": _rounded(
                        np.isfinite(lane.probability[first:after]).sum() / recording.fps
                    ),
                    "recording_s": _rounded(times[after] - times[first]),
                }

    def _frames(self, window: tuple[float, float]) -> tuple[int, int]:
        recording = self.recording
        start, stop = recording.frames_at(np.array(window)).clip(0, len(recording)).tolist()
        if start == stop:
            raise InputError(
                f"totals.window leaves out all of '{recording.name}', which runs from "
                f"{recording.times[0]:g} to {recording.times[-1]:g} s"
            )
        return start, stop


def labels_of(lane: Lane, truth: Truth) -> Flags:
    if not lane.subject:
        return truth.of_any(lane.behaviour)
    return truth.of(truth.recording.tracks.animals.index(lane.subject), lane.behaviour)


def _rounded(value: float) -> float:
    return round(float(value), 4)
