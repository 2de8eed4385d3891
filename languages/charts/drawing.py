"""Draw a figure in a random style, and annotate it as FigureQA does."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.transforms import Bbox
from PIL import Image

from progsmith.common.arrays import Floats
from progsmith.languages.charts.annotations import TYPES, Record
from progsmith.languages.charts.chart import DOT_LINE, HORIZONTAL, PIE, VERTICAL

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


def draw(figure: Figure, path: Path, rng: np.random.Generator) -> Record:
    """Save the picture, and return its annotation."""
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
