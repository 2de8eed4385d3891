"""Tell the kind of a chart, and read it with the parts for that kind."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import cv2
import numpy as np

from progsmith.languages.charts.chart import (
    DOT_LINE,
    HORIZONTAL,
    LABEL,
    PIE,
    Chart,
    Datum,
    Unreadable,
)
from progsmith.languages.charts.picture import Pixels, decode
from progsmith.languages.charts.reader.bars import read_bars
from progsmith.languages.charts.reader.curves import read_curves
from progsmith.languages.charts.reader.finding import Finding, Sheet
from progsmith.languages.charts.reader.numbers import numbers_in
from progsmith.languages.charts.reader.ocr import Region, detect
from progsmith.languages.charts.reader.page import GREY, Page, apart, shrunk
from progsmith.languages.charts.reader.pie import find_disc, read_pie
from progsmith.languages.charts.reader.rectangles import find_rectangles
from progsmith.languages.charts.reader.text import Line, blocks, joined, read_lines, text_mask

_SMALLEST_SIDE, _LONGEST_SIDE = 64, 2400
_USUAL_REGION, _TALL_REGION = 18, 26  # In pixels: the height of a line of text, with its margins.
_NEAR_THE_AXIS = 45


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
        found = _read(sheet := _sheet_of(shrunk(pixels, _LONGEST_SIDE / max(pixels.shape))))
        if not found.data and all(element.role != LABEL for element in found.elements):
            raise Unreadable("its marks have no labels, and no scale to measure them by")
    except (Unreadable, cv2.error, IndexError, ValueError) as error:
        # An unusual picture can also break the geometry code. That must not end a whole batch.
        message = f"no chart could be read in the picture: {error}"
        raise Unreadable(message.splitlines()[0]) from error
    page, (height, width) = sheet.page, sheet.page.ink.shape
    chart = Chart.of(found.kind, (width, height), found.elements, _precision(found))
    data = tuple(d._replace(colour=page.true_colour(d.colour)) for d in _with_doubts(found.data))
    names, read = {entry.line for entry in found.legend}, {d.colour for d in found.data}
    titles = _titles([line for line in sheet.lines if line not in names], found)
    unseen = (entry.label.text for entry in found.legend if entry.swatch.colour not in read)
    notes = *found.notes, *(f"no mark has the colour of '{name}'" for name in unseen)
    return replace(chart, data=data, titles=titles, notes=notes)


def _sheet_of(pixels: Pixels) -> Sheet:
    """A picture with large text is shrunk, so that sizes in pixels hold for all."""
    regions = detect(pixels)
    if regions and (height := float(np.median([r.height for r in regions]))) > _TALL_REGION:
        scale = min(max(_USUAL_REGION / height, 500 / max(pixels.shape)), 1)
        regions = [Region._make([*np.multiply(r[:4], scale), r.angle]) for r in regions]
        pixels = shrunk(pixels, scale)
    lines = read_lines(pixels, regions)
    return Sheet(Page.of(pixels), lines, [number for line in lines for number in numbers_in(line)])


def _read(sheet: Sheet) -> Finding:
    if disc := find_disc(sheet.page):
        return read_pie(sheet, disc)
    tight = (line for line in sheet.lines if line.is_flat or line.box.width < 25)
    text = text_mask(sheet.page.ink.shape, tight, 2)
    bars, is_plain = read_bars(sheet, find_rectangles(sheet.page, text))
    if bars and is_plain:
        return bars
    try:  # One rectangle may be a logo or a rule.
        curves = read_curves(sheet)
    except Unreadable:
        if bars is None:
            raise
        return bars
    return curves if bars is None or len(curves.data) > 2 else bars


def _with_doubts(data: Sequence[Datum]) -> Iterator[Datum]:
    counts, greys = Counter(datum[:2] for datum in data), {d.colour: d.series for d in data}
    greys = {colour: name for colour, name in greys.items() if np.ptp(colour) <= GREY}
    for datum in data:
        alike = {name for grey, name in greys.items() if apart(grey, datum.colour) < 30}
        doubt = "another series has nearly its colour" * (len(alike) > 1)
        doubt = "another mark has the same name" if counts[datum[:2]] > 1 else doubt
        yield datum._replace(doubt=datum.doubt or doubt)


def _titles(lines: Sequence[Line], found: Finding) -> tuple[str, str, str]:
    """Return the chart's, and those of its categories and its values."""
    frame, words = found.frame, [line for line in lines if sum(map(str.isalpha, line.text)) > 1]
    above = [block for block in blocks(words) if block[0].box.y < frame.top]
    largest = max(
        above, key=lambda b: 30 * round(b[0].height / 2) + min(len(b[0].text), 29), default=[]
    )
    title = joined(largest).text if largest else ""
    if found.kind == PIE:
        return title, "", ""
    below = (t for t in words if t.is_flat and -2 < t.box.top - frame.bottom < _NEAR_THE_AXIS)
    central = (t for t in below if 0.3 < (t.box.x - frame.left) / frame.width < 0.9)
    under = next((line.text for line in central if line.box.left > frame.left), "")
    standing = (t for t in words if not t.is_flat and t.box.y < frame.bottom)
    left = (line for line in standing if -5 < frame.left - line.box.right < 2 * _NEAR_THE_AXIS)
    beside = " ".join(t.text for t in sorted(left, key=lambda t: (t.box.left // 9, -t.box.y)))
    return (title, beside, under) if found.kind == HORIZONTAL else (title, under, beside)


def _precision(found: Finding) -> float:
    """Dots are placed more finely than lines, unless they were drawn on whole pixels."""
    heights = np.array([y for element in found.elements for _, y in element.points])
    is_fine = len(heights) and abs(np.exp(2j * np.pi * heights).mean()) < 0.7
    return 0.4 if is_fine and found.kind == DOT_LINE else 1.0
