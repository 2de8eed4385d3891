"""What the search relies on in a language, as checks for its author to run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import cloudpickle
import numpy as np

from progsmith.common.errors import InputError
from progsmith.data.answers import normalise
from progsmith.data.questions import Example
from progsmith.languages.custom.trying import SampleCall, never_used, samples
from progsmith.languages.custom.values import content_of, unwrapped
from progsmith.languages.interpreter import Graders, Interpreter
from progsmith.languages.library import ROOT, Library
from progsmith.languages.program import Program, pack
from progsmith.languages.user_faults import place_of

_SAMPLES_PER_MODULE = 8
_GRADED_INPUTS, _GRADED_PROGRAMS, _DEEPEST = 16, 200, 6


def broken_clauses(
    library: Library,
    inputs: Mapping[str, Any],
    fast: Graders | None,
    examples: Sequence[Example] = (),
) -> list[str]:
    before = {name: content_of(item) for name, item in inputs.items()}
    by_module: dict[str, list[SampleCall]] = defaultdict(list)
    try:
        broken = never_used(library)
        for sample in samples(library, inputs, examples):
            by_module[sample.module.name].append(sample)
            broken += _changes(sample)
        broken += _travels(library, inputs)
        for own in by_module.values():
            broken += _repeats(own[:: 1 + len(own) // _SAMPLES_PER_MODULE])
        broken += _grades_alike(library, inputs, fast) if fast and not library.bound else []
    except InputError as error:
        return [str(error)]
    if any(content_of(item) != before[name] for name, item in inputs.items()):
        broken.append("A module changes its input.")
    return list(dict.fromkeys(broken))


def _changes(sample: SampleCall) -> Iterator[str]:
    wrapped = [argument for argument in sample.call[1:] if unwrapped(argument) is not argument]
    if any(content_of(argument.value) != argument.content for argument in wrapped):
        yield _clause(sample, "changes its argument. Return a new value")


def _repeats(own: Sequence[SampleCall]) -> Iterator[str]:
    module, results = own[0].module, [sample.result for sample in own]
    if [module.on_each([sample.call])[0] for sample in own] != results:
        yield _clause(own[0], "gives another result when it is called again")
    elif module.on_each([sample.call for sample in own]) != results:
        yield _clause(own[0], "gives another result in a batch than alone")


def _travels(library: Library, inputs: Mapping[str, Any]) -> Iterator[str]:
    for what, sent in ("modules", library), ("inputs", next(iter(inputs.values()))):
        try:
            cloudpickle.dumps(sent)  # Loading it here would overwrite the user's own classes.
        except Exception as error:
            yield f"The {what} cannot be sent to a worker: {error}"


def _grades_alike(library: Library, inputs: Mapping[str, Any], fast: Graders) -> Iterator[str]:
    """Take each random program's own results for the answers, so that few scores are zero."""
    rng, names = np.random.default_rng(0), list(inputs)[:_GRADED_INPUTS]
    plain = Interpreter.of(library, inputs, names, [])
    for _ in range(_GRADED_PROGRAMS):
        program = _random_program(library, rng)
        answers = plain.answers = [normalise(unwrapped(value)) for value in plain.column(program)]
        ours, theirs = plain.accuracy(program), fast(names, answers)(pack([program]))[0]
        if not np.isclose(ours, theirs, equal_nan=True):
            text = library.format(program)
            yield f"The fast grader gives {theirs:g} for {text}, but the modules give {ours:g}."
            return


def _random_program(
    library: Library, rng: np.random.Generator, parent: int = ROOT, slot: int = 0, depth: int = 0
) -> Program:
    trees = library.shortest_trees
    module = int(rng.choice([head for head in trees if library.accepts[parent, slot, head]]))
    if depth > rng.integers(_DEEPEST):
        return trees[module]
    slots = range(library.arity[module])
    return sum((_random_program(library, rng, module, at, depth + 1) for at in slots), (module,))


def _clause(sample: SampleCall, fault: str) -> str:
    own = sample.declaration
    return f"{place_of(own.code)}: module '{own.name}' {fault}"
