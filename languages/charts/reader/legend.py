"""Find the legend: aligned lines of text that each have a swatch on the left."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats
from progsmith.languages.charts.chart import SWATCH, Box, Colour, Element, Unreadable
from progsmith.languages.charts.reader.page import (
    GREY,
    Page,
    apart,
    blobs,
    median_colour,
    morph_open,
    runs,
)
from progsmith.languages.charts.reader.text import Line, blocks, joined, text_mask

_MAX_SWATCH_GAP, _MAX_SWATCH_WIDTH = 26, 40
_DASH_GAP = 8
_MAX_ENTRIES = 40


class Entry(NamedTuple):
    label: Element
    swatch: Element
    line: Line


class _Pair(NamedTuple):
    line: Line
    swatch: Box
    is_whole: bool = True
    """It ends on the left, as the end of a long line or of a bar does not."""


def find_legend(
    page: Page, lines: Sequence[Line], taken: Sequence[Box] = (), pie: Box | None = None
) -> list[Entry]:
    """No swatch is among the marks that are `taken`, or in the `pie`."""
    # A grey line's swatch is straight too, but shorter than any axis or frame.
    straight = page.straight_lines
    short = morph_open(straight, 1, 21) & ~morph_open(straight, 1, _MAX_SWATCH_WIDTH + 4)
    marks = (page.ink > 25) & (~straight | short)
    marks &= ~text_mask(marks.shape, (t for t in lines if t.is_flat or t.box.width < 25))
    lines = [line for line in lines if line.is_flat]
    marks &= (page.ink > 45) | page.solid
    parts, numbers = blobs(~marks, connectivity=4)  # A swatch may be hollow.
    holes = (p for p in parts if 3 < p.box.width < 14 and abs(p.box.width - p.box.height) < 2)
    marks |= np.isin(numbers, [p.number for p in holes if p.area > 0.7 * p.box.width**2])
    if pie:
        rows, columns = np.arange(len(marks))[:, None], np.arange(marks.shape[1])
        marks &= np.hypot((columns - pie.x) / pie.width, (rows - pie.y) / pie.height) > 0.52
    for box in taken:
        marks[box.grown(2).pixels] = False
    pairs = [pair for line in lines if (pair := _swatch_beside(line, marks))]
    groups = [g for g in _aligned_groups(pairs) if np.mean([p.is_whole for p in g]) >= 0.5]
    groups = [_with_uniform_swatches(group, lines) for group in groups]
    scored = [(score, group) for group in groups if (score := _legend_score(page, group)) > 0.5]
    for _, group in sorted(scored, key=lambda pair: -pair[0])[:3]:
        if entries := [*filter(_is_name, _entries(page, group, lines))]:
            if len(group) > _MAX_ENTRIES:  # An answer from a part of it might be wrong.
                raise Unreadable(f"its legend has more than {_MAX_ENTRIES} entries")
            # Only colour ties a mark to its name. Numbers that share one are values by their marks.
            twins = (
                two for two in combinations(entries, 2) if len({e.swatch.colour for e in two}) < 2
            )
            if (same := next(twins, None)) is None:
                return entries
            if all(entry.line.has_letters for entry in same):
                raise Unreadable(
                    f"'{same[0].label.text}' and '{same[1].label.text}' have the same colour"
                )
    return []


def _entries(page: Page, group: Sequence[_Pair], lines: Sequence[Line]) -> Iterator[Entry]:
    """A name may be wrapped."""
    members = {pair.line.text for pair in group}
    free = (t for t in lines if t.text not in members or any(t is pair.line for pair in group))
    below = {b[0].text: b[1:] for b in blocks(free) if not members & {t.text for t in b[1:]}}
    for line, swatch, _ in group:
        if colour := _colour_in(page, swatch):
            more = [t for t in below.get(line.text, ()) if abs(t.box.left - line.box.left) < 4]
            label = replace(joined([line, *more]).as_label(), box=line.box)
            as_read = next(other for other in lines if other.box[1:] == line.box[1:])
            yield Entry(label, Element(SWATCH, swatch, colour), as_read)


def entry_for(line: Line, colour: Colour) -> Entry:
    """A label by a mark gets a made-up swatch, so that programs for legends work there too."""
    swatch = line.box._replace(left=line.box.left - 2, right=line.box.left - 1)
    return Entry(line.as_label(), Element(SWATCH, swatch, colour), line)


def is_patch(swatch: Box) -> bool:
    """Whether a swatch is a dot or a square, and not a piece of line."""
    return swatch.height > 4 and swatch.width < 2 * swatch.height


def _is_name(entry: Entry) -> bool:
    """A number beside something grey is a tick label beside the axis's title."""
    text, is_grey = entry.label.text, np.ptp(entry.swatch.colour) <= GREY
    return not is_grey or sum(map(str.isalpha, text)) > 1 or is_patch(entry.swatch.box)


