"""Read the labels along the axis of categories. They may lie flat, be wrapped, slant or stand."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.charts.reader.page import runs
from progsmith.languages.charts.reader.text import Line, joined

_DEEPEST = 70  # In pixels: how far below the marks their labels may begin.
_DIGITS = re.compile(r"'?[\d./:%*-]+")


class Label(NamedTuple):
    place: float
    line: Line
    lines: Sequence[Line]
    """Those that it was made of."""


def labels_below(
    lines: Sequence[Line], edge: float, span: tuple[float, float], slots: Sequence[float] = ()
) -> list[Label]:
    """`slots` are the middles of the marks, where those are known."""
    reach = 0.05 * (span[1] - span[0]) + 15
    below = [t for t in lines if t.box.top > edge - 3 and t.box.right > span[0] - reach]
    below = [line for line in below if _anchors(line)[0] < span[1] + 2 * reach]
    rows = [row for row in _rows(below) if row[0].box.top < edge + _DEEPEST]
    rows = [[part for line in row for part in _split(line, slots)] for row in rows]
    if not rows:
        return []
    first = next(row for row in rows if 2 * len(row) >= max(map(len, rows[:3])))
    if sum(not line.is_flat for line in first) > len(first) / 2:
        return _slanted(below, first[0].box.top, slots)
    columns = [[line] for line in first]
    for row in _rows([t for t in below if t.is_flat and t.box.top > first[0].baseline - 1]):
        parts = [part for line in row for part in _split(line, slots)]
        # One line alone may be the axis's title, which stands a little further off.
        if not [_wrapped(columns, part, 1.95 if parts[1:] else 1.5) for part in parts].count(True):
            break
    labels = (Label(joined(column).box.x, joined(column), column) for column in columns)
    return sorted(labels, key=lambda label: label.place)


def labels_beside(
    lines: Sequence[Line], edge: float, slots: Sequence[float], pitch: float
) -> list[Label]:
    """Each line joins the slot that it is level with. A bar of no length has none, so is added."""
    left = [line for line in lines if line.is_flat and line.box.right < edge + 4]
    level = [line for line in left if min(abs(line.box.y - slot) for slot in slots) < pitch / 2]
    if not level:
        return []
    words = [line for line in level if line.has_letters]
    names = words if len(words) >= len(slots) / 2 else level
    reach = min(line.box.left for line in names) - 3, max(line.box.right for line in names) + 3
    left = [line for line in left if reach[0] - 80 < line.box.x and line.box.left < reach[1]]
    rights = np.median([line.box.right for line in names])
    labels, aligned = [], [line.box.y for line in left if abs(line.box.right - rights) < 4]
    if not slots[1:]:
        gaps = (abs(y - slots[0]) for y in aligned)
        pitch = min((gap for gap in gaps if gap > 0.7 * pitch), default=pitch)
    for step in pitch, -pitch:
        beyond = (slots[-1] if step > 0 else slots[0]) + step
        while any(abs(y - beyond) < pitch / 4 + 1 for y in aligned):
            slots, beyond = sorted([*slots, beyond]), beyond + step
    for slot in slots:
        near = [line for line in left if abs(line.box.y - slot) < 0.55 * pitch]
        near = [t for t in near if slot == min(slots, key=lambda other: abs(t.box.y - other))]
        own = [line for line in near if names is words and line in words] or near
        # A wrapped label is centred on its bar, and a heading above it is not.
        while own[1:] and abs(joined(own).box.y - slot) > 0.45 * own[0].height + 1:
            own.remove(max(own, key=lambda line: abs(line.box.y - slot)))
        labels += [Label(slot, joined(own), own)] if own else []
    return labels


def names_at(places: Sequence[float], labels: Sequence[Label], reach: float) -> list[str | None]:
    """A place with no label of its own is named only if the labels are numbers in step.

    That also mends a year that has lost a digit.
    """
    names: list[str | None] = []
    line = in_step(labels)
    if are_years := line is not None and 1000 < line[0] * labels[0].place + line[1] < 2200:
        labels = [label for label in labels if re.match(r"\d{4}", label.line.text)] or labels
    for place in places:
        label = min(labels, key=lambda label: abs(label.place - place), default=None)
        names.append(label.line.text if label and abs(label.place - place) < reach else None)
    if None not in names or line is None:
        return names
    values = np.polyval(line, places)
    for rounded in map(values.round, range(4)):
        if np.abs(values - rounded).max() < 2.5 * abs(line[0]) and len({*rounded}) == len(values):
            break
    implied = [None if are_years and value % 1 else f"{value:.10g}" for value in rounded + 0]
    return [name or other for name, other in zip(names, implied, strict=True)]


def in_step(labels: Sequence[Label]) -> Floats | None:
    """Return the slope and offset of the labels' numbers, if they lie on a line."""
    texts = ((place, line.text.replace("\N{MINUS SIGN}", "-")) for place, line, _ in labels)
    found = [(place, re.fullmatch(r"(-?\d+(?:\.\d+)?)\**", text)) for place, text in texts]
    points = np.array([(place, float(number[1])) for place, number in found if number])
    if len(points) < max(2, 0.7 * len(labels)):
        return None
    slope = np.median(np.diff(points[:, 1]) / np.diff(points[:, 0]).clip(1))
    rests = points[:, 1] - slope * points[:, 0]
    agree = np.abs(rests - np.median(rests)) < 6 * abs(slope)
    is_straight = agree.sum() >= max(2, 0.7 * len(points))
    return np.polyfit(points[agree, 0], points[agree, 1], 1) if is_straight else None


