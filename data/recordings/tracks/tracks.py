"""One recording's keypoints or sensor readings, whichever format they came in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.data.tables.names import find, quoted

MAX_FRAMES = 10_000_000
MAX_POINTS = 100_000_000
"""Frames x animals x body parts."""
MAX_ANIMALS = 50
MAX_PARTS = 200
_LARGEST_VALUE = 1e15

SLEAP_CSV, SLEAP_H5 = "SLEAP CSV", "SLEAP H5"


@dataclass(frozen=True, eq=False)
class Tracks:
    path: Path
    format: str
    animals: tuple[str, ...]
    parts: tuple[str, ...]
    points: NDArray[Any]
    """Animals x parts x frames, as x + iy, or real for a sensor. NaN is missing."""
    confidence: NDArray[np.float32] | None = None
    first_frame: int = 0
    rows: Integers | None = None
    """The frames that get a line of output, if not all do."""
    times: Floats | None = None
    """Each frame's time, if the file has a clock."""
    fps: float | None = None
    section: str = ""
    """Its name, in a file of several recordings."""
    video: str = ""
    """The name of the video that the file states."""
    heights: tuple[str, ...] = ()
    """The parts that are only another's z. Each has it for x, and 0 for y."""
    fragments: dict[str, str] = field(default_factory=dict)
    """The tracks that were joined to others, each with its animal."""

    def __len__(self) -> int:
        return int(self.points.shape[2])

    @property
    def is_sensor(self) -> bool:
        return not np.iscomplexobj(self.points)

    @property
    def noun(self) -> str:
        """What messages call one of its parts."""
        return "column" if self.is_sensor else "body part"

    @property
    def listed_frames(self) -> Integers:
        return np.arange(len(self)) if self.rows is None else self.rows

    def of_animals(self, positions: list[int]) -> "Tracks":
        return replace(
            self,
            animals=tuple(self.animals[at] for at in positions),
            points=self.points[positions],
            confidence=None if self.confidence is None else self.confidence[positions],
        )

    def usable(self, min_confidence: float) -> NDArray[np.bool_]:
        """Return which points are neither missing nor of low confidence."""
        known: NDArray[np.bool_] = np.isfinite(self.points)
        return known if self.confidence is None else known & ~(self.confidence < min_confidence)

    def empty_parts(self, min_confidence: float) -> Iterator[str]:
        """Yield notes on the animals and the parts that are never seen."""
        for animal, usable in zip(self.animals, self.usable(min_confidence), strict=True):
            seen = usable.any(axis=1)
            whose = f" of '{animal}'" if len(self.animals) > 1 else ""
            if not seen.any():
                yield f"{self.path}: every point{whose} is missing"
            elif empty := [self.parts[at] for at in np.flatnonzero(~seen)]:
                yield f"{self.path}: {quoted(empty)}{whose}: empty in every frame, so left out"

    def columns(self, parts: Sequence[str]) -> list[int]:
        """Return where these parts are, by name."""
        found = {part: find(part, self.parts) for part in parts}
        if absent := [part for part, match in found.items() if match is None]:
            raise InputError(
                f"{self.path}: the run needs the {self.noun} {quoted(absent)}. "
                f"Found: {quoted(self.parts)}."
            )
        return [self.parts.index(str(match)) for match in found.values()]


class Source(NamedTuple):
    """Where a table holds one part of one animal."""

    animal: str
    part: str
    columns: Mapping[str, int]
    """That of its `x`, and perhaps of its `y` and its `score`."""
    rows: Any = slice(None)


def check_size(path: Path, animals: int, parts: int, frames: int) -> None:
    """Refuse a recording from its shape, before any memory is taken for it."""
    if not animals * parts * frames:
        raise InputError(f"{path}: holds no {'frames' if animals * parts else 'tracks'}")
    for count, most, what in (
        (frames, MAX_FRAMES, "frames"),
        (animals, MAX_ANIMALS, "tracks"),
        (parts, MAX_PARTS, "body parts or columns"),
        (animals * parts * frames, MAX_POINTS, "points in all"),
    ):
        if count > most:
            advice = ". Choose some with poses.parts." * (most == MAX_PARTS)
            raise InputError(f"{path}: {count:,} {what}; the limit is {most:,}{advice}")


def laid_out(
    path: Path,
    format: str,
    sources: Sequence[Source],
    numbers: Callable[[int], Floats],
    frames: Integers,
    first_frame: int,
) -> Tracks:
    """Put rows at their frames. `numbers` reads a column, once the size is known to be sound."""
    animals = tuple(dict.fromkeys(source.animal for source in sources))
    parts = tuple(dict.fromkeys(source.part for source in sources))
    last = max((int(frames[source.rows].max(initial=-1)) for source in sources), default=-1)
    check_size(path, *(shape := (len(animals), len(parts), last - first_frame + 1)))
    paired, scored = (any(name in source.columns for source in sources) for name in ("y", "score"))
    points = np.full(shape, complex(np.nan, np.nan) if paired else np.nan)
    confidence = np.full(shape, np.nan, np.float32) if scored else None
    in_order = len(frames) == shape[2] and np.array_equal(frames - first_frame, np.arange(shape[2]))
    for animal, part, columns, rows in sources:
        at = animals.index(animal), parts.index(part)
        places = rows if in_order else frames[rows] - first_frame
        points[at].real[places] = numbers(columns["x"])[rows]
        if paired:
            points[at].imag[places] = numbers(columns["y"])[rows] if "y" in columns else 0
        if confidence is not None and "score" in columns:
            confidence[at][places] = numbers(columns["score"])[rows].clip(-1, 2)
        blank_out_absurd(points[at])
    heights = tuple(dict.fromkeys(s.part for s in sources if paired and "y" not in s.columns))
    return Tracks(path, format, animals, parts, points, confidence, first_frame, heights=heights)


def blank_out_absurd(points: NDArray[Any]) -> None:
    """Half a point, or an infinite or huge one, is missing."""
    sound = (np.abs(points.real) < _LARGEST_VALUE) & (np.abs(points.imag) < _LARGEST_VALUE)
    points[~sound] = complex(np.nan, np.nan) if np.iscomplexobj(points) else np.nan
