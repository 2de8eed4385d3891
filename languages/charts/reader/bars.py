"""Read bars: upright or lying, single, grouped, stacked or below zero."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from progsmith.languages.charts.chart import BAR, HORIZONTAL, VERTICAL, Box, Colour, Element
from progsmith.languages.charts.reader.categories import (
    Label,
    labels_below,
    labels_beside,
    names_at,
)
from progsmith.languages.charts.reader.finding import Finding, Sheet
from progsmith.languages.charts.reader.legend import Entry, find_legend
from progsmith.languages.charts.reader.numbers import Number, Scale, find_axis
from progsmith.languages.charts.reader.page import apart, runs
from progsmith.languages.charts.reader.rectangles import Rectangle
from progsmith.languages.charts.reader.text import SURE, Line, joined
from progsmith.languages.charts.reader.values import Mark, measured

_TOUCHING, _LARGEST_DOT, _SHORTEST_LONGEST = 3.5, 14, 30  # In pixels.


class Segment(NamedTuple):
    """A rectangle, by its middle across the bars and its ends along the scale."""

    middle: float
    thickness: float
    low: float
    high: float
    box: Box
    colour: Colour


Stack = list[Segment]


def read_bars(sheet: Sheet, rectangles: Sequence[Rectangle]) -> tuple[Finding | None, bool]:
    """Try both orientations. Also say whether several bars with names leave no doubt."""
    layouts = [
        _Bars(sheet, is_upright, stacks)
        for is_upright in (True, False)
        if (stacks := _stacks(rectangles, is_upright))
    ]
    areas = [sum(s.box.width * s.box.height for stack in b.stacks for s in stack) for b in layouts]
    found = [
        (*b.read(), b) for b, area in zip(layouts, areas, strict=True) if area > 0.6 * max(areas)
    ]
    worth, finding, bars = max(found, key=lambda read: read[0], default=(0, None, None))
    return (
        (finding, len(bars.stacks) > 1 and bars.stacks[0][0].thickness > 4.5)
        if bars and worth
        else (None, False)
    )


def _stacks(rectangles: Sequence[Rectangle], is_upright: bool) -> list[Stack]:
    """Keep the rectangles of the thickness that has most area, where they reach a common line."""
    segments = [
        Segment(b.x, b.width, -b.bottom, -b.top, b, c)
        if is_upright
        else Segment(b.y, b.height, b.left, b.right, b, c)
        for b, c in rectangles
    ]

    def like(one: Segment) -> list[Segment]:
        return [
            s for s in segments if abs(s.thickness - one.thickness) <= 2.5 + 0.06 * one.thickness
        ]

    alike = max(
        map(like, segments),
        key=lambda f: len(f) ** 0.5 * sum(s.box.width * s.box.height for s in f),
        default=[],
    )
    stacks: list[Stack] = []
    for segment in sorted(alike, key=lambda segment: segment.low):
        own = (
            s
            for s in stacks
            if abs(s[0].middle - segment.middle) < 3 and segment.low - s[-1].high < 14
        )
        if stack := next(own, None):
            stack.append(segment)
        else:
            stacks.append([segment])
    longest = max(stacks, key=lambda s: s[-1].high - s[0].low, default=[])
    if sum(s.high - s.low for s in longest if s.high - s.low > _LARGEST_DOT) < _SHORTEST_LONGEST:
        return []
    base = _baseline(stacks)
    held = [s for s in stacks if s[0].low - _TOUCHING < base < s[-1].high + _TOUCHING]
    # Panels side by side have a line each, and a swatch or a logo is on none.
    lows = Counter(round(s[0].low / 3) for s in stacks)
    level = [
        s
        for s in stacks
        if s not in held
        and lows[round(s[0].low / 3)] >= max(2, len(held) - 1)
        and any(abs(s[0].middle - h[0].middle) < 3 for h in held)
    ]
    return (
        sorted([*held, *level], key=lambda s: (round(s[0].middle / 4), s[0].low))
        if longest in held + level
        else []
    )


def _baseline(stacks: Sequence[Stack]) -> float:
    """It is the edge that most share, and of two the lower."""
    edges = [np.array([e for s in stack for e in (s.low, s.high)]) for stack in stacks]
    candidates = np.sort(np.concatenate(edges))
    misses = np.array([np.abs(candidates[:, None] - own).min(1) for own in edges])
    weights = np.array([[min(s[-1].high - s[0].low, 60) + 20] for s in stacks])
    best = int(((misses < 2.5) * weights).sum(0).argmax())
    return float(
        np.median(
            [
                own[np.abs(own - candidates[best]).argmin()]
                for own, miss in zip(edges, misses[:, best], strict=True)
                if miss < 2.5
            ]
        )
    )


@dataclass
class _Bars:
    sheet: Sheet
    is_upright: bool
    stacks: list[Stack]

    def read(self) -> tuple[float, Finding]:
        """Return how well this orientation explains the picture, and what it finds."""
        sheet, segments = self.sheet, [segment for stack in self.stacks for segment in stack]
        area = Box.around(segment.box for segment in segments)
        outside = [n for n in sheet.numbers if self._is_by_the_axis(n.line.box, area)]
        axis = find_axis(sheet.page, outside, self.is_upright)
        base = self._base(axis)
        legend = find_legend(sheet.page, sheet.lines, [segment.box for segment in segments])
        legend = [
            e
            for e in legend
            if len(legend) > 1 or any(apart(e.swatch.colour, s.colour) < 30 for s in segments)
        ]
        taken = {n.whole for n in (axis.numbers if axis else ())} | {e.line for e in legend}
        numbers = [number for number in sheet.numbers if number.whole not in taken]
        places = self._places()
        slots, pitch = _slots(places, max(segment.thickness for segment in segments))
        taken |= {n.whole for n in numbers if self._labels_a_bar_below(n, base)}
        labels = self._labels(
            [line for line in sheet.lines if line not in taken], area, slots, pitch, axis
        )
        in_labels = [line.box.grown(-1) for label in labels for line in label.lines]
        numbers = [n for n in numbers if not any(map(n.line.box.overlaps, in_labels))]
        spare = [
            line
            for line in sheet.lines
            if line not in taken and not any(map(line.box.overlaps, in_labels))
        ]
        marks, elements = self._marks(
            places, pitch, labels, base, self._series(legend, places, spare), axis
        )
        data = measured(marks, axis, numbers)
        named = sum(not mark.doubt for mark in marks)
        worth = named + len(data) + 2 * len(axis.numbers if axis else ()) + len(self.stacks) - 1
        kind = VERTICAL if self.is_upright else HORIZONTAL
        notes = [
            f"no bar has the colour of '{e.label.text}'"
            for e in legend
            if all(m.series != e.label.text for m in marks)
        ]
        frame = Box.around([area, *in_labels, *([axis.box] if axis else [])])
        return worth * bool(named or data), Finding(
            kind, elements, data, frame, [e.line for e in legend], notes
        )

    def _is_by_the_axis(self, box: Box, area: Box) -> bool:
        return (
            not area.left < box.x < area.right
            if self.is_upright
            else not area.top < box.y < area.bottom
        )

    def _base(self, axis: Scale | None) -> float:
        """If all bars hang from zero, they also share no other edge."""
        base = _baseline(self.stacks)
        edges = [e for stack in self.stacks for s in stack for e in (s.low, s.high)]
        if axis and not axis.is_log:
            zero = min(edges, key=lambda edge: abs(axis.at(edge)))
            return zero if abs(axis.at(zero)) < 3 * axis.slope < abs(axis.at(base)) else base
        return base

    def _places(self) -> list[float]:
        """Return the middle of each stack's group. Within one, bars are close and differ."""
        middles, colours = [s[0].middle for s in self.stacks], [s[0].colour for s in self.stacks]
        thickness, gaps = self.stacks[0][0].thickness, np.diff(middles)
        if len(gaps) < 2 or gaps.min() < 3 or any(stack[1:] for stack in self.stacks):
            return middles
        lengths = np.cumsum(
            [0, *map(len, runs(np.array(middles), gaps.min() + 2 + 0.08 * thickness))]
        )
        start, end = max(pairwise(lengths), key=lambda ends: ends[1] - ends[0])
        own, noise = colours[start:end], self.sheet.page.noise
        differ = all(apart(a, b) > noise for at, a in enumerate(own) for b in own[:at])
        repeat = all(min(apart(colour, other) for other in own) <= noise for colour in colours)
        if end - start == len(middles) or not differ or not repeat:
            return middles
        offsets = np.subtract(middles[start:end], np.mean(middles[start:end]))
        found = np.array(
            [
                m - offsets[np.argmin([apart(c, o) for o in own])]
                for m, c in zip(middles, colours, strict=True)
            ]
        )
        return [float(found[np.abs(found - place) < 4].mean()) for place in found]

    def _labels_a_bar_below(self, number: Number, base: float) -> bool:
        box = number.line.box
        across, along = (box.x, -box.top) if self.is_upright else (box.y, box.right)
        ends = ((s[0].middle, s[0].low) for s in self.stacks if s[0].low < base - _TOUCHING)
        is_year = number.line.text.isdigit() and 1800 < number.value < 2100
        return not is_year and any(abs(m - across) < 8 and -3 < low - along < 12 for m, low in ends)

    def _labels(
        self, lines: list[Line], area: Box, slots: list[float], pitch: float, axis: Scale | None
    ) -> list[Label]:
        if not self.is_upright:
            return labels_beside(lines, area.left, slots, pitch)
        edge = max(area.bottom, axis.box.bottom - 12 if axis else 0)
        left = axis.box.right + 20 if axis and axis.box.right < area.left else area.left - pitch
        return labels_below(
            lines, edge, (min(left, area.left), self.sheet.page.ink.shape[1]), slots
        )

    def _series(
        self, legend: list[Entry], places: list[float], spare: list[Line]
    ) -> dict[Colour, str]:
        """With no legend, stacks that lie may have their parts' names above the first."""
        if legend or len({round(place) for place in places}) == len(self.stacks) == sum(
            map(len, self.stacks)
        ):
            return {entry.swatch.colour: entry.label.text for entry in legend}
        first = [
            s
            for stack, p in zip(self.stacks, places, strict=True)
            if abs(p - places[0]) < 4
            for s in stack
        ]
        above: dict[Colour, list[Line]] = {segment.colour: [] for segment in first}
        heads = [
            t for t in spare if t.is_flat and 0 < first[0].box.top - t.box.y < 4.2 * t.height + 6
        ]
        prose = [t.box.y for t in heads if t.box.left < first[0].box.left - 50]
        heads = [line for line in heads if line.box.y > max(prose, default=0) + 4]
        for line in heads if not self.is_upright else ():
            segment = min(
                first,
                key=lambda s: (s.box.distance(line.box.x, s.box.y), abs(s.box.x - line.box.x)),
            )
            if line.box.width < segment.box.width + 90 and any(map(str.isalpha, line.text)):
                above[segment.colour].append(line)
        return {colour: joined(lines).text if lines else "" for colour, lines in above.items()}

    def _marks(
        self,
        places: list[float],
        pitch: float,
        labels: list[Label],
        base: float,
        series: dict[Colour, str],
        axis: Scale | None,
    ) -> tuple[list[Mark], list[Element]]:
        marks, elements, thickness = [], [], self.stacks[0][0].thickness
        stacks, reach = [*zip(places, self.stacks, strict=True)], max(pitch / 3, 5)
        missing = [
            label for label in labels if min(abs(label.place - p) for p in places) > 0.7 * pitch
        ]
        if len(series) < 2 and len(missing) <= 3 * len(places):
            stacks += [(label.place, [self._too_short(label.place, base)]) for label in missing]
        stacks.sort(key=lambda pair: (pair[0], pair[1][0].middle))
        names = names_at([place for place, _ in stacks], labels, reach)
        for (place, stack), name in zip(stacks, names, strict=True):
            label = min(labels, key=lambda label: abs(label.place - place), default=None)
            doubt = "it has no label" if not name else ""
            if label and name == label.line.text and label.line.confidence < 0.6 * SURE:
                doubt = "its name is hard to read"
            for at, s in enumerate(stack):
                is_below = s.high < base + _TOUCHING and s.low < base - 1
                near, end = (s.high, s.low) if is_below else (s.low, s.high)
                stands = abs(near - base) < _TOUCHING or (len(stack) == 1 and axis is not None)
                start = (None if axis else base) if stands else near
                room = 60 * (at == (0 if is_below else len(stack) - 1))
                low, high = (s.low - room, s.high) if is_below else (s.low, s.high + room)
                side = s.middle - max(thickness, 10) / 2, s.middle + max(thickness, 10) / 2
                own = (
                    Box(side[0], -high, side[1], -low)
                    if self.is_upright
                    else Box(low, side[0], high, side[1])
                )
                colour = min(series, key=lambda colour: apart(colour, s.colour), default=s.colour)
                colour = colour if apart(colour, s.colour) < 45 else s.colour
                called = (
                    name or f"no. {1 + sorted({*places}).index(place)}"
                    if name or place in places
                    else ""
                )
                marks.append(
                    Mark(called, series.get(colour, ""), colour, s.box, end, start, own, doubt)
                )
                if label and name == label.line.text and len(series) < 2:
                    elements += [
                        self._under(label, place),
                        Element(BAR, s.box, s.colour, size=end - base),
                    ]
        return marks, elements

    def _under(self, label: Label, place: float) -> Element:
        """A slanted label is put straight under its bar."""
        element, top = label.line.as_label(), label.line.box.top
        box = element.box if label.line.is_flat else Box(place - 6, top, place + 6, top + 12)
        return Element(element.role, box, text=element.text, doubtful=element.doubtful)

    def _too_short(self, place: float, base: float) -> Segment:
        """Measure a bar that is too short to be found, or has no length at all."""
        page, half = self.sheet.page, self.stacks[0][0].thickness / 2
        pixels = page.pixels[::-1] if self.is_upright else page.pixels.transpose(1, 0, 2)
        level = round(base + len(pixels) * self.is_upright)
        rows = pixels[np.arange(level - 6, level + 6).clip(0, len(pixels) - 1)]
        place = float(np.clip(place, 0, rows.shape[1] - 1))
        inside = np.median(
            rows[:, Box(place - half / 1.5, 0, place + half / 1.5 + 1, 0).pixels[1]], axis=1
        )
        # Axes and grid lines go on past the bar's side.
        ink = np.abs(inside - rows[:, int(np.clip(place - half - 2, 0, rows.shape[1] - 1))]).max(1)
        ink[ink < 30] = 0
        ink[:4] *= ink[4:6].any()
        ink[8:] *= ink[6:8].any()
        length = float(ink.sum() / max(ink.max(), 128)) * (
            -1 if ink[:5].sum() > ink[6:].sum() else 1
        )
        low, high = sorted([base, base + length])
        box = (
            Box(place - half, -high, place + half, -low)
            if self.is_upright
            else Box(low, place - half, high, place + half)
        )
        colour = (
            tuple(inside[ink.argmax()].astype(int).tolist())
            if ink.any()
            else self.stacks[0][0].colour
        )
        return Segment(place, 2 * half, low, high, box, colour)


def _slots(places: Sequence[float], thickness: float) -> tuple[list[float], float]:
    """Return where groups stand, with any that has no bar between them, and how far apart."""
    slots = [float(run.mean()) for run in runs(np.sort(places), 4)]
    if not slots[1:]:
        return slots, 1.3 * thickness
    pitch = float(np.percentile(np.diff(slots), 25, method="lower"))
    between = (
        np.linspace(a, b, max(round((b - a) / pitch), 1), endpoint=False)
        for a, b in pairwise(slots)
    )
    return [*np.concatenate([*between]).tolist(), slots[-1]], pitch
