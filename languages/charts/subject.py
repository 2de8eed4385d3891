"""What programs run on: a chart, read from its picture or its annotation, with its keywords."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from progsmith.languages.charts.annotations import annotated_chart, annotations_beside
from progsmith.languages.charts.chart import LABEL, Chart, Unreadable
from progsmith.languages.charts.folder import Picture
from progsmith.languages.charts.picture import Pixels, decode, thumbnail
from progsmith.languages.language import Schema
from progsmith.languages.module import Undefined
from progsmith.languages.templates import squeezed

_ALIKE = 0.75
_NOT_ANNOTATED = {"unreadable": "annotations.json does not have it"}


@dataclass(frozen=True, eq=False)
class Subject:
    chart: Chart
    keywords: tuple[int, ...]
    """The labels that the question names."""
    thumbnail: Pixels | None = None
    """Only discriminators need it."""


def subjects(
    pictures: Mapping[str, Picture], records: Mapping[str, Any], schema: Schema
) -> dict[str, Subject | Undefined]:
    """Return each chart, or why it cannot be read. `records` are what the reader found."""
    is_annotated, side = schema["annotations"], schema.get("side")
    if is_annotated and pictures:
        records = annotations_beside(next(iter(pictures.values())).path)

    def subject(record: Any, picture: Picture) -> Subject:
        if "unreadable" in record:
            raise Unreadable(record["unreadable"])
        if not (is_annotated or side):
            return Subject(Chart.from_json(record), ())
        pixels = decode(picture.path.read_bytes())
        chart = annotated_chart(record, pixels) if is_annotated else Chart.from_json(record)
        return Subject(chart, (), thumbnail(pixels, side) if side else None)

    found: dict[str, Subject | Undefined] = {}
    for name, picture in pictures.items():
        try:
            found[name] = subject(records.get(name, _NOT_ANNOTATED), picture)
        except Unreadable as reason:
            found[name] = Undefined(reason)
    return found


def labels(chart: Chart) -> dict[int, str]:
    return {at: e.text for at, e in enumerate(chart.elements) if e.role == LABEL and e.text}


def find_label(chart: Chart, phrase: str) -> int:
    """Only a label that may have been misread can be a near match: Ireland is not Iceland."""
    texts, wanted = labels(chart), squeezed(phrase)
    found = [at for at, text in texts.items() if squeezed(text) == wanted]
    found = found or [at for at, text in texts.items() if _shape(text) == _shape(phrase)]
    if not found:
        unsure = {at: squeezed(text) for at, text in texts.items() if chart.elements[at].doubtful}
        likeness = {at: SequenceMatcher(None, text, wanted).ratio() for at, text in unsure.items()}
        found = [at for at in likeness if likeness[at] == max(_ALIKE, *likeness.values())]
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise Undefined(f"the chart has {count} '{phrase}'; it has {', '.join(texts.values())}")
    return found[0]


def _shape(text: str) -> str:
    """Many fonts draw I, l and 1 alike, and O and 0."""
    return squeezed(text.replace("I", "l").replace("1", "l").replace("O", "0"))
