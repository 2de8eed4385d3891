"""Sequences in memory, checked once, whether they came from files or from arrays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from progsmith.common.errors import InputError, suggest
from progsmith.data.sequences.overlaps import in_time_order, overlapping_pairs

_LARGEST_VALUE = 1e100
"""Squares of anything larger could overflow."""
_FRACTIONS = 10
"""Fewer labels with fractions are more likely to be slips among classes."""


class Sources(NamedTuple):
    """What to call each part in an error."""

    data: str = "data"
    labels: str = "labels"
    lengths: str = "lengths"
    features: str = "features"


@dataclass(frozen=True, eq=False)
class Sequences:
    frames: NDArray[Any]
    """Examples x frames x features. Whatever lies past an example's length is ignored."""
    lengths: NDArray[np.int64]
    labels: NDArray[Any] | None = None
    """One for each example, or examples x frames."""
    names: tuple[str, ...] = ()
    groups: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    sources: Sources = field(default_factory=Sources)
    units: tuple[str, ...] = ()
    is_numeric: bool = False
    """Whether the labels are numbers to predict, and not classes."""
    step: float = 0.0
    """The time between frames, if they were resampled from time stamps."""

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def real(self) -> NDArray[np.bool_]:
        """Which frames are not padding: examples x frames."""
        return np.arange(self.frames.shape[1]) < self.lengths[:, None]

    @property
    def per_frame(self) -> bool:
        return self.labels is not None and self.labels.ndim == 2

    @property
    def real_labels(self) -> NDArray[Any]:
        """The labels in one row, without padding."""
        if self.labels is None:
            raise InputError(f"{self.sources.labels}: not found, and labels are needed here")
        return self.labels[self.real] if self.per_frame else self.labels

    def take(self, rows: NDArray[np.int64] | slice) -> "Sequences":
        parts = {name: getattr(self, name) for name in ("frames", "lengths", "labels")}
        return replace(self, **{name: p[rows] for name, p in parts.items() if p is not None})

    def followed_by(self, other: "Sequences") -> "Sequences":
        longest = max(self.frames.shape[1], other.frames.shape[1])

        def joined(arrays: list[Any], has_frames: bool) -> NDArray[Any]:
            at = np.arange(longest)
            return np.concatenate([a.take(at, 1, mode="clip") if has_frames else a for a in arrays])

        frames = joined([self.frames, other.frames], True)
        labels = joined([self.labels, other.labels], self.per_frame)
        return replace(
            self, frames=frames, lengths=np.r_[self.lengths, other.lengths], labels=labels
        )

    def held_counts(self, share: float) -> dict[Any, int]:
        """Return how many examples of each class to hold out."""
        kinds, sizes = (found.tolist() for found in np.unique(self._kinds, return_counts=True))
        counts = [min(max(round(share * size), 1), size - 1) for size in sizes]
        if not any(counts):
            raise InputError(
                f"{self.sources.data}: {len(self)} sample(s) are too few to hold any out. "
                "Add examples, or give validation data."
            )
        return dict(zip(kinds, counts, strict=True))

    def held_out(self, share: float, rng: np.random.Generator) -> NDArray[np.int64]:
        """Return the rows of a share of the examples, from each class alike."""
        order, counts = rng.permutation(len(self)), self.held_counts(share)
        order = in_time_order(self._overlaps, order) if self._overlaps.size else order
        kinds = self._kinds[order]
        held = np.concatenate([order[kinds == kind][:count] for kind, count in counts.items()])
        return np.sort(held)

    def folds(self, share: float, count: int, rng: np.random.Generator) -> list[NDArray[np.int64]]:
        """Return up to `count` such shares, with no row in two of them."""
        ends = np.round(len(self) * share * np.arange(1, int(1 / share + 1e-9) + 1))
        order = self.interleaved(rng)
        if self._overlaps.size:  # Then a fold is one stretch of each class's time.
            in_time = in_time_order(self._overlaps, order)
            for kind in np.unique(self._kinds):
                order[self._kinds[order] == kind] = in_time[self._kinds[in_time] == kind]
        parts = np.split(order, ends.clip(1, len(self)).astype(int))[:-1]
        return [np.sort(rows) for rows in parts if 0 < len(rows) < len(self)][:count]

    def apart_from(self, held: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the rows to train on: the rest, less those that share frames with these.

        A class that this would leave with none keeps its rows.
        """
        rest, pairs = np.setdiff1d(np.arange(len(self)), held), self._overlaps
        is_apart = ~np.isin(rest, pairs[:, np.isin(pairs, held).any(axis=0)])
        kinds = self._kinds[rest]
        return rest[is_apart | ~np.isin(kinds, kinds[is_apart])]

    def interleaved(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """Return the rows in a random order, in which any stretch has its share of each class."""
        place = np.empty(len(self))
        for kind in np.unique(self._kinds):
            rows = rng.permutation(np.flatnonzero(self._kinds == kind))
            place[rows] = (np.arange(len(rows)) + rng.random()) / len(rows)
        return np.argsort(place)

    @cached_property
    def _overlaps(self) -> NDArray[np.int64]:
        return overlapping_pairs(self.frames, self.lengths)

    @property
    def _kinds(self) -> NDArray[Any]:
        return np.zeros(len(self)) if self.per_frame or self.is_numeric else self.real_labels


def checked(
    data: ArrayLike,
    labels: ArrayLike | None = None,
    lengths: ArrayLike | None = None,
    names: Sequence[str] = (),
    groups: Mapping[str, Any] | None = None,
    sources: Sources | None = None,
    allow_gaps: bool = False,
    units: Sequence[str] = (),
    numeric: bool | None = False,
) -> Sequences:
    """Return the parts as sequences, or say which is at fault and where.

    With `allow_gaps`, values are not checked, and the caller must ask for `unusable_examples`.
    With `numeric` None, the labels are numbers if many different ones have fractions.
    """
    sources = sources or Sources()
    frames = np.asarray(data)
    if frames.ndim != 3 or 0 in frames.shape:
        raise InputError(
            f"{sources.data}: expected examples x frames x features, not shape {frames.shape}"
        )
    if frames.dtype.kind not in "biuf":
        raise InputError(f"{sources.data}: expected real numbers, not {frames.dtype}")
    names = _checked_texts("names", names, frames.shape[2], sources.features)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{sources.features}: two features are named '{repeated[0]}'")
    groups = checked_groups(groups or {}, names, frames.shape[2], sources.features)
    ends = _checked_lengths(lengths, frames, sources)
    units = _checked_texts("units", units, frames.shape[2], sources.features)
    sequences = Sequences(frames, ends, None, names, groups, sources, units)
    if not allow_gaps and (reasons := unusable_examples(sequences)):
        example = min(reasons)
        raise InputError(
            f"{sources.data}, example {example}, {reasons[example]}. Fill in NaN, infinite and "
            f"huge values (in {len(reasons):,} examples), or give lengths if they are padding."
        )
    if labels is None:
        return sequences
    return _labelled(sequences, np.asarray(labels), numeric)


def unusable_examples(sequences: Sequences) -> dict[int, str]:
    """Say where each example has its first value that is NaN, infinite or huge."""
    frames = sequences.frames
    usable = np.abs(frames) < _LARGEST_VALUE if frames.dtype.itemsize > 4 else np.isfinite(frames)
    bad = ~usable & sequences.real[..., None]
    reasons = {}
    for example in np.flatnonzero(bad.any(axis=(1, 2))).tolist():
        frame, column = np.argwhere(bad[example])[0]
        feature = f"'{sequences.names[column]}'" if sequences.names else column
        value = frames[example, frame, column]
        reasons[example] = f"frame {frame}, feature {feature}: the value is {value}"
    return reasons


def checked_groups(
    groups: Any, names: Sequence[str], features: int, source: str
) -> dict[str, tuple[int, ...]]:
    """Return each group's columns, from columns or feature names."""

    def column(group: str, member: Any) -> int:
        if isinstance(member, str):
            if member not in names:
                hint = suggest(member, names) if names else "No feature has a name."
                raise InputError(f"{source}: group '{group}' has no feature '{member}'. {hint}")
            return names.index(member)
        whole = isinstance(member, int | np.integer) and not isinstance(member, bool)
        if not whole or not 0 <= member < features:
            raise InputError(
                f"{source}: group '{group}' has index {member}, but the data's features are "
                f"numbered 0 to {features - 1}"
            )
        return int(member)

    if not isinstance(groups, Mapping):
        raise InputError(f"{source}: 'groups' must be a table of lists, such as speed = [4, 5]")
    result = {}
    for group, members in groups.items():
        if not isinstance(members, list | tuple | range | np.ndarray) or not len(members):
            raise InputError(f"{source}: group '{group}' must be a list of one feature or more")
        result[str(group)] = tuple(dict.fromkeys(column(group, member) for member in members))
    return result


def _checked_texts(key: str, texts: Any, features: int, source: str) -> tuple[str, ...]:
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"{source}: '{key}' must be a list of text")
    if texts and len(texts) != features:
        raise InputError(f"{source}: {len(texts)} {key}, but the data has {features} features")
    return tuple(texts)


