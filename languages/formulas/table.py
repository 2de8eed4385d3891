"""The data: one table of numbers, or a folder that holds one."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.common.files import suffix_of, visible_files
from progsmith.common.settings import setting
from progsmith.data.tables import formats, names
from progsmith.data.tables.head import Head, read_head
from progsmith.data.tables.table import Table

MAX_FEATURES = 100
MIN_ROWS = 10

_INDEX = ("__index_level_0__", "Unnamed: 0")
"""What pandas calls its row numbers."""


@dataclass(frozen=True)
class TableSettings:
    target: str = setting("", "The column to predict. By default, the last.")
    features: str = setting("", "The columns to use, between commas. By default, all of numbers.")
    rescale: bool = setting(True, "Bring a very large or small column near 1, by a power of ten.")
    holdout: float = setting(0.3, "Share held out when there is no --valid.", low=0.01, high=0.9)


@dataclass(frozen=True)
class FormulaTable:
    """Rows in which every value is known."""

    path: Path
    features: dict[str, Floats]
    target: str
    truth: Floats
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Integers) -> "FormulaTable":
        features = {name: values[rows] for name, values in self.features.items()}
        return replace(self, features=features, truth=self.truth[rows])

    def fingerprint(self) -> str:
        columns = [*(self.features[name] for name in sorted(self.features)), self.truth]
        return hashlib.sha256(np.array(columns).data).hexdigest()


def read_training(data: Path, settings: TableSettings) -> FormulaTable:
    """Choose the target and the features, and read them."""
    head = read_head(_file(data))
    used = [at for at in head.measured_columns() if head.names[at] not in _INDEX]
    named = [head.names[at] for at in used]
    if len(named) < 2:
        raise head.error("a formula needs two named columns or more: features, and a target")
    target = names.require(settings.target or named[-1], named, "column", head.path)
    if not head.looks_numeric(head.names.index(target)):
        raise head.error(f"the target '{target}' is not numbers. Choose with data.target.")
    asked = [names.require(n, named, "column", head.path) for n in names.listed(settings.features)]
    others = [name for name in asked or named if name != target]
    features = [name for name in others if asked or _holds_numbers(head, name)]
    if len(features) > MAX_FEATURES:
        raise head.error(
            f"{len(features)} features; the limit is {MAX_FEATURES}. Choose with data.features."
        )
    table = _known(head, features, target)
    varied = {name: values for name, values in table.features.items() if np.ptp(values)}
    if not varied:
        raise InputError(f"{head.path}: no column of numbers varies, apart from '{target}'")
    left_out = [
        f"{head.path}: column '{name}' {_why_unused(head, name)}, so no formula will use it"
        for name in others
        if name not in varied
    ]
    beside = visible_files(data) if data.is_dir() else []
    unread = [file.name for file in beside if file != head.path]
    notes = [f"{data}: not read: {names.quoted(unread)}"] if unread else []
    guess = f"{head.path}: the target is the last column, '{target}', unless data.target names one"
    notes += [*head.notes(used), *left_out, *table.warnings, *([] if settings.target else [guess])]
    return replace(table, features=varied, warnings=notes)


def read_known(data: Path, features: Sequence[str], target: str) -> FormulaTable:
    """Read the rows that have all of these columns' values."""
    head = read_head(_file(data))
    table = _known(head, features, target)
    return replace(table, warnings=[*head.notes(), *table.warnings])


def read_columns(data: Path, wanted: Iterable[str]) -> tuple[dict[str, Floats], int]:
    """Return columns by name, with NaN for a missing value, and the number of rows."""
    columns, read = _columns(read_head(_file(data)), wanted)
    return columns, len(read)


def _known(head: Head, features: Sequence[str], target: str) -> FormulaTable:
    path = head.path
    columns, read = _columns(head, [*features, target])
    known = np.isfinite(list(columns.values())).all(axis=0)
    kept, count = int(known.sum()), len(read)
    gaps = names.quoted(name for name, values in columns.items() if not np.isfinite(values).all())
    if kept < MIN_ROWS:
        cause = f" The others lack a value for {gaps}." if kept < count else ""
        raise InputError(f"{path}: {kept} whole rows, but learning needs {MIN_ROWS}.{cause}")
    truth = columns.pop(target)
    if not np.ptp(truth[known]):
        raise InputError(f"{path}: the target '{target}' never varies. Choose with data.target.")
    warning = f"{path}: left out {count - kept:,} of {count:,} rows, which lack a value for {gaps}"
    notes = [warning] * (kept < count) + read.totals_notes
    return FormulaTable(path, columns, target, truth, notes).take(np.flatnonzero(known))


def _columns(head: Head, wanted: Iterable[str]) -> tuple[dict[str, Floats], Table]:
    places = {}
    exact = set(wanted := list(wanted)) & set(head.names)
    for name in wanted:
        # A column that has one wanted name cannot also pass for a similar one.
        free = [other for other in head.names if other == name or other not in exact]
        places[name] = head.names.index(names.require(name, free, "column", head.path))
    table = Table(head, numeric=places.values())
    if not len(table):
        raise InputError(f"{head.path}: no rows below the header")
    return {name: table.numbers(place) for name, place in places.items()}, table


def _holds_numbers(head: Head, name: str) -> bool:
    column = head.names.index(name)
    return bool(head.sample(column)) and head.looks_numeric(column)


def _why_unused(head: Head, name: str) -> str:
    if _holds_numbers(head, name):
        return "never varies"
    return "is not numbers" if head.sample(head.names.index(name)) else "is blank in the first rows"


def _file(data: Path) -> Path:
    """A folder's one table. Beside a plain one, workbooks and `.gz` files do not count."""
    if not data.is_dir():
        return data
    found = [path for path in visible_files(data) if suffix_of(path) in formats.SUFFIXES]
    found = [path for path in found if not formats.is_packed(path)] or found
    if len(found) != 1:
        listed = names.quoted(path.name for path in found)
        raise InputError(f"{data}: expected one table, and found {listed}. Name one.")
    return found[0]
