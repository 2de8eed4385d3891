"""Make what programs run on, of what was read from each picture or of its annotations."""

from collections.abc import Mapping
from typing import Any

from progsmith.common.errors import InputError
from progsmith.languages.charts import annotations, folder
from progsmith.languages.charts.chart import Chart, Unreadable
from progsmith.languages.charts.finding import Subject
from progsmith.languages.charts.folder import Picture
from progsmith.languages.charts.picture import decode, thumbnail
from progsmith.languages.language import Schema
from progsmith.languages.module import Undefined


def subjects(
    pictures: Mapping[str, Picture], readings: Mapping[str, Any], schema: Schema
) -> dict[str, Subject | Undefined]:
    """Return each chart, or why it cannot be read."""
    is_annotated = schema["annotations"] and pictures
    records = _annotations(next(iter(pictures.values()))) if is_annotated else readings
    side, found = schema.get("side"), dict[str, Subject | Undefined]()
    for name, picture in pictures.items():
        try:
            if name not in records:
                raise Unreadable("annotations.json does not have it")
            if "unreadable" in records[name]:
                raise Unreadable(records[name]["unreadable"])
            pixels = decode(picture.path.read_bytes()) if schema["annotations"] or side else None
            if pixels is not None and schema["annotations"]:
                chart = annotations.annotated_chart(records[name], pixels)
            else:
                chart = Chart.from_json(records[name])
            small = thumbnail(pixels, side) if pixels is not None and side else None
            found[name] = Subject(chart, (), small)
        except Unreadable as reason:
            found[name] = Undefined(reason)
    return found


def _annotations(picture: Picture) -> dict[str, annotations.Record]:
    home = picture.path.absolute().parent.parent
    if path := folder.child(home, "annotations.json"):
        return annotations.read_annotations(path)
    raise InputError(f"{home}: no annotations.json, which language.annotations=true asks for")
