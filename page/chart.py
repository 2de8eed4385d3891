"""A small chart of an answer that is a series. It is laid out in percent, so it fits any width."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from progsmith._page.values import formats_of, has_decimals, is_number, shown
from progsmith._report.drawing import shortened
from progsmith._report.markup import tag
from progsmith.jobs.reply import Reply

_MOST_BARS, _MOST_PERIODS = 25, 400
_ROW, _HEIGHT, _MARGIN, _LONGEST_LABEL = 24, 150, 20, 16
_LABELS_END, _BARS_START, _BARS_END = 35, 37, 99  # In percent.


class Series(NamedTuple):
    column: int
    """That of the answer's numbers."""
    is_in_time: bool


class _Mark(NamedTuple):
    label: str
    text: str
    low: float
    high: float
    """From 0 to 1, along an axis that holds 0."""


def series_of(reply: Reply) -> Series | None:
    """It has different labels in one column, and numbers in the others."""
    rows, forms = reply.rows, formats_of(reply)
    columns = [*zip(*rows[: _MOST_PERIODS + 1], strict=True)]
    numeric = [
        at
        for at, cells in enumerate(columns)
        if at and any(map(is_number, cells)) and all(is_number(c) or c is None for c in cells)
    ]
    if not rows[1:] or not numeric or len(numeric) < len(columns) - 1:
        return None
    labels, is_in_time = columns[0], forms[0] == "period"
    if len({*labels}) < len(labels) or len(rows) > (_MOST_PERIODS if is_in_time else _MOST_BARS):
        return None
    is_of_groups = forms[0] in ("cell", "period") and forms[1] != "cell"
    is_named = not any(map(is_number, labels))
    return Series(numeric[0], is_in_time) if is_of_groups or is_named else None


def chart(reply: Reply) -> Element | None:
    if (series := series_of(reply)) is None:
        return None
    at, rows = series.column, reply.rows
    values, style = [row[at] or 0 for row in rows], (formats_of(reply)[at], has_decimals(reply)[at])
    least, most = min(0, *values), max(0, *values)
    marks = [
        _Mark(
            shown(row[0], "cell"),
            shown(row[at], *style),
            *((end - least) / (most - least or 1) for end in sorted([0, value])),
        )
        for row, value in zip(rows, values, strict=True)
    ]
    shapes, height = (_columns if series.is_in_time else _bars)(marks)
    title = f"{reply.columns[at]} by {reply.columns[0]}"
    return tag("svg", shapes, width="100%", height=height, role="img", aria_label=title)


def _bars(marks: Sequence[_Mark]) -> tuple[list[Element], int]:
    shapes, room = [], _BARS_END - _BARS_START
    for at, mark in enumerate(marks):
        label, top = shortened(mark.label, _LONGEST_LABEL), at * _ROW
        left, width = _BARS_START + room * mark.low, room * (mark.high - mark.low)
        shapes += [
            tag("text", label, x=f"{_LABELS_END}%", y=top + 16, text_anchor="end"),
            _bar(mark, x=f"{left:.2f}%", width=f"{width:.2f}%", y=top + 3, height=_ROW - 6),
        ]
    return shapes, len(marks) * _ROW


def _columns(marks: Sequence[_Mark]) -> tuple[list[Element], int]:
    """Only the ends of the axis are named, and the highest value, so that no labels collide."""
    shapes, step, base = [], 100 / len(marks), _MARGIN + _HEIGHT
    for at, mark in enumerate(marks):
        across = {"x": f"{(at + 0.1) * step:.2f}%", "width": f"{0.8 * step:.2f}%"}
        height = _HEIGHT * (mark.high - mark.low)
        shapes.append(_bar(mark, y=base - _HEIGHT * mark.high, height=height, **across))
    at, peak = max(enumerate(marks), key=lambda pair: (pair[1].high, pair[1].low))
    middle = (at + 0.5) * step
    anchor = "start" if middle < 10 else "end" if middle > 90 else "middle"
    return [
        *shapes,
        tag("text", peak.text, x=f"{middle:.2f}%", y=_MARGIN - 6, text_anchor=anchor),
        tag("text", marks[0].label, x=f"{0.1 * step:.2f}%", y=base + 16),
        tag("text", marks[-1].label, x=f"{100 - 0.1 * step:.2f}%", y=base + 16, text_anchor="end"),
    ], base + _MARGIN


def _bar(mark: _Mark, **box: str | float) -> Element:
    return tag("rect", tag("title", f"{mark.label}: {mark.text}"), **box)
