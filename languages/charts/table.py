"""A chart as a table, with a row for each mark."""

import calendar
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from progsmith.common.errors import InputError
from progsmith.common.files import read_bytes
from progsmith.data.databases.cache import cache_name, cached
from progsmith.data.databases.database import Database, Glossary
from progsmith.data.databases.file_source import FileSource
from progsmith.data.databases.files import read_files
from progsmith.data.databases.readers import Layout
from progsmith.languages.charts.chart import READER, Chart
from progsmith.languages.charts.colours import colour_names, other_names
from progsmith.languages.charts.folder import MAX_PICTURE_BYTES

TABLE = "chart"
_ORDINALS = ("first", "second", "third", "fourth")
_MONTHS = {name[:3]: name for name in calendar.month_name if name}
_SHORT_PERIOD = re.compile(r"(?:(Q[1-4]|H[12]|[A-Z][a-z]{2})\.? ?)?['\u2018\u2019]?(\d{4}|\d\d)")


@dataclass(frozen=True, eq=False, kw_only=True)
class Pictured(Database):
    chart: Chart
    """Its data are the table's rows, in order."""


def chart_in(path: Path) -> Chart:
    """What was read is kept in the user's cache, under the picture's content."""
    content = read_bytes(path, MAX_PICTURE_BYTES)

    def write(file: Path) -> None:
        from progsmith.languages.charts.reader.read import read_file

        file.write_text(json.dumps(read_file(content)), "utf-8")

    name = cache_name(hashlib.sha256(content).digest(), READER)
    record = json.loads(cached(name, ".chart", write).read_text("utf-8"))
    if "unreadable" in record:
        raise InputError(f"{path}: {record['unreadable']}")
    if not (chart := Chart.from_json(record)).data:
        raise InputError(f"{path}: its marks have no labels, and no scale to measure them by")
    return chart


def table_of(chart: Chart) -> Any:
    """A star after a category only points to a footnote."""
    data, (title, _, measure) = chart.data, chart.titles
    colours = colour_names(datum.colour for datum in data)
    columns = {
        "category": [datum.category.rstrip("* ") for datum in data],
        "series": [datum.series.rstrip("* ") for datum in data],
        "value": pa.array([datum.value for datum in data], pa.float64()),
        "unit": [datum.unit for datum in data],
        "colour": [colours[datum.colour] for datum in data],
        "source": [datum.source for datum in data],
        "doubt": [datum.doubt for datum in data],
    }
    return pa.table(columns | {"title": [title] * len(data), "measure": [measure] * len(data)})


def database_of(path: Path) -> Pictured:
    """The columns have the same names in every chart. Its own words are other names for them."""
    content = table_of(chart := chart_in(path))
    has_series = len({datum.series for datum in chart.data}) > 1
    content = content.select(["category", *["series"] * has_series, "value", "colour"])
    tables, _, notes = read_files({TABLE: content})
    categories, colours = (tables[TABLE].columns[name].texts for name in ("category", "colour"))
    is_of_years = all(re.fullmatch(r"[12]\d{3}(?:[/-]\d+)?", text) for text in categories)
    names = {
        "category": [chart.titles[1], "year" * is_of_years],
        "value": [chart.titles[2]],
        "colour": ["color"],
    }
    glossary = Glossary(
        {(TABLE, column): [*filter(None, called)] for column, called in names.items()},
        {(TABLE, "category"): _spelt_out(categories), (TABLE, "colour"): other_names(colours)},
    )
    source = FileSource(tables, {TABLE: Layout(content.column_names)})  # Its SQL lists the cells.
    notes += [f"{path}: {note}" for note in chart.notes]
    return Pictured(tables, source, glossary=glossary, notes=notes, chart=chart)


def _spelt_out(labels: Sequence[str]) -> dict[str, str]:
    """An axis has little room, so it may say Q4 '20 for the fourth quarter of 2020."""
    spelt = {}
    for label in labels:
        if (found := _SHORT_PERIOD.fullmatch(label)) and not label.isdecimal():
            part, year = found[1] or "", found[2]
            year = year if year[2:] else f"{19 if year > '50' else 20}{year}"
            if part[1:].isdecimal():
                part = f"{_ORDINALS[int(part[1]) - 1]} {'quarter' if part[0] == 'Q' else 'half'} of"
            spelt[label] = f"{_MONTHS.get(part, part)} {year}".strip()
    return spelt
