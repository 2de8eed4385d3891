"""One recording's labels, whichever format they came in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

ANNOTATED = "annotated"
"""A behaviour of this name is not learned. It marks the time that was scored."""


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

    @property
    def title(self) -> str:
        return f"{self.path.name} ({self.section})" if self.section else self.path.name
