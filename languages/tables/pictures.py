"""Tie an answer about a chart's table to the marks that it used."""

from collections.abc import Sequence
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.data.databases.database import Database
from progsmith.languages.charts.chart import Chart, Datum
from progsmith.languages.library import Step
from progsmith.languages.tables.tables import Tables
from progsmith.languages.tables.values import Rows


def chart_of(database: Database) -> Chart | None:
    chart: Chart | None = getattr(database, "chart", None)
    return chart


def marks_used(steps: Sequence[Step], data: Tables, at_last: bool = False) -> list[Datum]:
    """`at_last`, only those that gave the answer, and not those that they were picked from."""
    if not (chart := chart_of(data.database)):
        return []
    picking = [step for step in steps if isinstance(step.value, Rows) and step.value.frame]
    narrowed = (s for s in picking if at_last or not s.value.choice.ranking)
    passed = {id(steps[at]) for step in narrowed for at in step.arguments}
    flags = [step.value.flags for step in picking if id(step) not in passed]
    return [mark for row, mark in enumerate(chart.data) if any(own[row] for own in flags)]


def chart_doubt(steps: Sequence[Step], data: Tables) -> str | None:
    if (chart := chart_of(data.database)) and chart.notes:
        return chart.notes[0]
    return next((mark.warning for mark in marks_used(steps, data) if mark.doubt), None)


def chart_notes(steps: Sequence[Step], data: Tables) -> list[str]:
    is_measured = any(mark.source != "label" for mark in marks_used(steps, data))
    return [
        "Some of these values have no label, so they were measured on the picture."
    ] * is_measured


def marked_picture(file: Path, steps: Sequence[Step], data: Tables) -> bytes:
    """Return the picture as a PNG, with a box about each mark that gave the answer."""
    from progsmith.languages.charts.picture import as_png, decode, outlined

    if not (chart := chart_of(data.database)):
        raise InputError(f"{file}: it is no picture, so nothing can be marked on it.")
    boxes = [mark.box for mark in marks_used(steps, data, at_last=True)]
    return as_png(outlined(decode(file.read_bytes()), chart, boxes))
