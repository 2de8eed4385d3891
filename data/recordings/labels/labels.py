"""A sheet of labels, whichever format it came in: of one recording, by one rater."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from progsmith.common.arrays import Integers
from progsmith.data.recordings import clock
from progsmith.data.tables.table import Table

ANNOTATED = "annotated"
"""A behaviour of this name is not learned. It marks the time that was scored."""
NO_SUBJECT = "no focal subject"
"""BORIS's name for the subject of a bout that has none."""

Unit = Literal["seconds", "frames", "rows"]
"""Rows are frames that the file did not number."""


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
    unit: Unit = "seconds"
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
    notes: tuple[str, ...] = ()
    fault: str = ""
    """Why it cannot be used. This and the notes matter only if it has tracks."""

    @property
    def title(self) -> str:
        return f"{self.path.name} ({self.section})" if self.section else self.path.name


def sheets_in(table: Table) -> Iterator[tuple[Integers, dict[str, Any]]]:
    """Yield the rows of each recording and rater, with the fields of `Labels` that name them."""
    sections = clock.rows_by(table, table.head.column(*clock.RECORDING))
    for name, rows in sections.items():
        named = {"aliases": (name,) if name else (), "section": name * (len(sections) > 1)}
        for rater, rated in clock.rows_by(table, table.head.column(*clock.RATER), rows).items():
            yield rated, named | {"rater": rater}
