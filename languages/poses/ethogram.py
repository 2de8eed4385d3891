"""A labelled recording, summed up: its bouts, its totals, and its agreement with the labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.runtime import Lane
from progsmith.languages.poses.signals import runs

BOUT_COLUMNS = (
    *("recording", "subject", "behaviour", "start_s", "stop_s", "duration_s"),
    *("start_frame", "stop_frame", "probability"),
)
TOTAL_COLUMNS = (
    *("recording", "subject", "behaviour", "total_s", "bouts", "mean_bout_s", "latency_s"),
    *("tracked_s", "recording_s"),
)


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

    def totals(self) -> Iterator[dict[str, Any]]:
        """A behaviour that never occurs has no latency, which is not a latency of 0."""
        recording, times = self.recording, self.recording.times
        for lane in self.lanes:
            firsts, total = runs(lane.on)[0], lane.on.sum() / recording.fps
            values = (
                *(recording.name, lane.subject, lane.behaviour, _rounded(total), len(firsts)),
                _rounded(total / len(firsts)) if len(firsts) else None,
                _rounded(times[firsts[0]] - times[0]) if len(firsts) else None,
                _rounded(np.isfinite(lane.probability).sum() / recording.fps),
                _rounded(times[-1] - times[0]),
            )
            yield dict(zip(TOTAL_COLUMNS, values, strict=True))

    def labelled(self, truth: Truth, lane: Lane) -> Any:
        animals = self.recording.tracks.animals
        return truth.of(animals.index(lane.subject) if lane.subject else 0, lane.behaviour)


def agreement(pairs: Sequence[tuple[Ethogram, Truth]]) -> dict[str, Any]:
    """Score the frames that were annotated, and in which the subject is tracked."""
    counts: dict[str, Any] = {}
    frames = right = untracked = 0
    for ethogram, truth in pairs:
        wrong, answered = np.zeros((2, len(truth.scored)), bool)
        for lane in ethogram.lanes:
            labelled = ethogram.labelled(truth, lane)
            scored = truth.scored & ~np.isnan(lane.probability)
            own = np.bincount((2 * labelled + lane.on)[scored], minlength=4)
            counts[lane.behaviour] = counts.get(lane.behaviour, 0) + own
            wrong |= scored & (labelled != lane.on)
            answered |= scored
        frames += int(answered.sum())
        right += int((answered & ~wrong).sum())
        untracked += int((truth.scored & ~answered).sum())
    rows = [_scores(name, *own.tolist()) for name, own in counts.items()]
    scores = [row["f1"] for row in rows if row["f1"] is not None]
    return {
        "f1": sum(scores) / len(scores) if scores else None,
        "accuracy": right / frames if frames else None,
        "examples": frames,
        "untracked": untracked,
        "behaviours": rows,
    }


def _scores(name: str, rejected: int, false: int, missed: int, hits: int) -> dict[str, Any]:
    """A behaviour that is never labelled has no F1: saying "no" throughout is not a success."""
    labelled = hits + missed
    return {
        "behaviour": name,
        "f1": 2 * hits / (labelled + hits + false) if labelled else None,
        "precision": hits / (hits + false) if hits + false else None,
        "recall": hits / labelled if labelled else None,
        "labelled": labelled,
        "predicted": hits + false,
        "frames": rejected + false + labelled,
    }


def _rounded(value: float) -> float:
    return round(float(value), 4)
