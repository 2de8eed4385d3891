"""How tracks and labels are read, and how probabilities become bouts and totals."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from progsmith.common.settings import setting


@dataclass(frozen=True)
class TrackSettings:
    fps: float = setting(0.0, "Frames a second. With 0, the files say.", high=1e6)
    pixels_per_cm: float = setting(0.0, "The scale. With 0, lengths are in pixels.")
    min_confidence: float = setting(0.3, "A point of lower likelihood is missing.", high=1)
    max_gap: float = setting(0.5, "Longest loss of a whole animal that is bridged, in seconds.")
    max_partner_gap: float = setting(5.0, "The same, while another animal is seen.")
    min_coverage: float = setting(
        0.5, "Leave out a part seen less often than this, beside the best.", high=1
    )
    parts: str = setting("", "The body parts or sensor columns to use. By default, all.")
    nose: str = setting("", "The part at the front of the body. By default, found by name.")
    tail: str = setting("", "The part at its back, likewise.")
    keypoints: bool = setting(True, "Read a plain table of x and y pairs as body parts.")
    join_tracks: bool = setting(True, "Read SLEAP's tracks as one animal if they never overlap.")
    reader: int = setting(2, "Version of the rules for reading files. A run keeps its own.", 1, 2)


@dataclass(frozen=True)
class LabelSettings:
    behaviours: str = setting("", "The behaviours to learn, between commas. By default, all.")
    subjects: str = setting("", "Each subject's track, as resident=track_0, intruder=track_1.")
    annotated: str = setting("", "The seconds that were scored, as 0-95 or trial_1: 0-95; ...")
    rate: float = setting(0.0, "Rows a second, in a table of labels with no times.", high=1e6)
    column: str = setting("", "The label columns of a plain table. By default, found by name.")
    actor: str = setting("auto", "Whose a bout with no subject is: either, first, or auto.")
    rater: str = setting("", "The one rater to go by. By default, the majority.")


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
