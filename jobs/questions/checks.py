"""Say what question data holds and what is wrong with it, or with its language."""

from collections import Counter
from pathlib import Path
from typing import Any

from progsmith.data.questions import conflicts, too_long
from progsmith.jobs.job import Request
from progsmith.jobs.questions.languages import for_new_run, question_language
from progsmith.jobs.questions.preparing import file_reader
from progsmith.languages.custom.checks import broken_clauses, impossible_answers, try_modules
from progsmith.languages.custom.watchdog import Watchdog
from progsmith.languages.dataset import Data, read_data
from progsmith.languages.language import Language
from progsmith.languages.library import Library
from progsmith.languages.template_examples import as_templates
from progsmith.languages.templates import template_and_kind, templates_in
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers

WARNINGS_SHOWN = 10


def check(request: Request) -> dict[str, Any]:
    language = question_language(request.language)
    data = read_complete(language, request.data, need_answers=False)
    schema, library, settings = for_new_run(language, data, request.strategy, request.changes)
    found = {
        "files": [*dict.fromkeys(map(str, [data.file, data.inputs.path]))],
        "examples": len(data.examples),
        "answered": sum(example.answer is not None for example in data.examples),
        "questions": len({example.question for example in data.examples}),
        "inputs": len(data.inputs),
        "modules": len(library) - 1,
        **{name: found for name, found in schema.items() if name != "choices"},
        **data.inputs.contents(),
    }
    warnings = data_warnings(language, data)
    warnings += answer_warnings(language, library, data)
    if language._has_templates:
        with Workers(None, Budget()) as workers:
            data = as_templates(language, data, schema, [], file_reader(workers, None))
        found |= _templates(data)
    with Watchdog(settings.modules.timeout).naming(data.inputs):
        unusable = try_modules(library, data.inputs, data.examples)
    return found | {"warnings": warnings + left_out(data) + unusable}


def contract(name: str, path: Path) -> list[str]:
    language = question_language(name)
    data = read_complete(language, path)
    schema, library, settings = for_new_run(language, data, "graph", {})
    if language._has_templates:
        data = as_templates(language, data, schema, [], file_reader(Workers(0, Budget()), None))
    with Watchdog(settings.modules.timeout).naming(data.inputs):
        fast = language.fast_grader(schema, data.inputs)
        return broken_clauses(library, data.inputs, fast, data.examples)


def read_complete(
    language: Language, path: Path, split: str = "train", need_answers: bool = True
) -> Data:
    """Refuse data that lacks an input which it names."""
    data = read_data(language, path, need_answers=need_answers, split=split)
    data.require_inputs()
    return data


def data_warnings(language: Language, data: Data) -> list[str]:
    faults = [*conflicts(data.examples), *question_warnings(language, data)]
    return _first_few([*data.inputs.warnings, *(f"{data.file}, {f}" for f in faults)], data)


def question_warnings(language: Language, data: Data) -> list[str]:
    """Say where a question may not be read as it was meant."""
    # Where a splitter has masked a question, the input's name is the question as it was written.
    respelt = ((e.place, language._respelt(e.input)[1]) for e in data.examples)
    guesses = (f"{place}: {guess}" for place, found in respelt for guess in found)
    return [*too_long(data.examples), *guesses]


def answer_warnings(language: Language, library: Library, data: Data) -> list[str]:
    faults = () if language._own_hook("same_answer") else impossible_answers(library, data.examples)
    return _first_few([f"{data.file}, {fault}" for fault in faults], data)


def left_out(data: Data) -> list[str]:
    """Say why examples cannot be used, with each reason at the first example that it hits."""
    faults = [(fault, e.place) for e in data.examples if (fault := data.fault(e))]
    places: dict[str, str] = {}
    for fault, place in faults:
        places.setdefault(fault, place)
    found = [f"{data.file}, {place}: {fault}" for fault, place in places.items()]
    total = f"{data.file}: {len(faults)} of {len(data.examples)} examples are left out"
    return [*found[:WARNINGS_SHOWN], total] if found else []


def _first_few(found: list[str], data: Data) -> list[str]:
    more = len(found) - WARNINGS_SHOWN
    return [*found[:WARNINGS_SHOWN], f"{data.file}: {more} more warnings"] if more > 0 else found


def _templates(data: Data) -> dict[str, Any]:
    kinds = {data.inputs.files[e.input]: template_and_kind(e.question)[1] for e in data.examples}
    triplets = {example.question for example in data.examples if not data.fault(example)}
    return {
        "kinds": dict(Counter(filter(None, kinds.values()))),
        "templates": len(templates_in(triplets)),
        "triplets": len(triplets),
    }
