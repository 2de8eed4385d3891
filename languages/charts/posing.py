"""Read the charts that questions ask about, and find each question's template and keywords."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from progsmith.common.errors import InputError
from progsmith.languages.charts import annotations, folder
from progsmith.languages.charts.chart import Chart, Colour, Point, Unreadable
from progsmith.languages.charts.finding import Subject
from progsmith.languages.charts.folder import Picture
from progsmith.languages.charts.keywords import find_label, labels
from progsmith.languages.charts.picture import Pixels, decode, thumbnail
from progsmith.languages.dataset import missing_input
from progsmith.languages.language import Data, Decipher, Schema
from progsmith.languages.module import Undefined
from progsmith.languages.templates import Posed, find_templates, mask, match

_READER = "charts-1"  # Change it with the reader, or what an older one read is used.


def pose(data: Data, schema: Schema, templates: Sequence[str], decipher: Decipher) -> list[Posed]:
    names = dict.fromkeys(example.input for example in data.examples)
    pictures = {name: data.inputs[name] for name in names if name in data.inputs}
    subjects = _subjects(pictures, schema, decipher)
    masked = (
        mask(example.question, labels(subject.chart).values())
        for example in data.examples
        if isinstance(subject := subjects.get(example.input), Subject)
    )
    templates = find_templates(filter(None, masked), templates)
    return [
        _pose(example.question, subjects[example.input], pictures[example.input], templates)
        if example.input in subjects
        else Posed(refusal=missing_input(data, example))
        for example in data.examples
    ]


def _pose(
    question: str, subject: Subject | str, picture: Picture, templates: Sequence[str]
) -> Posed:
    template, phrases = match(question, templates) or ("", ())
    if isinstance(subject, str):
        return Posed(template, refusal=f"{picture.path}: {subject}")
    chart = subject.chart
    try:
        if not template:
            names = ", ".join(labels(chart).values())
            raise Undefined(f"the question does not name one or two of its labels: {names}")
        keywords = tuple(find_label(chart, phrase) for phrase in phrases)
    except Undefined as reason:
        return Posed(template, chart.kind, refusal=f"{picture.path}: {reason}")
    return Posed(template, chart.kind, replace(subject, keywords=keywords))


def _subjects(
    pictures: Mapping[str, Picture], schema: Schema, decipher: Decipher
) -> dict[str, Subject | str]:
    """Return each chart, or why it cannot be read."""
    subjects: dict[str, Subject | str] = {n: p.fault for n, p in pictures.items() if p.fault}
    whole = {name: picture.path for name, picture in pictures.items() if not picture.fault}
    if not whole:
        return subjects
    if schema["annotations"]:
        records = _annotations(pictures[next(iter(whole))])
    else:
        from progsmith.languages.charts.reader.read import read_file

        records = dict(zip(whole, decipher(read_file, _READER, [*whole.values()]), strict=True))
    side = schema.get("side")
    for name, path in whole.items():
        try:
            if name not in records:
                raise Unreadable("annotations.json does not have it")
            if "unreadable" in records[name]:
                raise Unreadable(records[name]["unreadable"])
            pixels = decode(path.read_bytes()) if schema["annotations"] or side else None
            if pixels is not None and schema["annotations"]:
                chart = _annotated(records[name], pixels)
            else:
                chart = Chart.from_json(records[name])
            small = thumbnail(pixels, side) if pixels is not None and side else None
            subjects[name] = Subject(chart, (), small)
        except Unreadable as reason:
            subjects[name] = str(reason)
    return subjects


def _annotations(picture: Picture) -> dict[str, annotations.Record]:
    home = picture.path.absolute().parent.parent
    if path := folder.child(home, "annotations.json"):
        return annotations.read_annotations(path)
    raise InputError(f"{home}: no annotations.json, which language.annotations=true asks for")


def _annotated(record: annotations.Record, pixels: Pixels) -> Chart:
    def colour_at(point: Point) -> Colour:
        return tuple(pixels[int(point[1]), int(point[0])].tolist())

    return annotations.annotated_chart(record, (pixels.shape[1], len(pixels)), colour_at)
