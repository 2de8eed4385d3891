"""How tracks and labels are read, and how probabilities become bouts and totals."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from progsmith.common.errors import InputError
from progsmith.common.settings import setting
from progsmith.data.tables import cells
from progsmith.data.tables.names import find, require

_EVERY = "*"
"""Stands for the name of each recording that is not named."""
_SPAN = re.compile(r"([\d:.]+)\s*-\s*([\d:.]*)")


class Spans:
    """Spans of time as a setting gives them: for every recording, or for some by name."""

    def __init__(self, setting_name: str, text: str) -> None:
        self._setting_name = setting_name
        self.by_name: dict[str, list[tuple[float, float]]] = {}
        """Those that name no recording are under ""."""
        for entry in filter(str.strip, re.split(r"[;\n]", text)):
            name, _, spans = entry.rpartition(": ")
            if not name and not _SPAN.match(spans.strip()):
                name, _, spans = entry.partition(":")
            try:
                self.by_name[name.strip()] = [_span(span) for span in spans.split(",")]
            except ValueError:
                raise InputError(
                    f"Setting '{setting_name}' must be spans in seconds, such as 0-95, or "
                    f"'trial_1: 0-95, 120-150; trial_2: 30-', not '{entry.strip()}'."
                ) from None

    def of(self, recording: str) -> list[tuple[float, float]]:
        return self.of_named(recording) or self.by_name.get("", [])

    def of_named(self, recording: str) -> list[tuple[float, float]]:
        return self.by_name.get(find(recording, self.by_name) or _EVERY, [])

    def check_names(self, recordings: Collection[str]) -> None:
        for name in set(self.by_name) - {"", _EVERY}:
            require(name, recordings, "recording", self._setting_name)


def _span(text: str) -> tuple[float, float]:
    if match := _SPAN.fullmatch(text.strip()):
        start, stop = cells.seconds(match[1]), cells.seconds(match[2]) if match[2] else math.inf
        if start < stop:
            return start, stop
    raise ValueError(text)


@dataclass(frozen=True)
class TrackSettings:
    fps: float = setting(0.0, "Frames a second. With 0, the files say.", high=1e6)
    pixels_per_cm: float = setting(0.0, "The scale. With 0, lengths are in pixels.")
    min_confidence: float = setting(0.3, "A point of lower likelihood is missing.", high=1)
    max_gap: float = setting(0.5, "Longest loss of a whole animal that is bridged, in seconds.")
    max_partner_gap: float = setting(5.0, "The same, while another animal is seen.")
    parts: str = setting("", "The body parts or sensor columns to use. By default, all.")
    nose: str = setting("", "The part at the front of the body. By default, found by name.")
    tail: str = setting("", "The part at its back, likewise.")
    keypoints: bool = setting(True, "Read a plain table of x and y pairs as body parts.")
    join_tracks: bool = setting(True, "Read SLEAP's tracks as one animal if they never overlap.")


@dataclass(frozen=True)
class LabelSettings:
    behaviours: str = setting("", "The behaviours to learn, between commas. By default, all.")
    subjects: str = setting("", "Each subject's track, as resident=track_0, intruder=track_1.")
    annotated: str = setting("", "The seconds that were scored, as 0-95 or trial_1: 0-95; ...")
    rate: float = setting(0.0, "Rows a second, in a table of labels with no times.", high=1e6)
    column: str = setting("", "The label columns of a plain table. By default, found by name.")
    actor: str = setting("auto", "Whose a bout with no subject is: either, first, or auto.")
    rater: str = setting("", "The one rater to go by. By default, the majority.")

    @property
    def scored(self) -> Spans:
        return Spans("labels.annotated", self.annotated)


@dataclass(frozen=True)
class BoutSettings:
    """What is left at -1 is fitted for each behaviour."""

    threshold: float = setting(-1.0, "The probability from which a behaviour is on.", -1, 1)
    smoothing: float = setting(-1.0, "First average the probability over this many seconds.", -1)
    min_length: float = setting(-1.0, "Drop bouts shorter than this many seconds.", -1)
    min_pause: float = setting(0.0, "First join bouts that are closer than this many seconds.")

    @property
    def given(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value >= 0}


@dataclass(frozen=True)
class TotalSettings:
    window: str = setting("", "The seconds to total, as 60-660 or trial_1: 0-600; ...")
    bin: float = setting(0.0, "Total each bin of this many seconds. With 0, there is one.")
    groups: str = setting("", "A table with a row for each recording, and columns for its group.")
    by: str = setting("", "The columns of that table to group by. By default, all.")


@dataclass(frozen=True)
class RecordingSettings:
    poses: TrackSettings = field(default_factory=TrackSettings)
    labels: LabelSettings = field(default_factory=LabelSettings)
    bouts: BoutSettings = field(default_factory=BoutSettings)
    totals: TotalSettings = field(default_factory=TotalSettings)
    zones: Mapping[str, str] = field(default_factory=dict)
    """Each zone or object of the arena, under a name of the user's."""
