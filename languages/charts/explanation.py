"""Show the steps of a program: in words, and marked on the picture."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from progsmith.languages.charts.chart import BAR, LABEL, SWATCH, Chart
from progsmith.languages.charts.measures import MEASURES
from progsmith.languages.charts.modules import ELEMENT, ELEMENTS, TRUTH, each
from progsmith.languages.charts.picture import as_png, decode, outlined, save_png
from progsmith.languages.charts.subject import Subject
from progsmith.languages.library import Step
from progsmith.languages.module import Undefined

_CAPTION, _ACROSS = 28, 3


def describe(value: Any, kind: str, item: Subject) -> str:
    chart = item.chart
    if kind == TRUTH:
        return "yes" if value else "no"
    if kind == MEASURES:
        return ", ".join(f"{_owner(chart, m.marks[0])} {m.value:.4g}" for m in value)
    if kind not in (ELEMENT, ELEMENTS):
        return "the whole picture"
    roles: dict[str, Counter[str]] = defaultdict(Counter)
    for at in each(value):
        roles[_owner(chart, at)][chart.elements[at].role] += 1
    return "; ".join(f"{owner}: {_counted(counts)}" for owner, counts in roles.items())


def mark(file: Path, item: Subject, steps: Sequence[Step], out: Path) -> None:
    """Save a panel for each step that found or measured elements, with those outlined."""
    chart = item.chart
    pixels = np.asarray(outlined(decode(file.read_bytes()), chart, ()))  # Resized only once.
    marked = [(number, step) for number, step in enumerate(steps, 1) if _found(step)]
    width, height, count = chart.width, chart.height + _CAPTION, max(1, len(marked))
    sheet = Image.new("RGB", (min(count, _ACROSS) * width, -(-count // _ACROSS) * height), "white")
    for place, (number, step) in enumerate(marked):
        panel = outlined(pixels, chart, (chart.elements[at].box for at in _found(step)))
        x, y = place % _ACROSS * width, place // _ACROSS * height
        sheet.paste(panel, (x, y + _CAPTION))
        caption = f"{number}. {step.module.name}"
        ImageDraw.Draw(sheet).text((x + 8, y + 4), caption, "black", font_size=18)
    save_png(out, as_png(sheet))


def _found(step: Step) -> Sequence[int]:
    kind = "" if isinstance(step.value, Undefined) else step.module.gives
    if kind == MEASURES:
        return [at for measure in step.value for at in measure.marks]
    return each(step.value) if kind in (ELEMENT, ELEMENTS) else []


def _owner(chart: Chart, at: int) -> str:
    """Name the series of an element. A label is listed just before its bar or its swatch."""
    element = chart.elements[at]
    if element.role not in (LABEL, BAR):
        at = [(e.role, e.colour) for e in chart.elements].index((SWATCH, element.colour))
    return element.text if element.role == LABEL else chart.elements[at - 1].text


def _counted(roles: Counter[str]) -> str:
    return ", ".join(role if count == 1 else f"{count} {role}s" for role, count in roles.items())
