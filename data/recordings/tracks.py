"""One recording's keypoints or sensor readings, whichever format they came in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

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

UNTRACKED = "one frame has several animals of one track, or of none. Run SLEAP's tracking first."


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
    notes: list[str] = field(default_factory=list)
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
        """Return which points are neither missing nor doubtful."""
        known: NDArray[np.bool_] = np.isfinite(self.points)
        return known if self.confidence is None else known & ~(self.confidence < min_confidence)

    def ever_seen(self, min_confidence: float) -> NDArray[np.bool_]:
        """Return animals x parts."""
        return np.asarray(self.usable(min_confidence).any(axis=2))

    def empty_parts(self, min_confidence: float) -> Iterator[str]:
        """Yield notes on the animals and the parts that are never seen."""
        for animal, seen in zip(self.animals, self.ever_seen(min_confidence), strict=True):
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
    frames: Integers,
    columns: Mapping[tuple[str, str], Mapping[str, Any]],
    first_frame: int,
) -> Tracks:
    """Put rows at their frames.

    Each (animal, part) has a function for its `x`, and perhaps for its `y` and its `score`.
    Under `rows` it may say which of the rows are its own.
    """
    animals = tuple(dict.fromkeys(animal for animal, _ in columns))
    parts = tuple(dict.fromkeys(part for _, part in columns))
    shape = len(animals), len(parts), int(frames.max(initial=-1)) - first_frame + 1
    check_size(path, *shape)
    paired, scored = (any(name in own for own in columns.values()) for name in ("y", "score"))
    points = np.full(shape, complex(np.nan, np.nan) if paired else np.nan)
    confidence = np.full(shape, np.nan, np.float32) if scored else None
    in_order = len(frames) == shape[2] and bool((np.diff(frames) == 1).all())
    for (animal, part), own in columns.items():
        rows, at = own.get("rows", slice(None)), (animals.index(animal), parts.index(part))
        places = slice(None) if in_order and "rows" not in own else frames[rows] - first_frame
        points[at].real[places] = own["x"]()[rows]
        if paired:
            points[at].imag[places] = own["y"]()[rows] if "y" in own else 0
        if confidence is not None and "score" in own:
            confidence[at][places] = own["score"]()[rows].clip(-1, 2)
        blank_out_absurd(points[at])
    return Tracks(path, format, animals, parts, points, confidence, first_frame)


def blank_out_absurd(points: NDArray[Any]) -> None:
    """Half a point, or an infinite or huge one, is missing."""
    sound = (np.abs(points.real) < _LARGEST_VALUE) & (np.abs(points.imag) < _LARGEST_VALUE)
    points[~sound] = complex(np.nan, np.nan) if np.iscomplexobj(points) else np.nan
