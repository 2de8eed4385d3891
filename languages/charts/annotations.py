"""Read charts from FigureQA's annotations, in place of their pixels."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.files import read_json
from progsmith.data.questions import input_name
from progsmith.languages.charts import chart
from progsmith.languages.charts.chart import Box, Chart, Colour, Element, Point
from progsmith.languages.charts.folder import child
from progsmith.languages.charts.picture import Pixels

TYPES = {
    chart.VERTICAL: "vbar_categorical",
    chart.HORIZONTAL: "hbar_categorical",
    chart.PIE: "pie",
    chart.LINE: "line",
    chart.DOT_LINE: "dot_line",
}

_PRECISION = 1e-6

Record = dict[str, Any]


def annotations_beside(picture: Path) -> dict[str, Record]:
    """Return the record of each picture in its folder, by `image_index` and not by position."""
    home = picture.absolute().parent.parent
    if not (path := child(home, "annotations.json")):
        raise InputError(f"{home}: no annotations.json, which language.annotations=true asks for")
    records = read_json(path)
    if not isinstance(records, list):
        raise InputError(f"{path}: expected a list, with an object for each chart")
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or "image_index" not in record:
            raise InputError(f"{path}, chart {number}: 'image_index' is missing")
    return {input_name(record["image_index"]): record for record in records}


def annotated_chart(record: Record, pixels: Pixels) -> Chart:
    """The picture gives its size, and the colour of any slice that is annotated without one."""
    try:
        kind = {name: kind for kind, name in TYPES.items()}.get(record["type"])
        if kind is None:
            raise chart.Unreadable(f"its annotation has the unknown type '{record['type']}'")
        is_bars = kind in (chart.VERTICAL, chart.HORIZONTAL)
        elements = _bars(record, kind) if is_bars else _series(record, kind, pixels)
        return Chart.of(kind, (pixels.shape[1], len(pixels)), elements, _PRECISION)
    except KeyError as error:
        raise chart.Unreadable(f"its annotation lacks {error}") from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise chart.Unreadable(f"its annotation is not in FigureQA's format: {error}") from None


def _bars(record: Record, kind: str) -> Iterator[Element]:
    [model], upright = record["models"], kind == chart.VERTICAL
    ticks = record["general_figure_info"]["x_axis" if upright else "y_axis"]["major_labels"]
    labels = dict(zip(ticks["values"], ticks["bboxes"], strict=False))
    boxes, values = [*map(_box, model["bboxes"])], model["y" if upright else "x"]
    longest = max(box.height if upright else box.width for box in boxes)
    scale = longest / (max(map(abs, values)) or 1)
    bars = zip(model["labels"], model["colors"], boxes, values, strict=True)
    for name, colour, box, value in bars:
        yield Element(chart.LABEL, _box(labels[name]), text=str(name))
        yield Element(chart.BAR, box, _colour(colour), size=value * scale)


def _series(record: Record, kind: str, pixels: Pixels) -> Iterator[Element]:
    models = {model["label"]: model for model in record["models"]}
    for item in record["general_figure_info"]["legend"]["items"]:
        model, swatch = models[item["model"]], _box(item["preview"]["bbox"])
        if "color" in model:
            colour = _colour(model["color"])
        else:
            colour = tuple(pixels[int(swatch.y), int(swatch.x)].tolist())
        yield Element(chart.LABEL, _box(item["label"]["bbox"]), text=str(item["label"]["text"]))
        yield Element(chart.SWATCH, swatch if swatch.height else swatch.grown(2), colour)
        if kind == chart.PIE:
            angle = math.degrees(model["span"])
            yield Element(chart.SLICE, _box(model["bbox"]), colour, size=angle)
        elif kind == chart.LINE:
            yield from chart.line_pieces(_points(model, record["models"]), colour)
        else:
            radius = _box(model["bboxes"][0]).width / 2
            yield from (chart.dot(at, radius, colour) for at in _points(model, record["models"]))


def _points(model: Record, models: list[Record]) -> list[Point]:
    """Map the exact values onto the span of all the boxes, which may be rounded to pixels."""
    span = Box.around(_box(box) for one in models for box in one["bboxes"])
    if len(model["bboxes"]) == len(model["x"]):
        span = span.grown(-_box(model["bboxes"][0]).width / 2)

    def shares(axis: str) -> list[float]:
        values = [value for one in models for value in one[axis]]
        least, extent = min(values), (max(values) - min(values)) or 1
        return [(value - least) / extent for value in model[axis]]

    pairs = zip(shares("x"), shares("y"), strict=True)
    return [(span.left + x * span.width, span.bottom - y * span.height) for x, y in pairs]


def _box(record: Record) -> Box:
    left, top, width, height = (float(record[side]) for side in "xywh")
    return Box(left, top, left + width, top + height)


def _colour(text: str) -> Colour:
    red, green, blue = bytes.fromhex(text.removeprefix("#"))
    return red, green, blue
