"""Tell the kind of a chart, and read it with the parts for that kind."""

from dataclasses import asdict
from itertools import chain
from typing import Any

import cv2
import numpy as np

from progsmith.languages.charts.chart import DOT_LINE, LINE, PIE, Chart, Element, Unreadable
from progsmith.languages.charts.picture import Pixels, decode
from progsmith.languages.charts.reader.bars import find_bars, read_bars
from progsmith.languages.charts.reader.dots import read_dots
from progsmith.languages.charts.reader.layers import separate
from progsmith.languages.charts.reader.legend import find_legend, is_patch
from progsmith.languages.charts.reader.lines import read_lines
from progsmith.languages.charts.reader.page import Page
from progsmith.languages.charts.reader.pie import find_disc, read_pie

_SMALLEST_SIDE = 64


def read_file(content: bytes) -> dict[str, Any]:
    """Return the chart in a picture file as JSON, or why it has none."""
    try:
        return asdict(read_chart(decode(content)))
    except Unreadable as reason:
        return {"unreadable": str(reason)}


def read_chart(pixels: Pixels) -> Chart:
    try:
        if min(pixels.shape[:2]) < _SMALLEST_SIDE:
            raise Unreadable("it is too small")
        page = Page.of(pixels)
        kind, elements = _read(page)
    except (Unreadable, cv2.error, IndexError, ValueError) as error:
        # An unusual picture can also break the geometry code. That must not end a whole batch.
        message = f"no chart could be read in the picture: {error}"
        raise Unreadable(message.splitlines()[0]) from error
    height, width = page.ink.shape
    return Chart.of(kind, (width, height), elements, _precision(kind, elements))


def _read(page: Page) -> tuple[str, list[Element]]:
    if disc := find_disc(page):
        return PIE, read_pie(page, disc, find_legend(page, disc))
    if layouts := find_bars(page):
        return read_bars(page, layouts)
    legend = find_legend(page)
    if not legend:
        raise Unreadable("it has no pie, no bars on one baseline, and no legend")
    if page.solid[page.plot.pixels].mean() > 0.2:
        raise Unreadable("its filled areas are neither a pie nor plain bars")
    if np.median([is_patch(entry.swatch.box) for entry in legend]):
        return DOT_LINE, [*chain(*legend), *read_dots(separate(page, legend))]
    return LINE, [*chain(*legend), *read_lines(separate(page, legend))]


def _precision(kind: str, elements: list[Element]) -> float:
    """Dots are placed more finely than lines, unless they were drawn on whole pixels."""
    heights = np.array([y for element in elements for _, y in element.points])
    is_fine = kind == DOT_LINE and abs(np.exp(2j * np.pi * heights).mean()) < 0.7
    return 0.4 if is_fine else 1.0
