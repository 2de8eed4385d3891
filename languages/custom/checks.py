"""Check a user's modules before a search, so that a fault shows at once."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from progsmith.common.errors import InputError
from progsmith.data.answers import SETS, Answer, Result, amount_of, normalise
from progsmith.data.questions import Example
from progsmith.languages.custom.declaration import Declaration
from progsmith.languages.custom.modules import Caller
from progsmith.languages.custom.values import content_of, hashed, unwrapped
from progsmith.languages.interpreter import Graders, Interpreter
from progsmith.languages.library import ROOT, Library
from progsmith.languages.mentions import Question
from progsmith.languages.module import Call, Module, Undefined
from progsmith.languages.program import Program, pack

_INPUTS, _PASSES, _SECONDS, _MENTIONS = 12, 5, 3, 3
_VALUES_PER_TYPE, _REPEATS_PER_MODULE = 40, 8
_GRADED_INPUTS, _GRADED_PROGRAMS, _DEEPEST = 16, 200, 6


class _Sample(NamedTuple):
    module: Module
    declaration: Declaration
    call: Call
    result: Any


def try_modules(
    library: Library, inputs: Mapping[str, Any], examples: Sequence[Example] = ()
) -> list[str]:
    """Refuse a module that raises or gives the wrong type. Warn of any that can never be used."""
    for _ in _samples(library, inputs, examples):
        pass
    return _never_used(library)


def broken_clauses(
    library: Library, inputs: Mapping[str, Any], fast: Graders | None, examples: Sequence[Example]
) -> list[str]:
    """Check the stricter contract: all that the search relies on in a language."""
    before = {name: content_of(item) for name, item in inputs.items()}
    by_module: dict[str, list[_Sample]] = defaultdict(list)
    try:
        broken = _never_used(library)
        for sample in _samples(library, inputs, examples):
            by_module[sample.module.name].append(sample)
            broken += _changes(sample)
        broken += _travels(library, inputs)
        for samples in by_module.values():
            broken += _repeats(samples[:: 1 + len(samples) // _REPEATS_PER_MODULE])
        broken += _grades_alike(library, inputs, fast) if fast and not library.bound else []
    except InputError as error:
        return [str(error)]
    if any(content_of(item) != before[name] for name, item in inputs.items()):
        broken.append("A module changes its input.")
    return list(dict.fromkeys(broken))


def impossible_answers(library: Library, examples: Sequence[Example]) -> Iterator[str]:
    """Describe each answer of a type that no program ends in. Only typed Python code tells that."""
    classes: set[type] = set()
    for root in np.flatnonzero(library.accepts[ROOT, 0]):
        if not isinstance(caller := library.modules[root].function, Caller):
            return
        classes.update(caller.declaration.classes)
    listed = " or ".join(sorted(given.__name__ for given in classes))
    for example in examples:
        answer = example.answer
        if answer is not None and not any(_could_be(given, normalise(answer)) for given in classes):
            yield f"{example.place}: no program could give {answer!r:.60}; they give {listed}"


def _could_be(given: type, answer: Answer) -> bool:
    if issubclass(given, (*SETS, Result)) or isinstance(answer, SETS):
        return issubclass(given, (*SETS, Result))
    if issubclass(given, bool):
        return answer in ("yes", "no")
    if issubclass(given, int | float):
        amount = amount_of(answer)
        return amount is not None and (issubclass(given, float) or amount.number % 1 == 0)
    return True


def _samples(
    library: Library, inputs: Mapping[str, Any], examples: Sequence[Example]
) -> Iterator[_Sample]:
    """Run the modules on each other's results. Slow ones get fewer tries."""
    rng, deadline = np.random.default_rng(0), time.monotonic() + _SECONDS
    names, declared = list(inputs), _declared(library).values()
    questions = {example.input: example.question for example in examples}
    for turn in range(_INPUTS if names else 0):
        name = names[turn * len(names) // _INPUTS]
        values: dict[str, dict[Any, None]] = {}
        for module, caller in [*_bound(declared, inputs[name], questions.get(name))] * _PASSES:
            options = [[v for k in t.split("|") for v in values.get(k, ())] for t in module.takes]
            if not all(options):
                continue
            call = inputs[name], *(option[rng.integers(len(option))] for option in options)
            if (result := _checked(module, caller, call, name)) is not None:
                yield _Sample(module, caller.declaration, call, result)
                if len(found := values.setdefault(module.gives, {})) < _VALUES_PER_TYPE:
                    found[result] = None
            if time.monotonic() > deadline:
                return


def _never_used(library: Library) -> list[str]:
    if not (usable := library.usable()):
        raise InputError("No program can give an answer. Check the modules' types, and answers=.")
    found = {}
    for at, (module, caller) in _declared(library).items():
        if at not in usable:
            cause = f"no program can pass it {' and '.join(module.takes)}"
            if at in library.shortest_trees:
                cause = f"its {module.gives} is no answer, and leads to none"
            found[caller.declaration.name] = caller.declaration.fault(f"can never be used: {cause}")
    return list(found.values())


def _declared(library: Library) -> dict[int, tuple[Module, Caller]]:
    """Return the modules that were made of typed Python code, and so can be checked against it."""
    return {
        at: (replace(module, copies=0), module.function)
        for at, module in enumerate(library.modules)
        if isinstance(module.function, Caller) and at in library.originals
    }


def _bound(
    declared: Iterable[tuple[Module, Caller]], item: Any, question: str | None
) -> Iterator[tuple[Module, Caller]]:
    """Put a few of a question's mentions in the place of each module that needs one."""
    for module, caller in declared:
        if not module.bind:
            yield module, caller
        elif question:
            for found in module.mentions(item, Question(question))[:_MENTIONS]:
                yield module.bound_to(found.choice), replace(caller, choice=found.choice)


def _checked(module: Module, caller: Caller, call: Call, input: str) -> Any:
    given = ", ".join(f"{unwrapped(argument)!r:.40}" for argument in call[1:])
    occasion = f"given ({given}) on input {input:.60}"
    try:
        [result] = module.on_each([call]) if module.network else caller.raw([call])
    except Undefined:
        return None
    except InputError as error:
        raise InputError(f"{error}, {occasion}. Return None where it has no value.") from None
    wrapped = hashed(result)
    if wrapped is not None and not caller.declaration.can_give(unwrapped(wrapped)):
        cause = f"must give {module.gives}, but gave the {type(result).__name__} {result!r:.40}"
        raise InputError(caller.declaration.fault(f"{cause}, {occasion}"))
    return wrapped


def _changes(sample: _Sample) -> Iterator[str]:
    wrapped = [argument for argument in sample.call[1:] if unwrapped(argument) is not argument]
    if any(content_of(argument.value) != argument.content for argument in wrapped):
        yield sample.declaration.fault("changes its argument. Return a new value")


def _repeats(samples: Sequence[_Sample]) -> Iterator[str]:
    module, declaration = samples[0].module, samples[0].declaration
    calls, results = [sample.call for sample in samples], [sample.result for sample in samples]
    if [module.on_each([call])[0] for call in calls] != results:
        yield declaration.fault("gives another result when it is called again")
    elif module.on_each(calls) != results:
        yield declaration.fault("gives another result in a batch than alone")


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
