"""Make up charts of all five kinds, and questions about them in FigureQA's 15 templates."""

import colorsys
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure as Canvas
from matplotlib.transforms import Bbox
from PIL import Image

from progsmith.common.arrays import Flags, Floats
from progsmith.common.seeds import stream
from progsmith.languages.charts.annotations import TYPES, Record
from progsmith.languages.charts.chart import DOT_LINE, HORIZONTAL, KINDS, LINE, PIE, VERTICAL

_NAMES = (
    "Coral, Teal, Dark Red, Red, Sky Blue, Olive, Gold, Violet, Sea Green, Slate, Indigo, Khaki",
    "Brazil, Canada, Chad, France, India, Japan, Kenya, New Zealand, Norway, Peru, South Korea",
    "Apples, Barley, Cocoa, Green Tea, Lentils, Maize, Olive Oil, Rice, Sugar, Tea, Wheat",
    "Design, Finance, Legal, Logistics, Marketing, Research, Sales, Support, Team 1, Team 2",
)
_QUESTIONS_PER_ANSWER = 2
_HEIGHT, _DPI = 400, 100
_FONTS = ("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono", "STIXGeneral")
_DASHES = ("solid", "solid", "dashed", "dotted", "dashdot")
_CORNERS = ("upper left", "upper right", "lower left", "lower right")


@dataclass(frozen=True)
class Figure:
    kind: str
    names: list[str]
    colours: list[str]
    values: Floats
    """[series, point]. A bar or a slice has one point."""


def generate(folder: Path, size: int, seed: int) -> None:
    """Write `size` questions, on as many charts as that takes: one for about every 17."""
    (folder / "png").mkdir()
    lines: list[str] = []
    annotations: list[dict[str, object]] = []
    while len(lines) < size:
        number = len(annotations)
        rng = stream(seed, "chart", number)
        figure = make_figure(KINDS[number % len(KINDS)], rng)
        annotation = draw(figure, folder / "png" / f"{number}.png", rng)
        annotations.append({"image_index": number, **annotation})
        for question, answer in make_questions(figure, rng):
            row = {"question": question, "input": number, "answer": "yes" if answer else "no"}
            lines.append(json.dumps(row) + "\n")
    (folder / "questions.jsonl").write_text("".join(lines[:size]), encoding="utf-8")
    (folder / "annotations.json").write_text(json.dumps(annotations), encoding="utf-8")


def make_figure(kind: str, rng: np.random.Generator) -> Figure:
    is_curve = kind in (LINE, DOT_LINE)
    count = int(rng.integers(2, 7) if is_curve else rng.integers(3, 9))
    names = rng.choice(rng.choice(_NAMES).split(", "), count, replace=False).tolist()
    if is_curve:
        places = np.linspace(0, 1, rng.integers(5, 16))
        values = np.array([_curve(places, rng) for _ in names])
    else:
        values = rng.choice(np.arange(6.0, 100, 3), (count, 1), replace=False)
    return Figure(kind, names, _colours(count, rng), values)


def make_questions(figure: Figure, rng: np.random.Generator) -> Iterator[tuple[str, bool]]:
    """Ask each template as often where its answer is yes as where it is no."""
    for template, truths in _truths(figure).items():
        cases = list(permutations(range(len(figure.names)), truths.ndim))
        yes, no = ([case for case in cases if truths[case] == want] for want in (True, False))
        count = min(_QUESTIONS_PER_ANSWER, len(yes), len(no))
        for answer, options in ((True, yes), (False, no)):
            for at in rng.permutation(len(options))[:count]:
                yield template.format(*(figure.names[one] for one in options[at])), answer