def _anchors(line: Line) -> tuple[float, float]:
    return (line.upper_end or (line.box.x,))[0], line.box.x


def _rows(lines: Sequence[Line]) -> list[list[Line]]:
    ordered = sorted(lines, key=lambda line: line.baseline - 8 if line.is_flat else line.box.top)
    levels = np.array([line.baseline - 8 if line.is_flat else line.box.top for line in ordered])
    lengths = np.cumsum([0, *map(len, runs(levels, 4))])
    return [ordered[start:end] for start, end in pairwise(lengths) if end]


def _split(line: Line, slots: Sequence[float]) -> Iterator[Line]:
    """Part labels that run together: between the slots that they span, or between numbers."""
    words, xs = [*re.finditer(r"\S+", line.text)], line.places
    spanned = [slot for slot in slots if line.box.left < slot < line.box.right]
    cuts, are_numbers = [], all(_DIGITS.fullmatch(w[0]) and len(w[0]) != 3 for w in words)
    if xs and spanned[1:] and line.box.left > spanned[0] - 0.7 * (spanned[1] - spanned[0]):
        seams = {seam.start() for seam in re.finditer(r" |(?<=[a-z])[A-Z]", line.text)}
        for one, other in pairwise(spanned):
            costs = [
                abs(x - (one + other) / 2) - (other - one) / 4 * (at in seams)
                for at, x in enumerate(np.convolve(xs, [0.5, 0.5])[: len(xs)])
            ]
            cuts.append(1 + int(np.argmin(costs[1:])))
    elif xs and not slots and are_numbers:
        cuts = [word.start() for word in words[1:]]
    for start, end in pairwise([0, *sorted({*cuts}), len(line.text)]):
        if found := re.search(r"\S(.*\S)?", line.text[start:end]):
            yield line.part(start + found.start(), start + found.end()) if cuts else line


def _wrapped(columns: list[list[Line]], line: Line, spacing: float) -> bool:
    column = min(columns, key=lambda column: abs(column[0].box.x - line.box.x))
    above, height = column[-1], max(line.height, *(other.height for other in column))
    is_centred = abs(column[0].box.x - line.box.x) < 5 + 0.1 * line.box.width
    is_centred &= sum(line.box.left < other[0].box.x < line.box.right for other in columns) < 2
    if is_wrapped := is_centred and line.baseline - above.baseline < spacing * height:
        column.append(line)
    return is_wrapped


def _slanted(lines: Sequence[Line], top: float, slots: Sequence[float]) -> list[Label]:
    """A slanted label meets its tick with its upper end, or else is centred on it."""
    hanging = [line for line in lines if line.box.top < top + 12]
    anchors = np.array([*map(_anchors, hanging)])
    if slots:
        offsets = np.subtract.outer(anchors, slots)
        side = 0 if len(slots) < len(anchors) else 2  # Some bars, or some labels, may be missing.
        nearest = np.take_along_axis(offsets, np.abs(offsets).argmin(side, keepdims=True), side)
        end = (np.abs(nearest).mean((0, 2)) + np.array([0, 2])).argmin()
        places = anchors[:, end] - np.median(nearest[:, end])
    else:
        gaps = np.diff(np.sort(anchors, axis=0), axis=0)
        places = anchors[:, (gaps.std(0) + np.array([0, 0.5])).argmin() if len(gaps) else 0]
    labels = (Label(x, line, [line]) for x, line in zip(places.tolist(), hanging, strict=True))
    return sorted(labels, key=lambda label: label.place)