def _swatch_beside(line: Line, marks: Flags) -> _Pair | None:
    """Return the nearest run of marks to the left, level with the middle of the small letters."""
    middle = round(line.baseline - 0.42 * (line.baseline - line.box.top))
    size, end = max(line.height / 11, 1), max(0, int(line.box.left) - 1)
    gap, widest = _MAX_SWATCH_GAP * size, round(_MAX_SWATCH_WIDTH * size)
    start = max(0, round(end - gap - widest - 2 * _DASH_GAP))
    columns = start + np.flatnonzero(marks[max(0, middle - 2) : middle + 2, start:end].any(0))
    if not len(columns) or end - columns[-1] > gap:
        return None
    for run in runs(columns, 1)[-1], runs(columns, _DASH_GAP)[-1]:
        right, first = int(run[-1]) + 1, max(0, middle - 11)
        left = max(int(run[0]), right - widest)
        filled, level = marks[first : middle + 11, left:right].sum(1), max(0, middle - 2 - first)
        fullest = level + filled[level : level + 4].argmax()
        sparse = np.flatnonzero(filled < 0.4 * filled[fullest])
        top = int(sparse[sparse < fullest].max(initial=-1)) + 1
        bottom = int(sparse[sparse > fullest].min(initial=len(filled)))
        if min((box := Box(left, first + top, right, first + bottom)).width, box.height) > 4:
            break  # It is no dash.
    # A value's label may have a piece of its line on the left.
    is_name = re.search(r"[^\W\d].|^[12]\d{3}|^[A-Z]|\d[-/]\d", line.text) or is_patch(box)
    is_large = box.width > 12 or min(box.width, box.height) > 3
    return _Pair(line, box, bool(right - run[0] <= widest)) if is_name and is_large else None


def _are_aligned(first: Line, second: Line) -> bool:
    one, other = sorted([first.box, second.box])
    gap = abs(first.baseline - second.baseline)
    in_column = other.left - one.left <= 3 and 8 < gap < 60
    return in_column or (gap <= 2 and other.left - one.right < 160)


def _aligned_groups(pairs: list[_Pair]) -> list[list[_Pair]]:
    groups: list[list[_Pair]] = []
    for pair in pairs:
        joined = [g for g in groups if any(_are_aligned(pair.line, other.line) for other in g)]
        groups = [g for g in groups if g not in joined]
        groups.append([*(member for group in joined for member in group), pair])
    return groups


