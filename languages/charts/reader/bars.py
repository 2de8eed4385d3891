"""Read bars: upright or lying, single, grouped, stacked or below zero."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from progsmith.languages.charts.chart import BAR, HORIZONTAL, VERTICAL, Box, Colour, Element
from progsmith.languages.charts.reader import categories, stacks
from progsmith.languages.charts.reader.categories import Label
from progsmith.languages.charts.reader.finding import Finding, Sheet
from progsmith.languages.charts.reader.legend import find_legend
from progsmith.languages.charts.reader.numbers import Number, Scale, find_axis
from progsmith.languages.charts.reader.page import apart
from progsmith.languages.charts.reader.rectangles import Rectangle
from progsmith.languages.charts.reader.stacks import TOUCHING, Segment, Stack, area_of, box_of
from progsmith.languages.charts.reader.text import SURE, Line, joined
from progsmith.languages.charts.reader.values import Mark, left_out, measured

_ROOM = 60  # In pixels: how far past a bar's end its label may be.


def read_bars(sheet: Sheet, rectangles: Sequence[Rectangle]) -> tuple[Finding | None, bool]:
    """Try both orientations. Also say whether several bars with names leave no doubt."""
    layouts = [_Bars(sheet, up, stacks.find_stacks(rectangles, up)) for up in (True, False)]
    least = 0.6 * max(area_of(bars.segments) for bars in layouts)
    found = [(*bars.read(), bars) for bars in layouts if area_of(bars.segments) > least]
    worth, finding, bars = max(found, key=lambda read: read[0], default=(0, None, layouts[0]))
    if not worth:
        return None, False
    is_large = bars.area.width * bars.area.height > sheet.page.ink.size / 40
    return finding, len(bars.stacks) > 1 and bars.thickness > 4.5 and is_large


@dataclass
class _Bars:
    sheet: Sheet
    is_upright: bool
    stacks: list[Stack]

    @cached_property
    def segments(self) -> list[Segment]:
        return [segment for stack in self.stacks for segment in stack]

    @property
    def thickness(self) -> float:
        return self.segments[0].thickness

    @cached_property
    def area(self) -> Box:
        return Box.around(segment.box for segment in self.segments)

    @cached_property
    def places(self) -> list[float]:
        return stacks.group_places(self.stacks, self.sheet.page.noise)

    @cached_property
    def axis(self) -> Scale | None:
        (left, top, right, bottom), numbers = self.area, self.sheet.numbers
        if self.is_upright:
            beside = [n for n in numbers if not left < n.line.box.x < right]
        else:
            beside = [n for n in numbers if not top < n.line.box.y < bottom]
        return find_axis(self.sheet.page, beside, self.is_upright)

    @cached_property
    def base(self) -> float:
        """If all bars hang from zero, they also share no other edge."""
        base, axis = stacks.baseline(self.stacks), self.axis
        if not axis or axis.is_log:
            return base
        edges = (edge for segment in self.segments for edge in (segment.low, segment.high))
        zero = min(edges, key=lambda edge: abs(axis.at(edge)))
        return zero if abs(axis.at(zero)) < 3 * axis.slope < abs(axis.at(base)) else base

    def read(self) -> tuple[float, Finding]:
        """Return how well this orientation explains the picture, and what it finds."""
        sheet, ticks = self.sheet, self.axis.numbers if self.axis else ()
        legend = find_legend(sheet.page, sheet.lines, [segment.box for segment in self.segments])
        if len(legend) == 1 and all(
            apart(legend[0].swatch.colour, s.colour) >= 30 for s in self.segments
        ):
            legend = []
        taken = {number.whole for number in ticks} | {entry.line for entry in legend}
        numbers = [number for number in sheet.numbers if number.whole not in taken]
        taken |= {number.whole for number in numbers if self._labels_a_bar_below(number)}
        lines = [line for line in sheet.lines if line not in taken]
        slots, pitch = stacks.slots_of(self.places, max(s.thickness for s in self.segments))
        labels = self._labels(lines, slots, pitch)
        in_labels = [line.box.grown(-1) for label in labels for line in label.lines]
        numbers = [n for n in numbers if not any(map(n.line.box.overlaps, in_labels))]
        series = {entry.swatch.colour: entry.label.text for entry in legend}
        spare = [line for line in lines if not any(map(line.box.overlaps, in_labels))]
        marks, elements = self._marks(pitch, labels, series or self._headings(spare))
        data, named = measured(marks, self.axis, numbers), sum(not mark.doubt for mark in marks)
        worth = named + len(data) + 2 * len(ticks) + len(self.stacks) - 1
        frame = Box.around([self.area, *in_labels, *(number.line.box for number in ticks)])
        kind = VERTICAL if self.is_upright else HORIZONTAL
        found = Finding(kind, elements, data, frame, legend, left_out(marks, data))
        return worth * bool(named or data), found

    def _labels_a_bar_below(self, number: Number) -> bool:
        box = number.line.box
        across, along = (box.x, -box.top) if self.is_upright else (box.y, box.right)
        ends = ((s[0].middle, s[0].low) for s in self.stacks if s[0].low < self.base - TOUCHING)
        is_year = number.line.text.isdigit() and 1800 < number.value < 2100
        return not is_year and any(abs(m - across) < 8 and -3 < low - along < 12 for m, low in ends)

    def _labels(self, lines: list[Line], slots: list[float], pitch: float) -> list[Label]:
        area, axis = self.area, self.axis
        if not self.is_upright:
            return categories.labels_beside(lines, area.left, slots, pitch)
        edge = max(area.bottom, axis.box.bottom - 12 if axis else 0)
        left = axis.box.right + 20 if axis and axis.box.right < area.left else area.left - pitch
        span = min(left, area.left), self.sheet.page.ink.shape[1]
        return categories.labels_below(lines, edge, span, slots)

    def _headings(self, spare: list[Line]) -> dict[Colour, str]:
        """With no legend, stacks that lie may have their parts' names above the first."""
        if len({*map(round, self.places)}) == len(self.segments):
            return {}
        placed = zip(self.stacks, self.places, strict=True)
        first = [s for stack, place in placed if abs(place - self.places[0]) < 4 for s in stack]
        above, corner = {segment.colour: list[Line]() for segment in first}, first[0].box
        heads = [t for t in spare if t.is_flat and 0 < corner.top - t.box.y < 4.2 * t.height + 6]
        prose = max((line.box.y for line in heads if line.box.left < corner.left - 50), default=0)
        for line in heads if not self.is_upright else ():
            x, y = line.box.x, line.box.y
            below = min(first, key=lambda s: (s.box.distance(x, s.box.y), abs(s.box.x - x)))
            if y > prose + 4 and line.box.width < below.box.width + 90 and line.has_letters:
                above[below.colour].append(line)
        return {colour: joined(lines).text if lines else "" for colour, lines in above.items()}

    def _marks(
        self, pitch: float, labels: list[Label], series: dict[Colour, str]
    ) -> tuple[list[Mark], list[Element]]:
        marks, elements, places = list[Mark](), list[Element](), self.places
        placed = [*zip(places, self.stacks, strict=True)]
        if labels[2:]:
            pitch = min(pitch, float(np.median(np.diff([x for x, *_ in labels]))))
        missing = [x for x, *_ in labels if min(abs(x - place) for place in places) > 0.7 * pitch]
        if len(series) < 2 and len(missing) <= 3 * len(places):
            placed += [(place, [self._too_short(place)]) for place in missing]
        placed.sort(key=lambda pair: (pair[0], pair[1][0].middle))
        order = sorted({place for place, _ in placed})
        names = categories.names_at([place for place, _ in placed], labels, max(pitch / 3, 5))
        for (place, stack), name in zip(placed, names, strict=True):
            nearest = min(labels, key=lambda label: abs(label.place - place), default=None)
            line = nearest.line if nearest and nearest.line.text == name else None
            is_faint = line is not None and line.confidence < 0.6 * SURE
            doubt = "its name is hard to read" * is_faint if name else "it has no label"
            called = name or f"no. {1 + order.index(place)}"
            marks += [m._replace(category=called, doubt=doubt) for m in self._parts(stack, series)]
            if line and len(series) < 2:
                size = (stack[0].low if self._hangs(stack[0]) else stack[-1].high) - self.base
                box = Box.around(part.box for part in stack)
                elements += [_under(line, place), Element(BAR, box, stack[0].colour, size=size)]
        return marks, elements

    def _hangs(self, segment: Segment) -> bool:
        return segment.high < self.base + TOUCHING and segment.low < self.base - 1

    def _parts(self, stack: Stack, series: dict[Colour, str]) -> Iterator[Mark]:
        for part in stack:
            low, high, hangs = part.low, part.high, self._hangs(part)
            near, end = (high, low) if hangs else (low, high)
            stands = abs(near - self.base) < TOUCHING or (self.axis and not stack[1:])
            start = (None if self.axis else self.base) if stands else near
            low -= _ROOM * (hangs and part is stack[0])
            high += _ROOM * (not hangs and part is stack[-1])
            reach = box_of(part.middle, max(self.thickness, 10), low, high, self.is_upright)
            colour = min(series, key=lambda colour: apart(colour, part.colour), default=part.colour)
            colour = colour if apart(colour, part.colour) < 45 else part.colour
            yield Mark("", series.get(colour, ""), colour, part.box, end, start, reach)

    def _too_short(self, place: float) -> Segment:
        """Measure a bar that is too short to be found, or has no length at all."""
        page, half = self.sheet.page, self.thickness / 2
        pixels = page.pixels[::-1] if self.is_upright else page.pixels.transpose(1, 0, 2)
        level = round(self.base + len(pixels) * self.is_upright)
        rows = pixels[np.arange(level - 6, level + 6).clip(0, len(pixels) - 1)]
        place = float(np.clip(place, 0, rows.shape[1] - 1))
        across = Box(place - half / 1.5, 0, place + half / 1.5 + 1, 0).pixels[1]
        inside = np.median(rows[:, across], axis=1)
        # Axes and grid lines go on past the bar's side.
        ink = np.abs(inside - rows[:, max(int(place - half - 2), 0)]).max(1)
        ink[ink < 30] = 0
        ink[:4] *= ink[4:6].any()
        ink[8:] *= ink[6:8].any()
        sign = -1 if ink[:5].sum() > ink[6:].sum() else 1
        low, high = sorted([self.base, self.base + sign * float(ink.sum() / max(ink.max(), 128))])
        colour = tuple(map(int, inside[ink.argmax()])) if ink.any() else self.segments[0].colour
        box = box_of(place, self.thickness, low, high, self.is_upright)
        return Segment(place, self.thickness, low, high, box, colour)


def _under(line: Line, place: float) -> Element:
    """A slanted label is put straight under its bar."""
    box = Box(place - 6, line.box.top, place + 6, line.box.top + 12)
    return line.as_label() if line.is_flat else replace(line.as_label(), box=box)
