"""Tell which rectangles are bars, how they are stacked, and how the stacks are grouped."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from progsmith.languages.charts.chart import Box, Colour
from progsmith.languages.charts.reader.page import apart, runs
from progsmith.languages.charts.reader.rectangles import Rectangle

TOUCHING, _LARGEST_DOT, _SHORTEST_LONGEST = 3.5, 14, 30  # In pixels.


class Segment(NamedTuple):
    """A rectangle, by its middle across the bars and its ends along the scale."""

    middle: float
    thickness: float
    low: float
    high: float
    box: Box
    colour: Colour

    @classmethod
    def of(cls, box: Box, colour: Colour, is_upright: bool) -> "Segment":
        if is_upright:
            return cls(box.x, box.width, -box.bottom, -box.top, box, colour)
        return cls(box.y, box.height, box.left, box.right, box, colour)


Stack = list[Segment]


def box_of(middle: float, thickness: float, low: float, high: float, is_upright: bool) -> Box:
    one, other = middle - thickness / 2, middle + thickness / 2
    return Box(one, -high, other, -low) if is_upright else Box(low, one, high, other)


def area_of(segments: Sequence[Segment]) -> float:
    return sum(segment.box.width * segment.box.height for segment in segments)


def find_stacks(rectangles: Sequence[Rectangle], is_upright: bool) -> list[Stack]:
    """Keep the rectangles of the thickness that has most area, where they reach a common line."""
    segments = [Segment.of(*rectangle, is_upright) for rectangle in rectangles]

    def like(one: Segment) -> list[Segment]:
        slack = 2.5 + 0.06 * one.thickness
        return [other for other in segments if abs(other.thickness - one.thickness) <= slack]

    alike = max(map(like, segments), key=lambda own: len(own) ** 0.5 * area_of(own), default=[])
    stacks: list[Stack] = []
    for segment in sorted(alike, key=lambda segment: segment.low):
        in_line = (stack for stack in stacks if abs(stack[0].middle - segment.middle) < 3)
        below = next((s for s in in_line if segment.low - s[-1].high < _LARGEST_DOT), None)
        below.append(segment) if below else stacks.append([segment])
    longest = max(stacks, key=lambda stack: stack[-1].high - stack[0].low, default=[])
    if sum(s.high - s.low for s in longest if s.high - s.low > _LARGEST_DOT) < _SHORTEST_LONGEST:
        return []
    base, lows = baseline(stacks), Counter(round(stack[0].low / 3) for stack in stacks)
    held = [stack for stack in stacks if stack[0].low - TOUCHING < base < stack[-1].high + TOUCHING]

    def is_of_a_panel(stack: Stack) -> bool:
        """Panels side by side have a line each, and a swatch or a logo is on none."""
        is_level = any(abs(stack[0].middle - other[0].middle) < 3 for other in held)
        return is_level and lows[round(stack[0].low / 3)] >= max(2, len(held) - 1)

    kept = [stack for stack in stacks if stack in held or is_of_a_panel(stack)]
    return sorted(kept, key=lambda s: (round(s[0].middle / 4), s[0].low)) if longest in kept else []


def baseline(stacks: Sequence[Stack]) -> float:
    """It is the edge that most share, and of two the lower."""
    edges = [np.array([edge for s in stack for edge in (s.low, s.high)]) for stack in stacks]
    candidates = np.sort(np.concatenate(edges))
    nearest = np.array([own[np.abs(candidates[:, None] - own).argmin(1)] for own in edges])
    shares = np.abs(nearest - candidates) < 2.5
    weights = np.array([[min(stack[-1].high - stack[0].low, 60) + 20] for stack in stacks])
    best = (shares * weights).sum(0).argmax()
    return float(np.median(nearest[shares[:, best], best]))


def group_places(stacks: Sequence[Stack], noise: float) -> list[float]:
    """Return the middle of each stack's group. Within one, bars are close and differ."""
    middles, colours = [s[0].middle for s in stacks], [s[0].colour for s in stacks]
    gaps = np.diff(middles)
    if len(gaps) < 2 or gaps.min() < 3 or any(stack[1:] for stack in stacks):
        return middles
    groups = runs(np.array(middles), gaps.min() + 2 + 0.08 * stacks[0][0].thickness)
    start, end = max(pairwise(np.cumsum([0, *map(len, groups)])), key=lambda e: e[1] - e[0])
    gulfs = np.array([[apart(colour, own) for own in colours[start:end]] for colour in colours])
    differ = (gulfs[start:end] <= noise).sum() == end - start
    if end - start == len(middles) or not differ or gulfs.min(1).max() > noise:
        return middles
    found = middles - np.subtract(middles[start:end], np.mean(middles[start:end]))[gulfs.argmin(1)]
    return [float(found[np.abs(found - place) < 4].mean()) for place in found]


def slots_of(places: Sequence[float], thickness: float) -> tuple[list[float], float]:
    """Return where groups stand, with any that has no bar between them, and how far apart."""
    slots = [float(run.mean()) for run in runs(np.sort(places), 4)]
    if not slots[1:]:
        return slots, 1.3 * thickness
    pitch = float(np.percentile(np.diff(slots), 25, method="lower"))
    between = (np.linspace(a, b, max(round((b - a) / pitch), 1), False) for a, b in pairwise(slots))
    return [*np.concatenate([*between]).tolist(), slots[-1]], pitch