def _with_uniform_swatches(group: list[_Pair], lines: list[Line]) -> list[_Pair]:
    """Give every entry the median swatch box, since a mark behind the legend can distort one.

    A line of text whose start such a mark hides or extends is moved back to the legend's column.
    """
    members = [pair.line for pair in group]
    for line in [*lines, *reversed(lines)]:
        if not (line.text[1:] and group[1:]) or any(line.box.overlaps(t.box) for t in members):
            continue
        if (
            line.box.y < group[0].line.box.top
            and min(line.places, default=0) < group[0].swatch.x + 2
        ):
            continue  # It is the legend's title.
        for member in members:
            left = member.box.left
            reaches = left - 45 < line.box.left < left + 25 and line.box.right > left + 15
            if reaches and 14 < abs(line.baseline - member.baseline) < 28:
                members.append(replace(line, box=line.box._replace(left=left), confidence=0.5))
                break
    starts = [(line.box.left, line.baseline) * 2 for line, *_ in group]
    offsets = np.subtract([pair.swatch for pair in group], starts)
    # In a tie take the smaller, since a mark behind a swatch can only enlarge it.
    deviations = np.abs(offsets - np.median(offsets, axis=0)).sum(1)
    sizes = [pair.swatch.width + pair.swatch.height for pair in group]
    usual = offsets[np.lexsort((sizes, deviations))[0]]
    return [
        _Pair(line, Box(*(usual + (line.box.left, line.baseline) * 2).tolist()))
        for line in sorted(members, key=lambda line: (round(line.baseline / 5), line.box.left))
    ]


def _colour_in(page: Page, box: Box) -> Colour:
    """Return a swatch's colour, or none if there is no ink."""
    if is_patch(box) or box.height > 6:
        inner = box.grown(-min(box.width, box.height) / 3.5).pixels
        if (page.ink[inner] > 22).mean() > 0.6:
            return median_colour(page.pixels[inner])
        inks = _darkest_inks(page, box.grown(1))
        inks = inks[np.ptp(inks, axis=1) > GREY]
        darkest = inks[inks.sum(1) >= np.median(inks.sum(1))] if len(inks) > 3 else None
        return () if darkest is None else median_colour((255 - darkest).astype(np.uint8))
    inks = _darkest_inks(page, Box(box.left, box.y - 2, box.right, box.y + 2))
    if not len(inks):
        return ()
    # A line that passes behind the swatch goes on past its ends.
    beside = [Box(x, box.y - 3, x + 2, box.y + 3) for x in (box.left - 6, box.right + 2)]
    passing = np.concatenate([_darkest_inks(page, side) for side in beside])
    alike = same_hue(inks, inks)
    votes = alike.sum(1) * np.where(same_hue(inks, passing).sum(1) > 1, 0.2, 1)
    found = inks[alike[votes.argmax()]]
    # Only the middle of a dash has the full colour.
    full = found[found.sum(1) >= 0.95 * np.percentile(found.sum(1), 90)]
    return median_colour((255 - full).astype(np.uint8))


def _darkest_inks(page: Page, box: Box) -> Floats:
    """Return the ink of the darkest pixel in each column that has any."""
    inks = 255.0 - page.pixels[box.pixels]
    if not inks.size:
        return np.zeros((0, 3))
    darkest = inks[inks.sum(2).argmax(0), np.arange(inks.shape[1])]
    return np.asarray(darkest[darkest.max(1) >= 40])


def same_hue(first: Floats, second: Floats, cosine: float = 0.998) -> Flags:
    first, second = (inks / np.linalg.norm(inks, axis=1, keepdims=True) for inks in (first, second))
    return np.asarray(first @ second.T > cosine)


def _legend_score(page: Page, group: list[_Pair]) -> float:
    """Score by the number of colours: tick labels beside an axis title align too, but are grey."""
    found = [colour for pair in group if (colour := _colour_in(page, pair.swatch))]
    colours = [c for at, c in enumerate(found) if all(apart(c, other) > 6 for other in found[:at])]
    if len(found) > 2 and len(colours) <= len(found) / 2:
        return 0
    bright = sum(max(colour) - min(colour) > GREY for colour in colours)
    letter_share = sum(min(len(pair.line.text) + 2, 4) for pair in group) / (4 * len(group))
    wide = all(pair.swatch.width > 15 or pair.swatch.height > 5 for pair in group)
    return letter_share * (bright + 0.4 * (len(colours) - bright) * wide)
