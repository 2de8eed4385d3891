"""The tables that a store holds, and the views that derive from them. The jobs declare both."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Catalog:
    tables: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The SQL type of each column of each table."""
    views: Mapping[str, str] = field(default_factory=dict)
    """The query of each view. It may read the tables, and the views before it."""

    @property
    def names(self) -> list[str]:
        return [*self.tables, *self.views]

    def __or__(self, other: "Catalog") -> "Catalog":
        return Catalog({**self.tables, **other.tables}, {**self.views, **other.views})


def columns(declaration: str) -> dict[str, str]:
    """Turn "name TYPE, ..." into each column's type."""
    return dict(column.split() for column in declaration.split(","))


ROUNDS = Catalog(
    {
        "rounds": columns(
            "round BIGINT, unmet BIGINT, unsolved BIGINT, solved BIGINT, seconds DOUBLE,"
            "searched BIGINT, validation DOUBLE, phase VARCHAR, evaluations BIGINT,"
            "training DOUBLE, validated BIGINT, best_round BIGINT"
        )
    }
)
"""The one table that every run has."""
