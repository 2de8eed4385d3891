"""Say what question data holds and what is wrong with it, or with its language."""

from collections import Counter
from pathlib import Path
from typing import Any

from progsmith.common.settings import flatten
from progsmith.data.questions import conflicts, too_long
from progsmith.jobs.job import Request
from progsmith.jobs.questions.languages import new_library, question_language
from progsmith.jobs.questions.reading import reading_on
from progsmith.jobs.questions.settings import new_settings
from progsmith.languages.custom.contract import broken_clauses
from progsmith.languages.custom.trying import try_modules
from progsmith.languages.custom.watchdog import Watchdog
from progsmith.languages.dataset import Data, read_data
from progsmith.languages.posing import pose
from progsmith.languages.templates import template_and_kind, templates_in
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers

_WARNINGS_SHOWN = 10


def check(request: Request) -> dict[str, Any]:
    language = question_language(request.language)
    settings = new_settings(language, request.strategy, request.changes)
    data = read_data(language, request.data, need_answers=False)
    data.require_inputs()
    schema = language.find_schema(data.inputs, flatten(settings))
    library = new_library(language, schema, settings)
    found = {
        "files": [*dict.fromkeys(map(str, [data.file, data.inputs.path]))],
        "examples": len(data.examples),
        "answered": sum(example.answer is not None for example in data.examples),
        "questions": len({example.question for example in data.examples}),
        "inputs": len(data.inputs),
        "modules": len(library) - 1,
        **{name: found for name, found in schema.items() if name != "choices"},
    }
    warnings = data_warnings(data)
    if language._has_templates:
        with Workers(None, Budget()) as workers:
            data = pose(language, data, schema, [], reading_on(workers, None))
        found |= _templates(data)
    with Watchdog(settings.modules.timeout).naming(data.inputs):
        unusable = try_modules(library, data.inputs)
    return found | {"warnings": warnings + left_out(data) + unusable}


def contract(name: str, path: Path) -> list[str]:
    language = question_language(name)
    settings = new_settings(language, "graph", {})
    data = read_data(language, path, need_answers=True)
    data.require_inputs()
    schema = language.find_schema(data.inputs, flatten(settings))
    if language._has_templates:
        data = pose(language, data, schema, [], reading_on(Workers(0, Budget()), None))
    library = new_library(language, schema, settings)
    with Watchdog(settings.modules.timeout).naming(data.inputs):
        return broken_clauses(library, data.inputs, language.fast_grader(schema, data.inputs))


def data_warnings(data: Data) -> list[str]:
    faults = [*conflicts(data.examples), *too_long(data.examples)]
    found = [*data.inputs.warnings, *(f"{data.file}, {fault}" for fault in faults)]
    if (more := len(found) - _WARNINGS_SHOWN) > 0:
        found[_WARNINGS_SHOWN:] = [f"{data.file}: {more} more warnings"]
    return found


def left_out(data: Data) -> list[str]:
    """Say why examples cannot be used, with each reason at the first example that it hits."""
    faults = [(fault, e.place) for e in data.examples if (fault := data.fault(e))]
    places: dict[str, str] = {}
    for fault, place in faults:
        places.setdefault(fault, place)
    found = [f"{data.file}, {place}: {fault}" for fault, place in places.items()]
    total = f"{data.file}: {len(faults)} of {len(data.examples)} examples are left out"
    return [*found[:_WARNINGS_SHOWN], total] if found else []


def _templates(posed: Data) -> dict[str, Any]:
    kinds = {posed.inputs.files[e.input]: template_and_kind(e.question)[1] for e in posed.examples}
    triplets = {example.question for example in posed.examples if not posed.fault(example)}
    return {
        "kinds": dict(Counter(filter(None, kinds.values()))),
        "templates": len(templates_in(triplets)),
        "triplets": len(triplets),
    }
