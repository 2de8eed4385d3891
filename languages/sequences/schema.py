"""What was found in the training data: the features, their groups and ranges, and the classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.errors import InputError
from progsmith.data.sequences.arrays import Sequences

MAX_CLASSES = 100
_RARE = 0.25
_BALANCE = 0.25
"""Unless the user gives weights, a class weighs its rarity to this power."""


@dataclass(frozen=True)
class SeriesSchema:
    """Plain lists throughout, so that `vars(schema)` is its JSON form."""

    names: list[str]
    named: bool
    """Whether the names are the user's own, and so can match the columns of other data."""
    groups: dict[str, list[int]]
    classes: list[Any]
    """Sorted. Of two, the second is the positive one."""
    per_frame: bool
    low: list[float]
    high: list[float]
    mean: list[float]
    spread: list[float]
    units: Sequence[str] = ()
    scores_first: bool = False
    """Whether F1 is that of the first of two classes, since it is rare."""
    target: Sequence[float] = ()
    """The mean and the spread of a number to predict. There are then no classes."""
    step: float = 0.0
    """The time between frames, where a file had time stamps."""

    @classmethod
    def of(cls, train: Sequences) -> "SeriesSchema":
        found, counts = np.unique(train.real_labels, return_counts=True)
        classes, numbers = found.tolist(), train.real_labels if train.is_numeric else None
        if len(classes) == 1:
            raise InputError(
                f"{train.sources.labels}: every label is {classes[0]!r}, which is only one class. "
                "Learning needs two or more."
            )
        if numbers is not None:
            classes = []
        elif len(classes) > MAX_CLASSES:
            raise InputError(
                f"{train.sources.labels}: {len(classes):,} different labels, and the limit is "
                f"{MAX_CLASSES}. If they are measurements, put numeric = true in features.toml."
            )
        features, real = train.frames.shape[2], train.real
        names = list(train.names) or _default_names(train.groups, features)
        groups = train.groups or {name: (column,) for column, name in enumerate(names)}
        columns = (train.frames[..., column][real].astype(float) for column in range(features))
        low, high, mean, spread = np.array(
            [(c.min(), c.max(), c.mean(), c.std()) for c in columns]
        ).T
        return cls(
            names,
            bool(train.names),
            {group: list(members) for group, members in groups.items()},
            classes,
            train.per_frame,
            low.tolist(),
            high.tolist(),
            mean.tolist(),
            np.where((low < high) & (spread > 0), spread, 1.0).tolist(),
            list(train.units),
            len(classes) == 2 and bool(counts[0] < _RARE * counts.sum()),
            () if numbers is None else [float(numbers.mean()), float(numbers.std())],
            train.step,
        )

    @property
    def width(self) -> int:
        """How many numbers a program gives: one for each of three classes or more, or else one."""
        return 1 if len(self.classes) <= 2 else len(self.classes)

    def for_scoring(self, confusion: NDArray[np.int64]) -> NDArray[np.int64]:
        """Put last the class that F1 is of."""
        return confusion[::-1, ::-1] if self.scores_first else confusion

    def unit(self, column: int, changes: int = 0) -> str:
        """Return a feature's unit, or that of its change in a frame. It may have none."""
        unit = self.units[column] if self.units else ""
        return unit and unit + "/frame" * changes

    def aligned(self, data: Sequences) -> Sequences:
        """Return other data with its columns in training order, by name where both have them."""
        if self.named and data.names:
            absent = ", ".join(f"'{name}'" for name in self.names if name not in data.names)
            if absent:
                raise InputError(f"{data.sources.features}: the run needs the feature {absent}")
            columns = [data.names.index(name) for name in self.names]
            self._check_units(data, columns)
            if columns != list(range(len(data.names))):
                data = replace(
                    data, frames=data.frames[..., columns], names=tuple(self.names), units=()
                )
        elif data.frames.shape[2] != len(self.names):
            raise InputError(
                f"{data.sources.data}: {data.frames.shape[2]} features, but the training data "
                f"has {len(self.names)}"
            )
        else:
            self._check_units(data, range(len(self.names)))
        return data

    def _check_units(self, data: Sequences, columns: Sequence[int]) -> None:
        given = [data.units[column] for column in columns] if data.units else []
        for name, learned, unit in zip(self.names, self.units, given, strict=False):
            if learned and unit and learned != unit:
                raise InputError(
                    f"{data.sources.features}: '{name}' is in {unit}, but was learned in {learned}"
                )

    def clipped(self, data: Sequences) -> NDArray[np.float64]:
        """Return the frames within the training range, padding and all."""
        return np.asarray(np.fmin(np.fmax(data.frames.astype(float), self.low), self.high))

    def standardised(self, data: Sequences) -> NDArray[np.float64]:
        """Return the clipped frames in deviations from the mean, with zeros for padding."""
        return np.where(data.real[..., None], (self.clipped(data) - self.mean) / self.spread, 0.0)

    def truths(self, data: Sequences) -> NDArray[np.float64]:
        """Return examples x labelled frames, with NaN for padding.

        Each is the label's position in `classes`, or else its number in deviations from the mean.
        """
        found, inverse = np.unique(data.real_labels, return_inverse=True)
        if data.per_frame != self.per_frame:
            kind = "frame" if self.per_frame else "example"
            raise InputError(
                f"{data.sources.labels}: expected a label on each {kind}, as in training"
            )
        truths = np.full((labelled := self.labelled(data)).shape, np.nan)
        if self.target:
            truths[labelled] = (data.real_labels - self.target[0]) / self.target[1]
            return truths
        for label in found.tolist():
            if label not in self.classes:
                raise InputError(
                    f"{data.sources.labels}: the label {label!r} is not among the training "
                    f"classes, {self.classes}"
                )
        truths[labelled] = np.array([self.classes.index(c) for c in found.tolist()])[inverse]
        return truths

    def class_weights(self, given: str, train: Sequences) -> NDArray[np.float64]:
        """`given` is the setting `data.class_weights`. A number counts as one class."""
        if self.target and given:
            raise InputError(
                "Setting 'data.class_weights' is for classes, and the labels are numbers."
            )
        if not given:
            counts = (
                np.unique(train.real_labels, return_counts=True)[1] if self.classes else np.ones(1)
            )
            return np.asarray((counts.max() / counts) ** _BALANCE)
        try:
            weights = np.array(given.strip("[]()").replace(",", " ").split(), float)
        except ValueError:
            weights = np.zeros(0)
        if len(weights) != len(self.classes) or not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError(
                f"Setting 'data.class_weights' must be {len(self.classes)} positive numbers, for "
                f"the classes {self.classes}, not '{given}'."
            )
        return weights

    def labelled(self, data: Sequences) -> NDArray[np.bool_]:
        """Return which of a program's outputs stand for a label: examples x positions."""
        return data.real if self.per_frame else np.ones((len(data), 1), bool)


def _default_names(groups: Mapping[str, tuple[int, ...]], features: int) -> list[str]:
    """Name each feature after its first group, or by its column if that would repeat a name."""
    by_column = [f"x{column}" for column in range(features)]
    names = by_column.copy()
    for group, members in reversed(list(groups.items())):
        for position, column in enumerate(members):
            names[column] = f"{group}_{position}" if len(members) > 1 else group
    return names if len(set(names)) == features else by_column
