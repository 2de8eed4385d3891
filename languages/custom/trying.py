"""Try each module on sample inputs before a search, so that a fault shows at once."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.data.questions import Example
from progsmith.languages.custom.declaration import Declaration
from progsmith.languages.custom.kinds import is_of
from progsmith.languages.custom.modules import Caller
from progsmith.languages.custom.values import hashed, unwrapped
from progsmith.languages.library import Library
from progsmith.languages.mentions import Question
from progsmith.languages.module import Call, Module, Undefined
from progsmith.languages.user_faults import place_of

_INPUTS, _PASSES, _SECONDS, _MENTIONS = 12, 5, 3, 3
_VALUES_PER_TYPE = 40


@dataclass(frozen=True)
class SampleCall:
    module: Module
    declaration: Declaration
    call: Call
    result: Any


def try_modules(
    library: Library, inputs: Mapping[str, Any], examples: Sequence[Example] = ()
) -> list[str]:
    """Refuse a module that raises or gives the wrong type. Warn of any that can never be used."""
    for _ in samples(library, inputs, examples):
        pass
    return never_used(library)


def samples(
    library: Library, inputs: Mapping[str, Any], examples: Sequence[Example] = ()
) -> Iterator[SampleCall]:
    """Run the modules on each other's results. Slow ones get fewer tries."""
    rng, deadline = np.random.default_rng(0), time.monotonic() + _SECONDS
    names, declared = list(inputs), _declared(library)
    questions = {example.input: example.question for example in examples}
    for turn in range(_INPUTS if names else 0):
        name = names[turn * len(names) // _INPUTS]
        values: dict[str, dict[Any, None]] = {}
        for module, caller in [
            *_bound(declared.values(), inputs[name], questions.get(name))
        ] * _PASSES:
            options = [[v for k in t.split("|") for v in values.get(k, ())] for t in module.takes]
            if not all(options):
                continue
            call = inputs[name], *(own[rng.integers(len(own))] for own in options)
            if (result := _checked(module, caller, call, name)) is not None:
                yield SampleCall(module, caller.declaration, call, result)
                if len(found := values.setdefault(module.gives, {})) < _VALUES_PER_TYPE:
                    found[result] = None
            if time.monotonic() > deadline:
                return


def never_used(library: Library) -> list[str]:
    buildable, usable = library.shortest_trees, library.usable()
    if not usable:
        raise InputError("No program can give an answer. Check the modules' types, and answers=.")
    found = {}
    for at, (_, caller) in _declared(library).items():
        if at not in usable:
            own = caller.declaration
            cause = f"no program can pass it {' and '.join(own.takes)}"
            if at in buildable:
                cause = f"its {own.gives} is no answer, and leads to none"
            found[own.name] = (
                f"{place_of(own.code)}: module '{own.name}' can never be used: {cause}"
            )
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
            for own in module.mentions(item, Question(question))[:_MENTIONS]:
                yield module.bound_to(own.choice), replace(caller, choice=own.choice)


def _checked(module: Module, caller: Caller, call: Call, input: str) -> Any:
    own = caller.declaration
    given = ", ".join(f"{unwrapped(argument)!r:.40}" for argument in call[1:])
    occasion = f"given ({given}) on input {input:.60}"
    try:
        [result] = module.on_each([call]) if module.network else caller.raw([call])
    except Undefined:
        return None
    except InputError as error:
        raise InputError(f"{error}, {occasion}. Return None where it has no value.") from None
    if (wrapped := hashed(result)) is not None and not is_of(unwrapped(wrapped), own.classes):
        raise InputError(
            f"{place_of(own.code)}: module '{own.name}' must give {own.gives}, but gave the "
            f"{type(result).__name__} {result!r:.40}, {occasion}"
        )
    return wrapped
