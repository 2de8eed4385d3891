"""A study's totals: by recording, and by group from a table of the recordings."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from progsmith.common.errors import InputError
from progsmith.common.files import require_data
from progsmith.data.recordings import clock
from progsmith.data.recordings.pairing import is_same_name, recording_name
from progsmith.data.recordings.settings import TotalSettings
from progsmith.data.recordings.spans import EVERY, declared_spans, spans_for
from progsmith.data.tables.head import read_head
from progsmith.data.tables.names import folded, listed, quoted, require
from progsmith.data.tables.table import Table
from progsmith.languages.poses.ethogram import Ethogram

Row = dict[str, Any]
_WINDOW = "totals.window"
_SUMMED = ("total_s", "bouts", "latency_s")


class Totals(NamedTuple):
    by_recording: list[Row]
    by_group: list[Row]


def totals_of(ethograms: Iterable[Ethogram], settings: TotalSettings) -> Totals:
    windows, rows = declared_spans(settings.window, _WINDOW), list[Row]()
    if any(spans[1:] for spans in windows.values()):
        raise InputError(f"Setting '{_WINDOW}' takes one span for each recording.")
    for ethogram in ethograms:
        spans = spans_for(ethogram.recording.name, settings.window, _WINDOW)
        rows += ethogram.totals(spans[0] if spans else None, settings.bin)
    recordings = list(dict.fromkeys(row["recording"] for row in rows))
    for name in set(windows) - {"", EVERY}:
        require(name, recordings, "recording", _WINDOW)
    if not settings.groups:
        return Totals(rows, [])
    groups = _read_groups(Path(settings.groups), settings.by, recordings)
    grouped = [row | _apart_from(row, groups[row["recording"]]) for row in rows]
    return Totals(grouped, _by_group(rows, groups))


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
    stated, groups = [*map(recording_name, table.texts(named))], {}
    for recording in recordings:
        forms = recording, recording.rpartition("/")[2]
        rows = [at for at, name in enumerate(stated) if any(is_same_name(name, f) for f in forms)]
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
        found[f"mean_{name}"] = round(statistics.fmean(values), 4) if values else None
        found[f"sem_{name}"] = error and round(error, 4)
    return found


def _apart_from(row: Row, group: Mapping[str, str]) -> Row:
    """A user's column may have one of our names, such as `subject`."""
    return {f"group_{name}" if name in row else name: text for name, text in group.items()}


def _one_spelling(texts: list[str]) -> list[str]:
    firsts = {folded(text): text for text in reversed(texts)}
    return [firsts[folded(text)] for text in texts]
