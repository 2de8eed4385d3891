"""Restate each example as a template on one kind of input, with its keywords bound to that input.

The examples of a template then form a few large triplets, and are searched like any others.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from progsmith.languages.dataset import Data
from progsmith.languages.inputs import Inputs
from progsmith.languages.language import Language, Schema
from progsmith.languages.module import Undefined
from progsmith.languages.templates import find_templates, mask, match, triplet_text

ReadFiles = Callable[[str, Callable[[bytes], Any], Sequence[Path]], list[Any]]
"""Applies a language's slow reader, given with its name, to the content of each file."""


def as_templates(
    language: Language, data: Data, schema: Schema, known: Sequence[str], read_files: ReadFiles
) -> Data:
    """Return the examples as the `known` templates or as new ones, each with its own input."""
    prepared = _prepared(language, data, schema, read_files)
    usable = {name: item for name, item in prepared.items() if not isinstance(item, Undefined)}
    keywords = {name: list(language.keywords(item)) for name, item in usable.items()}
    masked = (mask(e.question, keywords[e.input]) for e in data.examples if e.input in usable)
    templates = find_templates(filter(None, masked), known)

    examples, items, files, faults = [], {}, {}, {}
    for at, example in enumerate(data.examples):
        name, key = example.input, str(at)
        files[key] = data.inputs.files.get(name, data.inputs.path / name)
        template, phrases = match(example.question, templates) or ("", ())
        kind = language.kind(usable[name]) if name in usable else ""
        examples.append(replace(example, question=triplet_text(template, kind), input=key))
        try:
            if name not in usable:
                raise prepared.get(name) or Undefined()
            if not template:
                listed = ", ".join(keywords[name])
                raise Undefined(f"the question does not name one or two of its labels: {listed}")
            items[key] = language.bind(usable[name], phrases)
        except Undefined as reason:
            faults[key] = data.fault(example) or f"{files[key]}: {reason}"
    return Data(examples, data.file, Inputs(items, data.inputs.path, files=files, faults=faults))


def _prepared(
    language: Language, data: Data, schema: Schema, read_files: ReadFiles
) -> Mapping[str, Any]:
    asked = {e.input: data.inputs[e.input] for e in data.examples if not data.fault(e)}
    loaded = {}
    if asked and (reader := language.slow_reader(schema)):
        files = [data.inputs.files[name] for name in asked]
        loaded = dict(zip(asked, read_files(*reader, files), strict=True))
    return language.prepare(asked, loaded, schema)
