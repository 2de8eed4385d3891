"""Find the legend: aligned lines of text that each have a swatch on the left."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats
from progsmith.languages.charts.chart import SWATCH, Box, Colour, Element, Unreadable
from progsmith.languages.charts.reader.page import GREY, Page, median_colour, morph_open, runs
from progsmith.languages.charts.reader.text import Line, find_lines, letter_ink, read_label

_WORD_GAP = 13
_MAX_SWATCH_GAP, _MAX_SWATCH_WIDTH = 30, 34
_DASH_GAP = 8
_MAX_ENTRIES = 40


class Entry(NamedTuple):
    label: Element
    swatch: Element


class _Pair(NamedTuple):
    line: Line
    swatch: Box


def find_legend(page: Page, pie: Box | None = None) -> list[Entry]:
    lines = find_lines(letter_ink(page), _WORD_GAP)
    # A grey line's swatch is straight too, but shorter than any axis or frame.
    straight = page.straight_lines
    short = morph_open(straight, 1, 21) & ~morph_open(straight, 1, _MAX_SWATCH_WIDTH + 4)
    marks = (page.ink > 40) & (~straight | short)
    if pie:
        rows, columns = np.arange(len(marks))[:, None], np.arange(marks.shape[1])
        marks &= np.hypot((columns - pie.x) / pie.width, (rows - pie.y) / pie.height) > 0.52
    for line in lines:
        marks[line.box.grown(1).pixels] &= ~page.grey[line.box.grown(1).pixels]
    pairs = [_Pair(line, box) for line in lines if (box := _swatch_beside(line, marks))]
    groups = [_with_uniform_swatches(g, lines) for g in _aligned_groups(pairs[: 10 * _MAX_ENTRIES])]
    groups = [group for group in groups if _legend_score(page, group) > 0]
    for group in sorted(groups, key=lambda group: -_legend_score(page, group))[:3]:
        entries = [
            Entry(read_label(page, pair.line.box), Element(SWATCH, pair.swatch, colour))
            for pair in group[:_MAX_ENTRIES]
            if (colour := _colour_in(page, pair.swatch))
        ]
        if entries := list(filter(_is_name, entries)):
            if len(group) > _MAX_ENTRIES:  # An answer from a part of it might be wrong.
                raise Unreadable(f"its legend has more than {_MAX_ENTRIES} entries")
            return _require_distinct(entries)
    return []


def is_patch(swatch: Box) -> bool:
    """Whether a swatch is a dot or a square, and not a piece of line."""
    return swatch.height > 4 and swatch.width < 2 * swatch.height


def _require_distinct(legend: list[Entry]) -> list[Entry]:
    """Refuse a legend that uses a colour twice, since only colour ties a mark to its name."""
    for first, second in combinations(legend, 2):
        if first.swatch.colour == second.swatch.colour:
            raise Unreadable(f"'{first.label.text}' and '{second.label.text}' have the same colour")
    return legend


def _is_name(entry: Entry) -> bool:
    """A number beside something grey is a tick label beside the axis's title."""
    text, is_grey = entry.label.text, np.ptp(entry.swatch.colour) <= GREY
    return sum(map(str.isalpha, text)) > 1 if is_grey else any(map(str.isalnum, text))


def _swatch_beside(line: Line, marks: Flags) -> Box | None:
    """Return the nearest run of marks to the left, level with the middle of the small letters."""
    middle = round(line.baseline - 0.42 * (line.baseline - line.box.top))
    end = max(0, int(line.box.left) - 2)
    start = max(0, end - _MAX_SWATCH_GAP - _MAX_SWATCH_WIDTH)
    columns = start + np.flatnonzero(marks[max(0, middle - 2) : middle + 2, start:end].any(0))
    if not len(columns) or end - columns[-1] > _MAX_SWATCH_GAP:
        return None
    run = runs(columns, _DASH_GAP)[-1]
    right = int(run[-1]) + 1
    left, first = max(int(run[0]), right - _MAX_SWATCH_WIDTH), max(0, middle - 11)
    filled, level = marks[first : middle + 11, left:right].sum(1), max(0, middle - 2 - first)
    fullest = level + filled[level : level + 4].argmax()
    sparse = np.flatnonzero(filled < 0.4 * filled[fullest])
    top = int(sparse[sparse < fullest].max(initial=-1)) + 1
    bottom = int(sparse[sparse > fullest].min(initial=len(filled)))
    return Box(left, first + top, right, first + bottom) if right - left > 3 else None


def _are_aligned(first: Line, second: Line) -> bool:
    one, other = sorted([first.box, second.box])
    apart = abs(first.baseline - second.baseline)
    in_column = other.left - one.left <= 3 and 8 < apart < 60
    return in_column or (apart <= 1 and other.left - one.right < 160)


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
        if line.letters < 2 or any(line.box.overlaps(member.box) for member in members):
            continue
        for member in members:
            left = member.box.left
            reaches = left - 45 < line.box.left < left + 25 and line.box.right > left + 15
            if reaches and 14 < abs(line.baseline - member.baseline) < 28:
                members.append(line._replace(box=line.box._replace(left=left)))
                break
    starts = [(line.box.left, line.baseline) * 2 for line, _ in group]
    offsets = np.subtract([swatch for _, swatch in group], starts)
    # In a tie take the smaller, since a mark behind a swatch can only enlarge it.
    deviations = np.abs(offsets - np.median(offsets, axis=0)).sum(1)
    sizes = [pair.swatch.width + pair.swatch.height for pair in group]
    usual = offsets[np.lexsort((sizes, deviations))[0]]
    return [
        _Pair(line, Box(*(usual + (line.box.left, line.baseline) * 2).tolist()))
        for line in sorted(members, key=lambda line: (line.baseline, line.box.left))
    ]


def _colour_in(page: Page, box: Box) -> Colour:
    """Return a swatch's colour, or none if there is no ink."""
    if is_patch(box):
        inner = box.grown(-min(box.width, box.height) / 3.5).pixels
        return median_colour(page.pixels[inner]) if (page.ink[inner] > 40).sum() > 2 else ()
    stroke = Box(box.left, box.y - 2, box.right, box.y + 2)
    inks = _darkest_inks(page, stroke)
    if not len(inks):
        return ()
    # A line that passes behind the swatch goes on past its ends.
    beside = [Box(x, box.y - 3, x + 2, box.y + 3) for x in (box.left - 6, box.right + 2)]
    passing = np.concatenate([_darkest_inks(page, side) for side in beside])
    alike = _same_hue(inks, inks)
    votes = alike.sum(1) * np.where(_same_hue(inks, passing).sum(1) > 1, 0.2, 1)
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


def _same_hue(first: Floats, second: Floats) -> Flags:
    first, second = (inks / np.linalg.norm(inks, axis=1, keepdims=True) for inks in (first, second))
    return np.asarray(first @ second.T > 0.998)


def _legend_score(page: Page, group: list[_Pair]) -> float:
    """Score by the number of colours: tick labels beside an axis title align too, but are grey."""
    colours = {colour for pair in group if (colour := _colour_in(page, pair.swatch))}
    bright = sum(max(colour) - min(colour) > GREY for colour in colours)
    letter_share = sum(min(pair.line.letters, 4) for pair in group) / (4 * len(group))
    wide = all(pair.swatch.width > 15 or pair.swatch.height > 5 for pair in group)
    return letter_share * (bright + 0.2 * (len(colours) - bright) * wide)
