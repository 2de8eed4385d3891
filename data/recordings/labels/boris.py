"""BORIS's two exports of events, with their times put back on the clock of each video."""

import contextlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.recordings.folder import recording_name
from progsmith.data.recordings.labels.labels import Bout, Labels
from progsmith.data.tables import cells
from progsmith.data.tables.head import Head
from progsmith.data.tables.names import folded, key
from progsmith.data.tables.table import Table

STATUS = ("behaviortype", "status")
MEDIA = ("mediafilepath", "mediafilename", "mediafile")
_PLAYER = re.compile(r"^player #\d+:\s*", re.IGNORECASE)
_WEEK = 7 * 24 * 3600
"""BORIS takes a later time for a date, in seconds since 1970."""
_TIME_ZONES = 3600 * np.arange(-14, 15)


def event_column(head: Head, *wanted: str) -> int | None:
    """Return one of BORIS's columns for an event. A user's variable of that name comes earlier."""
    last = {key(name): at for at, name in enumerate(head.written)}
    return next((last[name] for name in wanted if name in last), None)


def paired_events(table: Table, rows: Integers, events: list[Bout]) -> list[Bout]:
    """Join each START to its STOP."""
    head = table.head
    statuses = table.texts(event_column(head, *STATUS))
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


class _Video(NamedTuple):
    name: str
    rates: tuple[float, ...]
    start: float
    """The length of the videos before it in its player. This and `duration` may be NaN."""
    duration: float


