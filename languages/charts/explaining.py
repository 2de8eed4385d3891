"""Show the steps of a program: in words, and marked on the picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from progsmith.common.errors import InputError
from progsmith.common.files import writing_to
from progsmith.languages.charts.chart import BAR, LABEL, SWATCH, Chart, Element
from progsmith.languages.charts.finding import ELEMENT, ELEMENTS, TRUTH, Subject, each
from progsmith.languages.charts.measuring import MEASURES
from progsmith.languages.charts.picture import decode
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
    roles: dict[str, list[str]] = {}
    for at in each(value):
        roles.setdefault(_owner(chart, at), []).append(chart.elements[at].role)
    return "; ".join(f"{owner}: {_counted(own)}" for owner, own in roles.items())


def mark(file: Path, item: Subject, steps: Sequence[Step], out: Path) -> None:
    """Save a panel for each step that found or measured elements, with those outlined."""
    if out.suffix.lower() != ".png":
        raise InputError(f"{out}: the marked picture is a PNG, so give it a name that ends in .png")
    chart = item.chart
    picture = Image.fromarray(decode(file.read_bytes())).resize((chart.width, chart.height))
    marked = [(n, step, found) for n, step in enumerate(steps, 1) if (found := _found(step, chart))]
    width, height = chart.width, chart.height + _CAPTION
    across = min(_ACROSS, max(1, len(marked)))
    sheet = Image.new("RGB", (across * width, max(1, -(-len(marked) // across)) * height), "white")
    for place, (number, step, found) in enumerate(marked):
        panel = Image.new("RGB", (width, height), "white")
        panel.paste(picture, (0, _CAPTION))
        pen = ImageDraw.Draw(panel)
        pen.text((8, 4), f"{number}. {step.module.name}", "black", ImageFont.load_default(18))
        for left, top, right, bottom in (element.box.grown(2) for element in found):
            for colour, line in (("white", 3), ("black", 2)):
                pen.rectangle((left, top + _CAPTION, right, bottom + _CAPTION), None, colour, line)
        sheet.paste(panel, (place % across * width, place // across * height))
    with writing_to(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        sheet.save(out, "PNG")


def _found(step: Step, chart: Chart) -> list[Element]:
    kind = "" if isinstance(step.value, Undefined) else step.module.gives
    if kind == MEASURES:
        return [chart.elements[at] for measure in step.value for at in measure.marks]
    return [chart.elements[at] for at in each(step.value)] if kind in (ELEMENT, ELEMENTS) else []


def _owner(chart: Chart, at: int) -> str:
    """Name the series of an element. A label is listed just before its bar or its swatch."""
    elements = chart.elements
    if elements[at].role == LABEL:
        return elements[at].text
    if elements[at].role != BAR:
        same = (
            n for n, e in enumerate(elements) if (e.role, e.colour) == (SWATCH, elements[at].colour)
        )
        at = next(same)
    return elements[at - 1].text


def _counted(roles: list[str]) -> str:
    counts = {role: roles.count(role) for role in roles}
    return ", ".join(role if count == 1 else f"{count} {role}s" for role, count in counts.items())
