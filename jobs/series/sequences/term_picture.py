"""One term, drawn on real series of each class."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from progsmith._report import drawing as draw
from progsmith._report.markup import tag
from progsmith.common.arrays import Floats
from progsmith.languages.sequences.explanation import Measurement
from progsmith.languages.sequences.runtime import Inputs, window_ends
from progsmith.languages.sequences.terms.measures import Channels, Measure, Signal, channels_of
from progsmith.languages.sequences.windows import Window

_MARGIN, _GAP, _HEIGHT, _ABOVE, _BELOW = 68, 18, 110, 26, 26
_LEAST_PANEL, _MOST_POINTS = 230, 240


@dataclass(frozen=True)
class _Scale:
    """Every panel of a term has the same one."""

    width: float
    frames: int
    low: float
    high: float

    def x(self, frame: float) -> float:
        return self.width * float(np.clip(frame / max(self.frames - 1, 1), 0, 1))

    def points(self, frames: Floats, values: Floats) -> list[draw.Point]:
        heights = _HEIGHT * (self.high - values) / ((self.high - self.low) or 1)
        return list(zip(map(self.x, frames), heights.clip(-4, _HEIGHT + 4).tolist(), strict=True))


def draw_term(term: Measurement, examples: Mapping[str, Inputs], width: int) -> Element:
    """`examples` has some series of each class, by its name."""
    measure = term.source if isinstance(term.source, Measure) else Measure("mean", term.column)
    shown = {name: _quartiles(term, measure, inputs) for name, inputs in examples.items()}
    signals = [signal for signal, _ in shown.values()]
    down = math.ceil(len(shown) / (width // _LEAST_PANEL))
    across = math.ceil(len(shown) / down)
    scale = _Scale(
        (width - _MARGIN) / across - _GAP,
        max(int(signal.lengths.max()) for signal in signals),
        min(signal.values.min() for signal in signals),
        max(signal.values.max() for signal in signals),
    )
    tall, panels = _ABOVE + _HEIGHT + _BELOW, []
    for at, (name, (signal, value)) in enumerate(shown.items()):
        row, column = divmod(at, across)
        place = f"translate({_MARGIN + column * (scale.width + _GAP):.1f} {row * tall + _ABOVE})"
        parts = _mark(term, signal, scale), _curves(signal, scale), _overlay(measure, signal, scale)
        panels.append(tag("g", parts, _labels(name, value, scale, not column), transform=place))
    return draw.drawing(width, down * tall, panels)


def _quartiles(term: Measurement, measure: Measure, inputs: Inputs) -> tuple[Signal, str]:
    """Return the series at the term's median and its quartiles, and the median as text."""
    values = term.values(inputs)
    order = np.arange(len(inputs.lengths)) if values is None else np.argsort(values)
    rows = order[len(order) * np.array([2, 1, 3]) // 4]
    median = "" if values is None else f"{values[rows[0]]:.3g} {term.unit}".strip()
    return channels_of(inputs.frames[rows], inputs.lengths[rows]).signal(
        measure.column, measure.change
    ), median


def _curves(signal: Signal, scale: _Scale) -> list[Element]:
    curves = []
    for at, (values, length) in enumerate(zip(*signal, strict=True)):
        # Each stretch keeps its extremes, so that thinning hides no spike.
        parts = np.array_split(np.arange(length), min(length, _MOST_POINTS // 2))
        frames = np.unique([p[[values[p].argmin(), values[p].argmax()]] for p in parts])
        style = (draw.GREY, 1.0) if at else (draw.BLUE, 1.8)
        curves.append(draw.line(scale.points(frames, values[frames]), *style))
    return curves[::-1]


def _mark(term: Measurement, signal: Signal, scale: _Scale) -> Element | None:
    source, lengths = term.source, signal.lengths[:1]
    if isinstance(source, Window):
        first, last = window_ends(lengths, lengths[:, None] - 1, source.anchor, source.size)
        stop = last + 1
    elif source and source.shape:
        return None
    else:
        first, stop = (
            (source or Measure("mean", 0))
            ._replace(change=False)
            .bounds(Channels(np.zeros, lengths))
        )
    left, right = scale.x(first.item() - 0.5), scale.x(stop.item() - 0.5)
    size = {"width": max(right - left, 2), "height": _HEIGHT}
    return tag("rect", x=left, y=0, fill=draw.tint(draw.ORANGE, 0.3), class_="span", **size)


def _overlay(measure: Measure, signal: Signal, scale: _Scale) -> Element | None:
    if not measure.shape:
        return None
    shape, step = np.array(measure.shape), measure.step
    best = measure.best(measure.matches(signal))[0]
    if measure.match != "distance":
        piece = measure.pieces(signal)[:, 0, best]
        shape = piece.mean() + piece.std() * shape
    first = measure.places(signal)[0, best] + (step - 1) / 2 * (not measure.dilated)
    frames = first + step * np.arange(len(shape))
    return draw.line(scale.points(frames, shape), draw.ORANGE, 4, opacity=0.85, class_="shape")


def _labels(name: str, value: str, scale: _Scale, has_axis: bool) -> list[Element]:
    small = partial(draw.label, fill=draw.MUTED, font_size=12)
    ends = [(0, scale.high), (_HEIGHT, scale.low)] if has_axis else []
    letters = int(scale.width / 8) - len(value)
    return [
        draw.label(0, -14, draw.shortened(name, max(letters, 8)), font_weight="bold"),
        draw.label(scale.width, -14, value, "end"),
        draw.line([(0, _HEIGHT), (scale.width, _HEIGHT)], draw.GREY),
        small(0, _HEIGHT + 11, "0"),
        small(scale.width, _HEIGHT + 11, f"frame {scale.frames - 1:,}", "end"),
        *(small(-6, y, f"{end:.3g}", "end") for y, end in ends),
    ]
