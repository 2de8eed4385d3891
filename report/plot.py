"""Lines, areas, bars and points on a pair of axes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.drawing import Point
from progsmith._report.markup import tag

_WIDTH, _HEIGHT = 540, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 520, 36, 286
_POINTS_WORTH_MARKING = 30


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]
    high: float
    spell: Callable[[float], str] = "{:,g}".format

    @classmethod
    def counting(cls, title: str, values: Iterable[float], whole: bool = True) -> "Axis":
        """Run from zero to the greatest value, with ticks at round numbers."""
        high = max(values, default=0) or 1
        power = 10.0 ** math.floor(math.log10(high / 6))
        step = next(m * power for m in (1, 2, 5, 10) if high / (m * power) <= 6)
        step = max(step, 1) if whole else step
        return cls(title, [n * step for n in range(int(high / step) + 1)], high, _short_number)

    @classmethod
    def powers(cls, title: str, greatest: float) -> "Axis":
        """Run from one to the greatest value. What is plotted on it is the logarithm."""
        high = math.log10(greatest) + 0.1
        marks = (m * 10**n for n in range(int(high) + 1) for m in ((1, 2, 5) if high < 3 else (1,)))
        ticks = [math.log10(mark) for mark in marks if math.log10(mark) <= high]
        return cls(title, ticks, high, lambda tick: _short_number(round(10**tick)))

    @classmethod
    def share(cls, title: str) -> "Axis":
        return cls(title, [0, 0.25, 0.5, 0.75, 1], 1, "{:.0%}".format)


@dataclass
class Plot:
    x: Axis
    y: Axis
    key: Mapping[str, str] = field(default_factory=dict)
    """The legend: a colour for each name."""
    shapes: list[Element] = field(default_factory=list)

    def at(self, x: float, y: float) -> Point:
        return (
            _LEFT + (_RIGHT - _LEFT) * x / self.x.high,
            _BOTTOM - (_BOTTOM - _TOP) * y / self.y.high,
        )

    def line(self, points: Sequence[Point], colour: str) -> None:
        self.shapes.append(draw.line([self.at(*point) for point in points], colour, 2.5))

    def marked_line(self, points: Sequence[Point], colour: str) -> None:
        self.line(points, colour)
        for point in points if len(points) <= _POINTS_WORTH_MARKING else points[-1:]:
            self.dot(point, colour, 3.5)

    def stack(self, xs: Sequence[float], layers: Mapping[str, Sequence[float]]) -> None:
        """Pile up an area for each name in the key, the first at the bottom."""
        floor = [0.0] * len(xs)
        for name, heights in layers.items():
            roof = [below + height for below, height in zip(floor, heights, strict=True)]
            outline = [*map(self.at, xs, roof), *reversed([*map(self.at, xs, floor)])]
            self.shapes.append(
                tag("polygon", points=draw.coordinates(outline), fill=self.key[name])
            )
            floor = roof

    def bar(self, x: float, heights: Sequence[float]) -> None:
        """Pile up a part for each name in the key, the first at the bottom."""
        base = 0.0
        for colour, height in zip(self.key.values(), heights, strict=True):
            (left, top), (right, bottom) = self.at(x - 0.4, base + height), self.at(x + 0.4, base)
            size = {"width": right - left, "height": bottom - top}
            self.shapes.append(tag("rect", x=left, y=top, fill=colour, **size))
            base += height

    def dot(self, point: Point, colour: str, radius: float, tip: str = "") -> None:
        self.shapes.append(draw.dot(*self.at(*point), radius, tip, fill=colour))

    def note(self, point: Point, text: str, colour: str) -> None:
        """Write above a point, towards the middle of the plot."""
        x, y = self.at(*point)
        anchor = "end" if x > (_LEFT + _RIGHT) / 2 else "start"
        self.shapes.append(draw.label(x, y - 16, text, anchor, fill=colour, font_weight="bold"))

    def drawn(self) -> Element:
        frame = []
        for tick in self.y.ticks:
            _, y = self.at(0, tick)
            frame += [
                draw.line([(_LEFT, y), (_RIGHT, y)], draw.FAINT if tick else draw.GREY),
                draw.label(_LEFT - 8, y, self.y.spell(tick), "end", fill=draw.MUTED),
            ]
        for tick in self.x.ticks:
            x, _ = self.at(tick, 0)
            frame += [
                draw.line([(x, _BOTTOM), (x, _BOTTOM + 5)], draw.GREY),
                draw.label(x, _BOTTOM + 17, self.x.spell(tick), "middle", fill=draw.MUTED),
            ]
        upright = f"translate(10 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
        titles = [
            draw.label((_LEFT + _RIGHT) / 2, _HEIGHT - 12, self.x.title, "middle"),
            draw.label(0, 0, self.y.title, "middle", transform=upright),
        ]
        key = draw.legend(_LEFT, _WIDTH, self.key)
        return draw.drawing(_WIDTH, _HEIGHT, frame, titles, key, self.shapes)


def _short_number(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
