"""What each kind of chart is read from, and what is found in it."""

from collections.abc import Sequence
from typing import NamedTuple

from progsmith.languages.charts.chart import Box, Datum, Element
from progsmith.languages.charts.reader.legend import Entry
from progsmith.languages.charts.reader.numbers import Number
from progsmith.languages.charts.reader.page import Page
from progsmith.languages.charts.reader.text import Line


class Sheet(NamedTuple):
    page: Page
    lines: list[Line]
    numbers: list[Number]


class Finding(NamedTuple):
    kind: str
    elements: list[Element]
    data: list[Datum]
    frame: Box
    """About the marks, and the labels of the axes."""
    legend: Sequence[Entry]
    """With any names that stand by their marks."""
    notes: Sequence[str] = ()