def _checked_lengths(
    lengths: ArrayLike | None, frames: NDArray[Any], sources: Sources
) -> NDArray[np.int64]:
    examples, longest, _ = frames.shape
    if lengths is None:
        return np.full(examples, longest, np.int64)
    ends = np.asarray(lengths)
    if ends.shape not in ((examples,), (examples, 1)) or ends.dtype.kind not in "iuf":
        raise InputError(
            f"{sources.lengths}: expected {examples} whole numbers, one for each example, "
            f"not {ends.dtype} of shape {ends.shape}"
        )
    ends = ends.reshape(-1)
    wrong = np.flatnonzero(~((ends >= 1) & (ends <= longest) & (ends == np.round(ends))))
    if len(wrong):
        raise InputError(
            f"{sources.lengths}, example {wrong[0]}: length {ends[wrong[0]]} is not a whole "
            f"number from 1 to {longest}"
        )
    return ends.astype(np.int64)


def _labelled(sequences: Sequences, labels: NDArray[Any], numeric: bool | None) -> Sequences:
    examples, longest, _ = sequences.frames.shape
    source = sequences.sources.labels
    if labels.shape in ((examples,), (examples, 1)):
        labels, real = labels.reshape(examples), np.ones(examples, bool)
    elif labels.shape in ((examples, longest), (examples, longest, 1)):
        labels, real = labels.reshape(examples, longest), sequences.real
    else:
        raise InputError(
            f"{source}: shape {labels.shape} does not match the data. Expected ({examples},) "
            f"for a label on each example, or ({examples}, {longest}) for one on each frame."
        )
    if labels.dtype.kind == "S":
        labels = np.strings.decode(labels, "utf-8", "replace")
    if labels.dtype.kind not in ("biuf" if numeric else "biufU"):
        wanted = "numbers" if numeric else "whole numbers, booleans or text"
        raise InputError(f"{source}: expected {wanted}, not {labels.dtype}")
    if labels.dtype.kind == "f":
        is_whole = labels == labels.round()
        if numeric is None:
            numeric = len(np.unique(labels[real & ~is_whole])) >= _FRACTIONS
        is_sound = np.abs(labels.astype(float)) < _LARGEST_VALUE
        if len(wrong := np.argwhere(real & ~(is_sound & (is_whole | bool(numeric))))):
            place, kind = (
                ", frame ".join(map(str, wrong[0])),
                "number to predict" if numeric else "class",
            )
            raise InputError(f"{source}, example {place}: {labels[*wrong[0]]} is not a {kind}")
    return replace(
        sequences, labels=labels.astype(float) if numeric else labels, is_numeric=bool(numeric)
    )
