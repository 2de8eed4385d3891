"""What a classifier makes of recordings: their bouts, and totals by recording and by group."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.errors import InputError
from progsmith.common.files import require_data
from progsmith.data.recordings import clock
from progsmith.data.recordings.folder import name_key, recording_name
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import Spans, TotalSettings
from progsmith.data.recordings.truth import Truth
from progsmith.data.tables.head import read_head
from progsmith.data.tables.names import folded, listed, quoted, require
from progsmith.data.tables.table import Table
from progsmith.languages.poses.features.recipe import signals_in
from progsmith.languages.poses.features.signals import runs
from progsmith.languages.poses.programs.runtime import Lane, Model, label

BOUT_COLUMNS = (
    *("recording", "subject", "behaviour", "start_s", "stop_s", "duration_s"),
    *("start_frame", "stop_frame", "probability"),
)
Row = dict[str, Any]
MAX_BINS = 10_000
_SUMMED = ("total_s", "bouts", "latency_s")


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


def totals_of(
    ethograms: Iterable[Ethogram], settings: TotalSettings
) -> tuple[list[Row], list[Row]]:
    """Return those of each recording, and those of each group."""
    windows = Spans("totals.window", settings.window)
    if any(spans[1:] for spans in windows.by_name.values()):
        raise InputError("Setting 'totals.window' takes one span for each recording.")
    rows = [row for ethogram in ethograms for row in _binned(ethogram, windows, settings.bin)]
    recordings = list(dict.fromkeys(row["recording"] for row in rows))
    windows.check_names(recordings)
    if not settings.groups:
        return rows, []
    groups = _read_groups(Path(settings.groups), settings.by, recordings)
    grouped = [row | _apart_from(row, groups[row["recording"]]) for row in rows]
    return grouped, _by_group(rows, groups)


def _binned(ethogram: Ethogram, windows: Spans, seconds: float) -> Iterator[Row]:
    """A bout's time is shared among the bins, and it is counted in the one where it begins."""
    recording, times = ethogram.recording, ethogram.recording.times
    [window] = windows.of(recording.name) or [(times[0], math.inf)]
    start, stop = recording.frames_at(np.array(window)).clip(0, len(recording)).tolist()
    if start == stop:
        raise InputError(
            f"totals.window leaves out all of '{recording.name}', which runs from "
            f"{times[0]:g} to {times[-1]:g} s"
        )
    bins = math.ceil((times[stop] - window[0]) / seconds - 1e-9) if seconds else 1
    if bins > MAX_BINS:
        raise InputError(
            f"totals.bin gives '{recording.name}' {bins:,} bins; the limit is {MAX_BINS:,}"
        )
    begins = window[0] + seconds * np.arange(bins)
    edges = [*recording.frames_at(begins).clip(start, stop).tolist(), stop]
    for lane in ethogram.lanes:
        firsts = runs(lane.on[start:stop])[0] + start
        for begin, first, after in zip(begins.tolist(), edges, edges[1:], strict=False):
            onsets = firsts[slice(*np.searchsorted(firsts, [first, after]))]
            total = lane.on[first:after].sum() / recording.fps
            tracked = np.isfinite(lane.probability[first:after]).sum() / recording.fps
            yield {
                "recording": recording.name,
                "subject": lane.subject,
                "behaviour": lane.behaviour,
                **({"bin_start_s": rounded(begin - window[0])} if seconds else {}),
                "total_s": rounded(total),
                "bouts": len(onsets),
                "mean_bout_s": rounded(total / len(onsets)) if len(onsets) else None,
                # A behaviour that never occurs has no latency, which is not a latency of 0.
                "latency_s": rounded(times[onsets[0]] - begin) if len(onsets) else None,
                "tracked_s": rounded(tracked),
                "recording_s": rounded(times[after] - times[first]),
            }


def _read_groups(path: Path, by: str, recordings: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return each recording's group: its cells in the columns `by`, or else in all the others."""
    table = Table(read_head(require_data(path)))
    head = table.head
    named = head.column(*clock.RECORDING, "name") or 0
    others = [head.names[at] for at in table.used_columns if at != named]
    columns = [require(name, others, "column", path) for name in listed(by)] or others
    if not columns:
        raise head.error("expected a column of recordings, and another of their groups")
    cells = {name: _one_spelling(table.texts(head.names.index(name))) for name in columns}
    stated, groups = [name_key(recording_name(text)) for text in table.texts(named)], {}
    for recording in recordings:
        forms = name_key(recording), name_key(recording.rpartition("/")[2])
        rows = [at for at, name in enumerate(stated) if name in forms]
        if rows[1:]:
            raise table.error(rows[1], f"a second row for the recording '{recording}'")
        if rows:
            groups[recording] = {name: texts[rows[0]] for name, texts in cells.items()}
    if absent := [name for name in recordings if name not in groups]:
        raise InputError(
            f"{path}: column '{head.names[named]}' has no row for the recording {quoted(absent)}"
        )
    return groups


def _by_group(totals: Sequence[Row], groups: Mapping[str, Mapping[str, str]]) -> list[Row]:
    """Give the mean and its standard error over the recordings of each group."""
    members: dict[tuple[tuple[str, Any], ...], list[Row]] = {}
    for row in totals:
        lane = {name: row[name] for name in ("subject", "behaviour", "bin_start_s") if name in row}
        group = _apart_from(row | {"recordings": 0}, groups[row["recording"]])
        members.setdefault(tuple((group | lane).items()), []).append(row)
    return [
        dict(group) | {"recordings": len(rows)} | _statistics(rows)
        for group, rows in sorted(members.items(), key=lambda pair: pair[0])
    ]


def _statistics(rows: Sequence[Row]) -> Row:
    found: Row = {}
    for name in _SUMMED:
        values = [row[name] for row in rows if row[name] is not None]
        error = statistics.stdev(values) / len(values) ** 0.5 if values[1:] else None
        found[f"mean_{name}"] = rounded(statistics.fmean(values)) if values else None
        found[f"sem_{name}"] = error and rounded(error)
    return found


def _apart_from(row: Row, group: Mapping[str, str]) -> Row:
    """A user's column may have one of our names, such as `subject`."""
    return {f"group_{name}" if name in row else name: text for name, text in group.items()}


def _one_spelling(texts: list[str]) -> list[str]:
    firsts = {folded(text): text for text in reversed(texts)}
    return [firsts[folded(text)] for text in texts]
