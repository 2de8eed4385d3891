"""Spans of time as a setting gives them: for every recording, or for some by name."""

import math
import re

from progsmith.common.errors import InputError
from progsmith.data.tables import cells
from progsmith.data.tables.names import find

Spans = list[tuple[float, float]]

EVERY = "*"
"""Stands for the name of each recording that is not named."""
_SPAN = re.compile(r"([\d:.]+)\s*-\s*([\d:.]*)")


def declared_spans(text: str, setting: str = "labels.annotated") -> dict[str, Spans]:
    """Return the spans by recording. Those that name none are under ""."""
    declared = {}
    for entry in filter(str.strip, re.split(r"[;\n]", text)):
        name, _, spans = entry.rpartition(": ")
        if not name and not _SPAN.match(spans.strip()):
            name, _, spans = entry.partition(":")
        try:
            declared[name.strip()] = [_span(span) for span in spans.split(",")]
        except ValueError:
            raise InputError(
                f"Setting '{setting}' must be spans in seconds, such as 0-95, or "
                f"'trial_1: 0-95, 120-150; trial_2: 30-', not '{entry.strip()}'."
            ) from None
    return declared


def spans_for(recording: str, text: str, setting: str = "labels.annotated") -> Spans | None:
    declared = declared_spans(text, setting)
    return declared.get(find(recording, declared) or EVERY) or declared.get("")


def is_named(recording: str, text: str) -> bool:
    declared = declared_spans(text)
    return EVERY in declared or bool(find(recording, declared))


def _span(text: str) -> tuple[float, float]:
    match = _SPAN.fullmatch(text.strip())
    if match is None:
        raise ValueError(text)
    start, stop = cells.seconds(match[1]), cells.seconds(match[2]) if match[2] else math.inf
    if not start < stop:
        raise ValueError(text)
    return start, stop
