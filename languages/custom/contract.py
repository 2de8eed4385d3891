"""What the search relies on in a language, as checks for its author to run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cloudpickle

from progsmith.common.errors import InputError
from progsmith.languages.blame import place_of
from progsmith.languages.custom.adapter import Adapter
from progsmith.languages.custom.rehearsal import Sample, never_used, samples
from progsmith.languages.custom.values import content_of, released
from progsmith.languages.dataset import read_labelled
from progsmith.languages.language import Data
from progsmith.languages.library import Library

_SAMPLES_PER_MODULE = 8


def broken_clauses(language: Adapter, path: Path) -> list[str]:
    data = read_labelled(language, path)
    library = language.library(language.schema(data))
    before = {name: content_of(item) for name, item in data.inputs.items()}
    by_module: dict[str, list[Sample]] = defaultdict(list)
    try:
        broken = never_used(library)
        for sample in samples(library, data):
            by_module[sample.module.name].append(sample)
            broken += _changes(sample)
        broken += _travels(library, data)
        for own in by_module.values():
            broken += _repeats(own[:: 1 + len(own) // _SAMPLES_PER_MODULE])
    except InputError as error:
        return [str(error)]
    if any(content_of(item) != before[name] for name, item in data.inputs.items()):
        broken.append(f"A module of '{language.name}' changes its input.")
    return list(dict.fromkeys(broken))


def _changes(sample: Sample) -> Iterator[str]:
    held = [argument for argument in sample.call[1:] if released(argument) is not argument]
    if any(content_of(argument.value) != argument.content for argument in held):
        yield _clause(sample, "changes its argument. Return a new value")


def _repeats(own: Sequence[Sample]) -> Iterator[str]:
    module, results = own[0].module, [sample.result for sample in own]
    if [module.on_each([sample.call])[0] for sample in own] != results:
        yield _clause(own[0], "gives another result when it is called again")
    elif module.on_each([sample.call for sample in own]) != results:
        yield _clause(own[0], "gives another result in a batch than alone")


def _travels(library: Library, data: Data) -> Iterator[str]:
    for what, sent in ("modules", library), ("inputs", next(iter(data.inputs.values()))):
        try:
            cloudpickle.dumps(sent)  # Loading it here would overwrite the user's own classes.
        except Exception as error:
            yield f"The {what} cannot be sent to a worker: {error}"


def _clause(sample: Sample, fault: str) -> str:
    own = sample.module.function.declaration
    return f"{place_of(own.code)}: module '{own.name}' {fault}"