def _truths(figure: Figure) -> dict[str, Flags]:
    """Return each template's answer for each series, or each pair."""
    values = figure.values
    below = np.asarray((values[:, None] < values).all(2))
    pairs = {"Is {} less than {}?": below, "Is {} greater than {}?": below.T}
    if values.shape[1] == 1:
        sizes, order = values[:, 0], np.sort(values[:, 0])
        return pairs | {
            "Is {} the minimum?": sizes == order[0],
            "Is {} the maximum?": sizes == order[-1],
            "Is {} the low median?": sizes == order[(len(order) - 1) // 2],
            "Is {} the high median?": sizes == order[len(order) // 2],
        }
    area = np.asarray(np.trapezoid(values))
    roughness = np.abs(np.diff(values, 2)).sum(1).round(6)
    return pairs | {
        "Does {} have the minimum area under the curve?": area == area.min(),
        "Does {} have the maximum area under the curve?": area == area.max(),
        "Is {} the smoothest?": roughness == roughness.min(),
        "Is {} the roughest?": roughness == roughness.max(),
        "Does {} have the lowest value?": values.min(1) == values.min(),
        "Does {} have the highest value?": values.max(1) == values.max(),
        "Does {} intersect {}?": ~below & ~below.T,
    }


def _curve(places: Floats, rng: np.random.Generator) -> Floats:
    level, slope, bend = rng.uniform(20, 80), rng.normal(0, 25), rng.normal(0, 40)
    noise = rng.normal(0, rng.uniform(1, 6), len(places))
    shape = [0 * places, bend * (places - 0.5) ** 2, noise][rng.choice(3, p=[0.2, 0.3, 0.5])]
    return np.asarray(level + slope * (places - 0.5) + shape)


def _colours(count: int, rng: np.random.Generator) -> list[str]:
    hues = (rng.random() + (rng.permutation(count) + rng.uniform(0, 0.5, count)) / count) % 1
    shades = (colorsys.hsv_to_rgb(h, rng.uniform(0.45, 1), rng.uniform(0.5, 1)) for h in hues)
    return [to_hex(shade) for shade in shades]


def draw(figure: Figure, path: Path, rng: np.random.Generator) -> Record:
    """Save the picture in a random style, and return its annotation, as FigureQA would have it."""
    font = str(rng.choice(_FONTS))
    look = {
        "font.family": font,
        "font.size": rng.uniform(8, 10) + (font == "STIXGeneral"),
        "axes.grid": rng.random() < 0.5,
        "axes.axisbelow": True,
        "grid.color": "#e5e5e5",
        **dict.fromkeys(["axes.spines.top", "axes.spines.right"], rng.random() < 0.5),
    }
    with style.context(["default", look]):
        canvas = Canvas((int(rng.integers(560, 800)) / _DPI, _HEIGHT / _DPI), _DPI)
        painter = FigureCanvasAgg(canvas)
        axes = canvas.add_axes((0.19, 0.27 if figure.kind == VERTICAL else 0.12, 0.56, 0.65))
        axes.set_title("Survey", y=1.02)
        plot = {VERTICAL: _bars, HORIZONTAL: _bars, PIE: _pie}.get(figure.kind, _curves)
        record = plot(figure, axes, rng)
        painter.draw()  # type: ignore[no-untyped-call]
        Image.fromarray(np.asarray(painter.buffer_rgba())[..., :3]).save(path)  # type: ignore[no-untyped-call]
        return {"type": TYPES[figure.kind], **_with_boxes(record)}


def _bars(figure: Figure, axes: Axes, rng: np.random.Generator) -> Record:
    upright = figure.kind == VERTICAL
    values, colours = figure.values[:, 0].tolist(), figure.colours
    plot = axes.bar if upright else axes.barh
    bars = plot(figure.names, values, rng.uniform(0.4, 0.85), color=colours)
    if upright:
        turns = [90, 270, 45] + [0, 0] * (len(values) < 5)
        axes.tick_params("x", labelrotation=int(rng.choice(turns)))
    axis = axes.xaxis if upright else axes.yaxis
    model = {"labels": figure.names, "colors": colours, "bboxes": list(bars)}
    model |= {"x": figure.names, "y": values} if upright else {"x": values, "y": figure.names}
    labels = {"values": figure.names, "bboxes": axis.get_majorticklabels()}
    name = "x_axis" if upright else "y_axis"
    return {"models": [model], "general_figure_info": {name: {"major_labels": labels}}}


def _pie(figure: Figure, axes: Axes, rng: np.random.Generator) -> Record:
    names, colours, values = figure.names, figure.colours, figure.values[:, 0]
    start, radius = rng.uniform(0, 360), rng.uniform(0.9, 1.2)
    wedges = axes.pie(values, colors=colours, startangle=start, radius=radius)[0]
    spans = (2 * np.pi * values / values.sum()).tolist()
    models = [
        {"label": name, "color": colour, "span": span, "bbox": wedge}
        for name, colour, span, wedge in zip(names, colours, spans, wedges, strict=True)
    ]
    return {"models": models, **_legend(figure, axes, list(wedges), rng)}


def _curves(figure: Figure, axes: Axes, rng: np.random.Generator) -> Record:
    xs = np.linspace(0, 100, figure.values.shape[1])
    size, dashed = rng.uniform(5, 7.5), rng.random() < 0.5
    handles = []
    for colour, ys in zip(figure.colours, figure.values, strict=True):
        if figure.kind == DOT_LINE:
            handles += axes.plot(xs, ys, "o", color=colour, markersize=size)
        else:
            handles += axes.plot(xs, ys, color=colour, ls=rng.choice(_DASHES) if dashed else "-")
    axes.set(xlabel="Day", ylabel="Amount")
    axes.autoscale_view()
    models = []
    for name, colour, ys in zip(figure.names, figure.colours, figure.values, strict=True):
        points = axes.transData.transform(np.column_stack([xs, ys]))
        if figure.kind == DOT_LINE:
            boxes = [Bbox([point, point]).padded(size * _DPI / 144) for point in points]
        else:
            boxes = [Bbox(points[at : at + 2]) for at in range(len(points) - 1)]
        model = {"label": name, "color": colour, "x": xs.tolist(), "y": ys.tolist()}
        models.append(model | {"bboxes": boxes})
    return {"models": models, **_legend(figure, axes, handles, rng)}


def _legend(figure: Figure, axes: Axes, handles: list[Any], rng: np.random.Generator) -> Record:
    place: Record = {"loc": "center left", "bbox_to_anchor": (1.02, rng.uniform(0.35, 0.65))}
    if figure.kind != PIE and rng.random() < 0.5:
        place = {"loc": rng.choice(_CORNERS), "ncols": 1 + (rng.random() < 0.3)}
    legend = axes.legend(handles, figure.names, frameon=rng.random() < 0.5, **place)
    items = [
        {"model": name, "label": {"text": name, "bbox": text}, "preview": {"bbox": mark}}
        for name, text, mark in zip(figure.names, legend.texts, legend.legend_handles, strict=True)
    ]
    return {"general_figure_info": {"legend": {"items": items}}}


def _with_boxes(value: Any) -> Any:
    """Replace each matplotlib artist in a record with its bounding box."""
    if isinstance(value, dict):
        return {name: _with_boxes(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_boxes(inner) for inner in value]
    if isinstance(value, str | float):
        return value
    box = value if isinstance(value, Bbox) else value.get_window_extent()
    sides = box.xmin, _HEIGHT - box.ymax, abs(box.width), abs(box.height)
    return {name: round(float(side), 2) for name, side in zip("xywh", sides, strict=True)}