@dataclass(frozen=True)
class Observation:
    """Its clock runs on across a player's videos, from an offset or from a date."""

    table: Table
    rows: Integers
    times: Floats
    """Of each of those rows."""
    is_boris: bool
    """A table that BORIS did not write may have some of its columns."""

    def on_video_clocks(self, labels: Labels) -> Labels:
        """Return the labels for the videos end to end, with those for each in `videos`."""
        first, *others = self._players
        length = sum(video.duration for video in first)
        length = self._lists("totallength")[0][0] if math.isnan(length) else length
        whole = self._shifted(labels, _Video(first[0].name, self._rates, 0, length), clip=False)
        if len(first) == 1 and not others:
            return replace(whole, aliases=(first[0].name, *labels.aliases))
        videos = [
            replace(
                self._shifted(labels, video, clip=len(player) > 1),
                aliases=(video.name,),
                section=recording_name(video.name),
                is_spare=player is not first,
            )
            for player in self._players
            for video in player
        ]
        return replace(whole, videos=tuple(videos))

    def stated(self, *names: str) -> list[str]:
        """Return a fact, from its column or from the lines above the header."""
        head = self.table.head
        if (column := head.column(*names)) is None or not len(self.rows):
            return [row[1] for row in head.above if row[1:] and row[1] and key(row[0]) in names]
        texts, codes = self.table.categories(column)
        return [texts[code] for code in dict.fromkeys(codes[self.rows].tolist()) if texts[code]]

    def _shifted(self, labels: Labels, video: _Video, clip: bool) -> Labels:
        origin, remark = self._origin(video)
        shifted = [b._replace(start=b.start - origin, stop=b.stop - origin) for b in labels.bouts]
        if clip:
            end = latest = video.duration
            if math.isnan(end):  # Then its bouts are those up to the last that names it.
                last = self.times[self._names_video(video)].max(initial=origin - 1)
                end, latest = math.inf, np.nextafter(last - origin, math.inf)
            shifted = [
                bout._replace(start=max(bout.start, 0), stop=min(bout.stop, end))
                for bout in shifted
                if bout.start < latest and (bout.stop > 0 or bout.start >= 0)
            ]
        remark, is_lost = remark and f"{labels.path}: {remark}", math.isnan(origin)
        return replace(
            labels,
            bouts=[] if is_lost else shifted,
            rates=video.rates,
            duration=None if math.isnan(video.duration) else video.duration,
            notes=(*labels.notes, remark) if remark and not is_lost else labels.notes,
            fault=remark if is_lost else "",
        )

    def _origin(self, video: _Video) -> tuple[float, str]:
        """Return the time of a video's first frame, or NaN, and anything to say of it."""
        offset = self._lists("timeoffsets")[0][0]
        if not self.is_boris or not len(self.rows):
            return 0.0 if math.isnan(offset) else offset, ""
        is_dated = self.times.min() - np.nan_to_num(offset) > _WEEK
        if not is_dated and not math.isnan(offset + video.start):
            return offset + video.start, ""
        if (origin := self._origin_by_frames(video)) is not None:
            if abs(origin - video.start) * video.rates[0] < 1.5:
                return video.start, ""
            return origin, f"by 'Image index', its video begins at {origin:.3f} s of its times"
        advice = "Export the events with their 'Image index'."
        if is_dated:
            if not video.start and (origin := self._origin_by_date(video)) is not None:
                return origin, "its times are dates, and are counted from its 'Observation date'"
            return math.nan, f"its times are dates, and nothing says when the video began. {advice}"
        if math.isnan(video.start):
            return math.nan, f"nothing says how long the videos before '{video.name}' are. {advice}"
        return video.start, (
            "states no 'Time offset (s)' and no 'Image index'. If its observation has an offset in "
            "BORIS, every label is late by that much."
        )

    def _origin_by_frames(self, video: _Video) -> float | None:
        table = self.table
        column = event_column(table.head, "imageindexstart", "imageindex")
        if column is None or len(video.rates) != 1:
            return None
        origins = self.times - table.numbers(column)[self.rows] / video.rates[0]
        if len(self._players[0]) > 1:
            origins = origins[self._names_video(video)]
        origins = origins[np.isfinite(origins)]
        return float(np.median(origins)) if len(origins) else None

    def _names_video(self, video: _Video) -> Flags:
        column = event_column(self.table.head, "mediafilename", *MEDIA)
        return np.asarray(np.array(self.table.texts(column))[self.rows] == video.name)

    def _origin_by_date(self, video: _Video) -> float | None:
        """The date has no time zone, so just one must put every event within the video."""
        try:
            origins = cells.seconds(self.stated("observationdate")[0]) + _TIME_ZONES
        except (IndexError, ValueError):
            return None
        fits = (origins <= self.times.min()) & (self.times.max() <= origins + video.duration)
        return float(origins[fits][0]) if fits.sum() == 1 else None

    @cached_property
    def _players(self) -> list[list[_Video]]:
        """BORIS puts | between players, and ; between one player's videos."""
        listed = self.stated("source") or self.stated("player1") or self.stated(*MEDIA)
        players = [_PLAYER.sub("", text).split(";") for text in ";".join(listed).split("|")]
        rates, lengths = self._lists("fps", "fpsframes"), self._lists("mediadurations")

        def videos(player: int) -> Iterator[_Video]:
            start = 0.0
            for at, name in enumerate(players[player]):
                rate, length = (
                    facts[player][at] if [*map(len, facts)] == [*map(len, players)] else math.nan
                    for facts in (rates, lengths)
                )
                yield _Video(name.strip(), (rate,) if rate > 0 else self._rates, start, length)
                start += length

        return [list(videos(player)) for player in range(len(players))]

    @cached_property
    def _rates(self) -> tuple[float, ...]:
        rates = (rate for player in self._lists("fps", "fpsframes") for rate in player)
        return tuple(dict.fromkeys(rate for rate in rates if rate > 0))

    def _lists(self, *names: str) -> list[list[float]]:
        players = ";".join(self.stated(*names)).split("|")
        return [[_as_number(text) for text in player.split(";")] for player in players]


def _as_number(text: str) -> float:
    with contextlib.suppress(ValueError):
        return cells.seconds(text, "," if text.rfind(",") > text.rfind(".") else ".")
    return math.nan
