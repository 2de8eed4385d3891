"""One recording's labels, whichever format they came in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

ANNOTATED = "annotated"
"""A behaviour of this name is not learned. It marks the time that was scored."""
NO_SUBJECT = "no focal subject"
"""BORIS's name for the subject of a bout that has none."""


class Bout(NamedTuple):
    subject: str
    behaviour: str
    start: float
    stop: float
    """The first moment after it. A point event stops where it starts."""


@dataclass(frozen=True)
class Labels:
    path: Path
    format: str
    bouts: list[Bout]
    unit: Literal["seconds", "frames", "rows"] = "seconds"
    """Rows are frames that the file did not number."""
    covered: list[tuple[float, float]] | None = None
    """What the file has rows for. A file of bouts covers the whole recording."""
    aliases: tuple[str, ...] = ()
    """What the file calls its recording and its videos."""
    section: str = ""
    """Its name, in a file of several recordings."""
    rates: tuple[float, ...] = ()
    """The different frame rates that it states."""
    rates_place: str = ""
    duration: float | None = None
    exclusive: bool = False
    """Whether the labels are the values of one column, so that they cannot overlap."""
    spellings: dict[str, Any] = field(default_factory=dict)
    """How the file writes each behaviour, and under "" how it writes none."""
    rater: str = ""
    subject: str | None = None
    """The one that the file's name ends with. Then `stem` is the rest of that name."""
    stem: str = ""
    videos: tuple["Labels", ...] = ()
    """The same bouts on each video's own clock, if there are several videos."""
    is_spare: bool = False
    """Whether it is for a further camera, which need not have been tracked."""
    sheets: tuple["Labels", ...] = ()
    """What it was put together from, if several raters or subjects each have their own."""
    notes: tuple[str, ...] = ()
    fault: str = ""
    """Why it cannot be used. This and the notes matter only if it has tracks."""

    @property
    def title(self) -> str:
        return f"{self.path.name} ({self.section})" if self.section else self.path.name
