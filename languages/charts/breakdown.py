"""Accuracy by template and by kind of chart, and the figures published for FigureQA's Test 2.

Those are from Wu and Nakayama's appendix. Nothing that learns or answers reads this file.
"""

from collections.abc import Sequence
from typing import Any

from progsmith.languages.charts.chart import DOT_LINE, HORIZONTAL, KINDS, LINE, PIE, VERTICAL

_WHO = ("people", "PReFIL", "paper")
_KINDS = {
    VERTICAL: (95.90, 98.25, 98.55),
    HORIZONTAL: (96.03, 97.98, 99.32),
    PIE: (88.26, 92.84, 94.31),
    LINE: (90.55, 87.79, 92.66),
    DOT_LINE: (87.20, 89.57, 93.11),
    "all": (91.21, 92.79, 95.28),
}
_SIZES, _CURVES = "bars, pies", "lines, dots"
_TEMPLATES = {
    ("Is X the minimum?", _SIZES): (97.06, 97.20, 98.44),
    ("Is X the maximum?", _SIZES): (97.18, 98.07, 98.79),
    ("Is X the low median?", _SIZES): (86.39, 93.07, 94.07),
    ("Is X the high median?", _SIZES): (86.91, 93.00, 94.29),
    ("Is X less than Y?", _SIZES): (96.15, 98.20, 99.43),
    ("Is X greater than Y?", _SIZES): (96.15, 98.07, 99.45),
    ("Does X have the minimum area under the curve?", _CURVES): (94.22, 94.00, 95.77),
    ("Does X have the maximum area under the curve?", _CURVES): (95.36, 96.91, 97.65),
    ("Is X the smoothest?", _CURVES): (78.02, 71.87, 80.90),
    ("Is X the roughest?", _CURVES): (79.52, 74.67, 85.19),
    ("Does X have the lowest value?", _CURVES): (90.33, 92.17, 95.42),
    ("Does X have the highest value?", _CURVES): (93.11, 94.83, 96.68),
    ("Is X less than Y?", _CURVES): (90.12, 92.38, 95.19),
    ("Is X greater than Y?", _CURVES): (89.88, 92.00, 95.29),
    ("Does X intersect Y?", _CURVES): (89.62, 91.25, 95.22),
}
_UNREAD = "not read"


def tables(
    scored: Sequence[tuple[str, str, bool]], published: bool
) -> dict[str, list[dict[str, Any]]]:
    templates: dict[tuple[str, str], list[bool]] = {key: [] for key in _TEMPLATES}
    kinds: dict[str, list[bool]] = {kind: [] for kind in KINDS}
    for template, kind, right in scored:
        family = _CURVES if kind in (LINE, DOT_LINE) else _SIZES if kind else _UNREAD
        templates.setdefault((template or "(none)", family), []).append(right)
        kinds.setdefault(kind or _UNREAD, []).append(right)
    kinds["all"] = [right for *_, right in scored]

    def row(rights: list[bool], figures: Sequence[float] | None) -> dict[str, Any]:
        shares = [round(figure / 100, 4) for figure in figures] if figures else [None] * len(_WHO)
        ours = {"examples": len(rights), "accuracy": sum(rights) / len(rights)}
        return ours | dict(zip(_WHO, shares, strict=True)) if published else ours

    by_template = [
        {"template": key[0], "charts": key[1], **row(rights, _TEMPLATES.get(key))}
        for key, rights in templates.items()
        if rights
    ]
    by_kind = [{"kind": k, **row(rights, _KINDS.get(k))} for k, rights in kinds.items() if rights]
    return {"templates": by_template, "kinds": by_kind}
