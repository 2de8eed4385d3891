"""The data: one CSV or Parquet table of numbers, or a folder that holds one."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.errors import InputError
from progsmith.common.settings import setting
from progsmith.data.tables import cells, names
from progsmith.data.tables.table import Head, read_head

MAX_FEATURES = 100
MIN_ROWS = 10

_SUFFIXES = (".csv", ".tsv", ".parquet")
_INDEX = ("", "__index_level_0__", "Unnamed: 0")
"""What pandas calls its row numbers."""


@dataclass(frozen=True)
class TableSettings:
    target: str = setting("", "The column to predict. By default, the last.")
    features: str = setting("", "The columns to use, between commas. By default, all of numbers.")
    rescale: bool = setting(True, "Bring a very large or small column near 1, by a power of ten.")
    rows: int = setting(2000, "Most rows to train on, and to validate on.", low=MIN_ROWS)
    batch: int = setting(200, "Most rows in a batch.", low=MIN_ROWS)
    holdout: float = setting(0.3, "Share held out when there is no --valid.", low=0.01, high=0.9)


@dataclass(frozen=True)
class Table:
    """Rows in which every value is known."""

    path: Path
    features: dict[str, Floats]
    target: str
    truth: Floats
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Integers) -> "Table":
        features = {name: values[rows] for name, values in self.features.items()}
        return replace(self, features=features, truth=self.truth[rows])

    def fingerprint(self) -> str:
        columns = [*(self.features[name] for name in sorted(self.features)), self.truth]
        return hashlib.sha256(np.array(columns).data).hexdigest()


def read_training(data: Path, settings: TableSettings) -> Table:
    """Choose the target and the features, and read them."""
    head = _head(data)
    named = [name for name in head.names if name not in _INDEX]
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
    table = read_known(head.path, features, target)
    varied = {name: values for name, values in table.features.items() if np.ptp(values)}
    if not varied:
        raise InputError(f"{head.path}: no column of numbers varies, apart from '{target}'")
    left_out = [
        f"{head.path}: column '{name}' {'never varies' if name in features else 'is not numbers'}, "
        "so no formula will use it"
        for name in others
        if name not in varied
    ]
    guess = f"{head.path}: the target is the last column, '{target}', unless data.target names one"
    warnings = [*left_out, *table.warnings, *([] if settings.target else [guess])]
    return replace(table, features=varied, warnings=warnings)


def read_known(data: Path, features: Sequence[str], target: str) -> Table:
    """Read the rows that have all of these columns' values."""
    path = _file(data)
    columns, count = read_columns(path, [*features, target])
    known = np.isfinite(list(columns.values())).all(axis=0)
    kept = int(known.sum())
    gaps = names.quoted(name for name, values in columns.items() if not np.isfinite(values).all())
    if kept < MIN_ROWS:
        cause = f" The others lack a value for {gaps}." if kept < count else ""
        raise InputError(f"{path}: {kept} whole rows, but learning needs {MIN_ROWS}.{cause}")
    truth = columns.pop(target)
    if not np.ptp(truth[known]):
        raise InputError(f"{path}: the target '{target}' never varies. Choose with data.target.")
    warning = f"{path}: left out {count - kept:,} of {count:,} rows, which lack a value for {gaps}"
    table = Table(path, columns, target, truth, [warning] if kept < count else [])
    return table.take(np.flatnonzero(known))


def read_columns(data: Path, wanted: Iterable[str]) -> tuple[dict[str, Floats], int]:
    """Return columns by name, with NaN for a missing value, and the number of rows."""
    head, places = _head(data), {}
    exact = set(wanted := list(wanted)) & set(head.names)
    for name in wanted:
        # A column that has one wanted name cannot also pass for a similar one.
        free = [other for other in head.names if other == name or other not in exact]
        places[name] = head.names.index(names.require(name, free, "column", head.path))
    table = head.read(set(places.values()))
    if not len(table):
        raise InputError(f"{head.path}: no rows below the header")
    return {name: table.numbers(place) for name, place in places.items()}, len(table)


def _holds_numbers(head: Head, name: str) -> bool:
    column = head.names.index(name)
    filled = any(row[column] not in cells.MISSING for row in head.below if column < len(row))
    return filled and head.looks_numeric(column)


def _head(data: Path) -> Head:
    head = read_head(_file(data))
    if twice := [name for name, count in Counter(head.names).items() if name and count > 1]:
        raise head.error(f"two columns are named '{twice[0]}'")
    return head


def _file(data: Path) -> Path:
    if not data.is_dir():
        return data
    files = (path for path in sorted(data.iterdir()) if not path.name.startswith("."))
    tables = [path for path in files if path.suffix.lower() in _SUFFIXES]
    if len(tables) != 1:
        found = names.quoted(path.name for path in tables)
        raise InputError(f"{data}: expected one CSV or Parquet file, and found {found}. Name one.")
    return tables[0]
