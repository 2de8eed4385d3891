"""Labels with a row for each bout or event: BORIS's two exports, and plain starts and stops."""

import contextlib
import re
from collections.abc import Iterator

from progsmith.common.arrays import Integers
from progsmith.data.recordings import clock
from progsmith.data.recordings.frame_labels import LABEL, SUBJECT
from progsmith.data.recordings.labels import Bout, Labels
from progsmith.data.recordings.settings import LabelSettings
from progsmith.data.tables import cells
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import folded, key, listed
from progsmith.data.tables.table import Table

# BORIS's own come first, since an observation may have variables named like the rest.
_STARTS = {"starts": 1.0} | clock.time_keys("start", "starttime", "onset", "begin", "from")
_STOPS = {"stops": 1.0} | clock.time_keys("stop", "stoptime", "end", "endtime", "offset", "to")
_DURATIONS = clock.time_keys("duration")
_FIRST_FRAMES = ("startframe", "framestart", "firstframe", "onsetframe")
_LAST_FRAMES = ("stopframe", "endframe", "framestop", "frameend", "lastframe", "offsetframe")
_STATUS = ("behaviortype", "status")
_MEDIA = ("mediafilepath", "mediafilename", "mediafile", "source")
_NO_SUBJECT = "no focal subject"


def holds_bouts(head: Head) -> bool:
    return head.column(*_STARTS, *_FIRST_FRAMES) is not None or _holds_events(head)


def read_bout_labels(head: Head, settings: LabelSettings) -> Iterator[Labels]:
    table = Table(head)
    named = head.column(*map(key, listed(settings.column)), *LABEL, "event", "name")
    behaviours = ["behaviour"] * len(table) if named is None else table.texts(named)
    if "" in behaviours:
        raise table.error(behaviours.index(""), "the behaviour is missing")
    subjects = ["" if folded(s) == _NO_SUBJECT else s for s in table.texts(head.column(*SUBJECT))]
    in_frames = head.column(*_STARTS) is None and not _holds_events(head)
    starts, stops = _frames(table) if in_frames else _times(table)
    bouts = list(map(Bout, subjects, behaviours, starts, stops))
    for row, bout in enumerate(bouts):
        if bout.stop < bout.start:
            raise table.error(row, f"'{bout.behaviour}' stops before it starts")

    sections = clock.recordings_in(table, head.column(*clock.RECORDING))
    is_boris = head.column(*_STATUS) is not None
    for section, rows in sections.items():
        own = _paired(table, rows, bouts) if _holds_events(head) else [bouts[row] for row in rows]
        # BORIS adds an observation's offset to the time in the video.
        offset = next(iter(_numbers(table, rows, "timeoffsets")), 0.0)
        media = _stated(table, rows, *_MEDIA, "player1")
        videos = [re.sub(r"^player #\d+:", "", v) for text in media for v in re.split("[;|]", text)]
        lengths = _numbers(table, rows, "totallength", "mediadurations")
        kind = "events" if _holds_events(head) else "aggregated events"
        yield Labels(
            head.path,
            f"BORIS {kind}" if is_boris else "table of bouts",
            [bout._replace(start=bout.start - offset, stop=bout.stop - offset) for bout in own],
            "frames" if in_frames else "seconds",
            aliases=(*videos, *([section] if section else _stated(table, rows, "observationid"))),
            section=section if len(sections) > 1 else "",
            rates=tuple(rate for rate in _numbers(table, rows, "fps", "fpsframes") if rate > 0),
            rates_place=table.place(rows[0]) if len(rows) else head.place(head.header_line),
            duration=lengths[0] if len(lengths) == 1 else None,
        )


def _holds_events(head: Head) -> bool:
    timed = head.column(*clock.TIME) is not None and head.column("starts") is None
    status = head.column(*_STATUS)
    if not timed or status is None:
        return False
    found = {key(row[status]) for row in head.below if status < len(row)} - {""}
    return not found or bool(found & {"start", "stop", "point"})


def _times(table: Table) -> tuple[list[float], list[float]]:
    head = table.head
    if _holds_events(head):
        times = clock.seconds_in(table, head.column(*clock.TIME) or 0).tolist()
        return times, times
    starts = clock.seconds_in(table, head.column(*_STARTS) or 0, _STARTS)
    if (stop := head.column(*_STOPS)) is not None:
        return starts.tolist(), clock.seconds_in(table, stop, _STOPS).tolist()
    if (duration := head.column(*_DURATIONS)) is not None:
        return starts.tolist(), (starts + clock.seconds_in(table, duration, _DURATIONS)).tolist()
    raise head.error("a start column, but none named stop, end or duration")


def _frames(table: Table) -> tuple[list[float], list[float]]:
    first, last = table.head.column(*_FIRST_FRAMES), table.head.column(*_LAST_FRAMES)
    if first is None or last is None:
        raise table.head.error("a column for the start frame, but none named stop_frame")
    return clock.frames_in(table, first).tolist(), (clock.frames_in(table, last) + 1).tolist()


def _paired(table: Table, rows: Integers, events: list[Bout]) -> list[Bout]:
    """Join each START to its STOP."""
    head = table.head
    statuses = table.texts(head.column(*_STATUS))
    modifiers = [table.texts(at) for at, name in enumerate(head.names) if "modifier" in key(name)]
    bouts: list[Bout] = []
    started: dict[tuple[str, ...], int] = {}

    def unstopped(row: int) -> Exception:
        return table.error(row, f"START of '{events[row].behaviour}' has no STOP")

    for row in sorted(rows.tolist(), key=lambda row: events[row].start):
        event, status = events[row], key(statuses[row])
        which = (folded(event.subject), folded(event.behaviour), *(m[row] for m in modifiers))
        if status == "start":
            if which in started:
                raise unstopped(started[which])
            started[which] = row
        elif status == "stop":
            if which not in started:
                raise table.error(row, f"STOP of '{event.behaviour}' has no START")
            bouts.append(events[started.pop(which)]._replace(stop=event.stop))
        elif status == "point":
            bouts.append(event)
        else:
            raise table.error(row, f"expected START, STOP or POINT, not '{statuses[row]}'")
    if started:
        raise unstopped(min(started.values()))
    return bouts


def _stated(table: Table, rows: Integers, *names: str) -> list[str]:
    """Return a fact about an observation, from its column or from the lines above the header."""
    column = table.head.column(*names)
    if column is None or not len(rows):
        return [row[1] for row in table.head.above if row[1:] and row[1] and key(row[0]) in names]
    texts, codes = table.categories(column)
    return [texts[code] for code in sorted(set(codes[rows].tolist())) if texts[code]]


def _numbers(table: Table, rows: Integers, *names: str) -> list[float]:
    """Return the different numbers stated. BORIS gives one for each video, between semicolons."""
    found = []
    for part in (part for text in _stated(table, rows, *names) for part in text.split(";")):
        with contextlib.suppress(ValueError):
            found.append(cells.seconds(part, "," if part.rfind(",") > part.rfind(".") else "."))
    return list(dict.fromkeys(number for number in found if number == number))
