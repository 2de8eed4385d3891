"""Labels with a row for each bout or event: plain starts and stops, or BORIS's."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from progsmith.data.recordings import boris, clock
from progsmith.data.recordings.frame_labels import LABEL, RATER, SUBJECT
from progsmith.data.recordings.labels import NO_SUBJECT, Bout, Labels
from progsmith.data.recordings.settings import LabelSettings
from progsmith.data.tables import cells
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import folded, key, listed, quoted
from progsmith.data.tables.table import Table

_STARTS = {"starts": 1.0} | clock.time_keys("start", "starttime", "onset", "begin", "from")
_STOPS = {"stops": 1.0} | clock.time_keys("stop", "stoptime", "end", "endtime", "offset", "to")
_DURATIONS = clock.time_keys("duration")
_FIRST_FRAMES = ("startframe", "framestart", "firstframe", "onsetframe")
_LAST_FRAMES = ("stopframe", "endframe", "framestop", "frameend", "lastframe", "offsetframe")
_FACTS = ("source", "mediafilepath", "mediafilename", "mediafile")
_REMARKS = ("comment", "comments", "note", "notes", "remark", "remarks", "description")


class _Columns(NamedTuple):
    behaviour: int | None
    subject: int | None
    rater: int | None
    recording: int | None


def holds_bouts(head: Head) -> bool:
    return head.column(*_STARTS, *_FIRST_FRAMES) is not None or _holds_events(head)


def read_bout_labels(head: Head, settings: LabelSettings) -> Iterator[Labels]:
    table, is_boris = Table(head), head.column(*boris.STATUS) is not None
    columns, notes = _columns(table, settings, is_boris)
    in_frames = head.column(*_STARTS) is None and not _holds_events(head)
    starts, stops = _frames(table) if in_frames else _times(table, is_boris)
    bouts = _bouts(table, columns, starts, stops)
    kind = "events" if _holds_events(head) else "aggregated events"
    sheets, times = clock.groups_in(table, columns.recording, columns.rater), np.array(starts)
    has_sections = len({section for section, _ in sheets}) > 1
    for (section, rater), rows in sheets.items():
        observation = boris.Observation(table, rows, times[rows], is_boris)
        own = [bouts[row] for row in rows]
        labels = Labels(
            head.path,
            f"BORIS {kind}" if is_boris else "table of bouts",
            boris.paired_events(table, rows, bouts) if _holds_events(head) else own,
            "frames" if in_frames else "seconds",
            aliases=tuple(filter(None, [section])) or tuple(observation.stated("observationid")),
            section=section if has_sections else "",
            rater=rater,
            rates_place=table.place(rows[0]) if len(rows) else head.place(head.header_line),
            notes=notes,
        )
        yield observation.on_video_clocks(labels)


def _columns(
    table: Table, settings: LabelSettings, is_boris: bool
) -> tuple[_Columns, tuple[str, ...]]:
    """Return which column says what, and notes on any text that is not read as it is named."""
    head = table.head
    find = _finder(head, is_boris)
    named = find(*map(key, listed(settings.column)), *LABEL, "event", "name")
    columns = _Columns(named, find(*SUBJECT), head.column(*RATER), head.column(*clock.RECORDING))
    known = {*_STARTS, *_STOPS, *_DURATIONS, *_FACTS, *_REMARKS}
    unread = [
        at
        for at in ([] if is_boris else table.used_columns)
        if at not in columns and key(head.written[at]) not in known
        if any(map(cells.is_text, table.categories(at)[0]))
    ]
    names = quoted(head.names[at] for at in unread)
    if named is not None or not unread:
        return columns, (f"{head.path}: the text in {names} is not read",) if unread else ()
    if unread[1:]:
        raise head.error(
            f"which of {names} names the behaviour? Say with --set labels.column=NAME."
        )
    return columns._replace(behaviour=unread[0]), (f"{head.path}: {names} names the behaviour",)


def _finder(head: Head, is_boris: bool) -> Callable[..., int | None]:
    return partial(boris.own_column, head) if is_boris else head.column


def _bouts(table: Table, columns: _Columns, starts: list[float], stops: list[float]) -> list[Bout]:
    is_named = columns.behaviour is not None
    behaviours = table.texts(columns.behaviour) if is_named else ["behaviour"] * len(table)
    if "" in behaviours:
        raise table.error(behaviours.index(""), "the behaviour is missing")
    subjects = ["" if folded(s) == NO_SUBJECT else s for s in table.texts(columns.subject)]
    bouts = list(map(Bout, subjects, behaviours, starts, stops))
    for row, bout in enumerate(bouts):
        if bout.stop < bout.start:
            raise table.error(row, f"'{bout.behaviour}' stops before it starts")
    return bouts


def _holds_events(head: Head) -> bool:
    timed = head.column(*clock.TIME) is not None and head.column("starts") is None
    status = boris.own_column(head, *boris.STATUS)
    if not timed or status is None:
        return False
    found = {key(row[status]) for row in head.below if status < len(row)} - {""}
    return not found or bool(found & {"start", "stop", "point"})


def _times(table: Table, is_boris: bool) -> tuple[list[float], list[float]]:
    find = _finder(table.head, is_boris)
    if _holds_events(table.head):
        times = clock.seconds_in(table, find(*clock.TIME) or 0).tolist()
        return times, times
    starts = clock.seconds_in(table, find(*_STARTS) or 0, _STARTS)
    if (stop := find(*_STOPS)) is not None:
        return starts.tolist(), clock.seconds_in(table, stop, _STOPS).tolist()
    if (duration := find(*_DURATIONS)) is not None:
        return starts.tolist(), (starts + clock.seconds_in(table, duration, _DURATIONS)).tolist()
    raise table.head.error("a start column, but none named stop, end or duration")


def _frames(table: Table) -> tuple[list[float], list[float]]:
    first, last = table.head.column(*_FIRST_FRAMES), table.head.column(*_LAST_FRAMES)
    if first is None or last is None:
        raise table.head.error("a column for the start frame, but none named stop_frame")
    return clock.frames_in(table, first).tolist(), (clock.frames_in(table, last) + 1).tolist()
