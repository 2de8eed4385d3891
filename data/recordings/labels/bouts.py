"""Labels that list bouts or events: plain starts and stops, BORIS's, or the Caltech annotator's."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.data.recordings import clock
from progsmith.data.recordings.labels import boris
from progsmith.data.recordings.labels.frames import NOTHING
from progsmith.data.recordings.labels.labels import NO_SUBJECT, Bout, Labels, Unit, sheets_in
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
_FACTS = ("source", *boris.MEDIA)
_REMARKS = ("comment", "comments", "note", "notes", "remark", "remarks", "description")
_STREAM = re.compile(r"S\d+:\s+start\s+end\s+type", re.IGNORECASE)
_BOUT = re.compile(r"(\d{1,12})\s+(\d{1,12})\s+(\S.*)")
_FILLERS = ("base", *NOTHING)
"""A stream has no gaps, so one of its behaviours stands for none."""

_Finder = Callable[..., int | None]


def holds_bouts(head: Head) -> bool:
    return head.column(*_STARTS, *_FIRST_FRAMES) is not None or _holds_events(head)


def read_bout_labels(head: Head, settings: LabelSettings) -> Iterator[Labels]:
    table, is_boris, notes = Table(head), head.column(*boris.STATUS) is not None, list[str]()
    find: _Finder = partial(boris.event_column, head) if is_boris else head.column
    behaviour = find(*map(key, listed(settings.column)), *clock.LABEL, "event", "name")
    subject, are_events = find(*clock.SUBJECT), _holds_events(head)
    if not is_boris:
        behaviour = _behaviour_column(table, behaviour, subject, notes)
    starts, stops, unit = _spans(table, find)
    behaviours = ["behaviour"] * len(table) if behaviour is None else table.texts(behaviour)
    subjects = ["" if folded(name) == NO_SUBJECT else name for name in table.texts(subject)]
    bouts = list(map(Bout, subjects, behaviours, starts.tolist(), stops.tolist()))
    for row, bout in enumerate(bouts):
        if not bout.behaviour:
            raise table.error(row, "the behaviour is missing")
        if bout.stop < bout.start:
            raise table.error(row, f"'{bout.behaviour}' stops before it starts")
    format = f"BORIS {'aggregated ' * (not are_events)}events" if is_boris else "table of bouts"
    for rows, names in sheets_in(table):
        observation = boris.Observation(table, rows, starts[rows], is_boris)
        found = boris.paired_events(table, rows, bouts) if are_events else [bouts[r] for r in rows]
        names["aliases"] = names["aliases"] or tuple(observation.stated("observationid"))
        place = table.place(rows[0]) if len(rows) else head.place(head.header_line)
        labels = Labels(head.path, format, found, unit, rates_place=place, notes=(*notes,), **names)
        yield observation.on_video_clocks(labels)


def is_caltech(path: Path) -> bool:
    if not files.suffix_of(path).startswith(".txt"):
        return False
    return any(_STREAM.fullmatch(line.strip()) for line in files.first_lines(path, 200))


def read_caltech(path: Path) -> Labels:
    """Read its streams of bouts, whose frames count from 1."""
    bouts, has_begun, end = [], False, 0
    for number, line in enumerate(map(str.strip, files.read_text(path).split("\n")), 1):
        if _STREAM.fullmatch(line):
            has_begun = True
        elif has_begun and line.strip("-"):
            match = _BOUT.fullmatch(line)
            if match is None or not 1 <= int(match[1]) <= int(match[2]):
                raise InputError(
                    f"{path}, line {number}: expected a first frame, a last frame and a behaviour"
                )
            end = max(end, int(match[2]))
            if folded(match[3]) not in _FILLERS:
                bouts.append(Bout("", match[3], int(match[1]) - 1, int(match[2])))
    return Labels(path, "Caltech annotator", bouts, "frames", covered=[(0, end)])


def _behaviour_column(
    table: Table, named: int | None, subject: int | None, notes: list[str]
) -> int | None:
    """Without a column that is `named` for it, a lone column of text is the behaviour."""
    head, known = table.head, {*_STARTS, *_STOPS, *_DURATIONS, *_FACTS, *_REMARKS}
    taken = named, subject, head.column(*clock.RATER), head.column(*clock.RECORDING)
    rest = [at for at in table.used_columns if at not in taken]
    rest = [at for at in rest if key(head.written[at]) not in known]
    unread = [at for at in rest if any(map(cells.is_text, table.categories(at)[0]))]
    names = quoted(head.names[at] for at in unread)
    if named is not None or not unread:
        notes += [f"{head.path}: the text in {names} is not read"] if unread else []
        return named
    if unread[1:]:
        advice = "Say with --set labels.column=NAME."
        raise head.error(f"which of {names} names the behaviour? {advice}")
    notes.append(f"{head.path}: {names} names the behaviour")
    return unread[0]


def _holds_events(head: Head) -> bool:
    timed = head.column(*clock.TIME) is not None and head.column("starts") is None
    status = boris.event_column(head, *boris.STATUS)
    if not timed or status is None:
        return False
    found = {key(row[status]) for row in head.below if status < len(row)} - {""}
    return not found or bool(found & {"start", "stop", "point"})


def _spans(table: Table, find: _Finder) -> tuple[Any, Any, Unit]:
    """Return where each row starts and stops."""
    head = table.head
    if _holds_events(head):
        times = clock.seconds_in(table, find(*clock.TIME) or 0)
        return times, times, "seconds"
    if (start := find(*_STARTS)) is None:
        first, last = head.column(*_FIRST_FRAMES), head.column(*_LAST_FRAMES)
        if first is None or last is None:
            raise head.error("a column for the start frame, but none named stop_frame")
        return clock.frames_in(table, first), clock.frames_in(table, last) + 1, "frames"
    starts = clock.seconds_in(table, start, _STARTS)
    if (stop := find(*_STOPS)) is not None:
        return starts, clock.seconds_in(table, stop, _STOPS), "seconds"
    if (duration := find(*_DURATIONS)) is not None:
        return starts, starts + clock.seconds_in(table, duration, _DURATIONS), "seconds"
    raise head.error("a start column, but none named stop, end or duration")
