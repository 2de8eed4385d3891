"""Which of a program's features are chosen again when other recordings are learned from."""

from collections.abc import Sequence
from typing import Any

from progsmith.languages.sequences.expression import Expression, leaves
from progsmith.languages.sequences.windows import WindowTerm


def stable_features(
    program: Expression, folds: Sequence[Expression], names: Sequence[str]
) -> list[dict[str, Any]]:
    """Count the folds whose own program reads each feature the same way. Steadiest first."""
    chosen = [_signs(fold) for fold in folds]
    rows: list[dict[str, Any]] = [
        {
            "feature": names[column],
            "when": when,
            "folds": sum((column, when) in own for own in chosen),
        }
        for column, when in _signs(program)
    ]
    return [row | {"of": len(folds)} for row in sorted(rows, key=lambda row: -row["folds"])]


def _signs(program: Expression) -> list[tuple[int, str]]:
    """Return each feature that is read, with what counts for the behaviour."""
    signs = []
    for leaf, _ in leaves(program):
        for at, weight in zip(leaf["columns"], leaf["weights"][0], strict=True):
            term = WindowTerm(*program["terms"][at])
            ways = ("steady", "varying") if term.statistic == "deviation" else ("low", "high")
            signs.append((term.column, ways[(weight > 0) != (term.statistic == "share")]))
    return list(dict.fromkeys(signs))
