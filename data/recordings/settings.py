"""How tracks and labels are read, and how probabilities become bouts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from progsmith.common.settings import setting


@dataclass(frozen=True)
class TrackSettings:
    fps: float = setting(0.0, "Frames a second. With 0, the files say.", high=1e6)
    pixels_per_cm: float = setting(0.0, "The scale. With 0, lengths are in pixels.")
    min_confidence: float = setting(0.3, "A point of lower likelihood is missing.", high=1)
    max_gap: float = setting(0.5, "Longest loss of a whole animal that is bridged, in seconds.")
    max_partner_gap: float = setting(5.0, "The same, where it is only the other animal.")
    parts: str = setting("", "The body parts or sensor columns to use. By default, all.")
    nose: str = setting("", "The part at the front of the body. By default, found by name.")
    tail: str = setting("", "The part at its back, likewise.")
    keypoints: bool = setting(True, "Read a plain table of x and y pairs as body parts.")
    plain_only: bool = setting(False, "Pass over .xlsx and .gz files.")


@dataclass(frozen=True)
class LabelSettings:
    behaviours: str = setting("", "The behaviours to learn, between commas. By default, all.")
    subjects: str = setting("", "Each subject's track, as resident=track_0, intruder=track_1.")
    annotated: str = setting("", "The seconds that were scored, as 0-95 or trial_1: 0-95; ...")
    rate: float = setting(0.0, "Rows a second, in a table of labels with no times.", high=1e6)
    column: str = setting("", "The label columns of a plain table. By default, found by name.")


@dataclass(frozen=True)
class BoutSettings:
    threshold: float = setting(0.5, "The probability from which a behaviour is on.", high=1)
    min_length: float = setting(0.0, "Drop bouts shorter than this many seconds.")
    min_pause: float = setting(0.0, "First join bouts that are closer than this many seconds.")


@dataclass(frozen=True)
class RecordingSettings:
    poses: TrackSettings = field(default_factory=TrackSettings)
    labels: LabelSettings = field(default_factory=LabelSettings)
    bouts: BoutSettings = field(default_factory=BoutSettings)
    zones: Mapping[str, str] = field(default_factory=dict)
    """Each zone or object of the arena, under a name of the user's."""
