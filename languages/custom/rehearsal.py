"""Try each module on sample inputs before a search, so that a fault shows at once."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.languages.blame import place_of
from progsmith.languages.custom.kinds import is_of
from progsmith.languages.custom.modules import CustomModule
from progsmith.languages.custom.values import hold, released
from progsmith.languages.language import Data
from progsmith.languages.library import Library
from progsmith.languages.module import Call, Undefined

_INPUTS, _PASSES, _SECONDS = 12, 5, 3
_VALUES_PER_TYPE = 40


@dataclass(frozen=True)
class Sample:
    module: CustomModule
    call: Call
    result: Any


def rehearse(library: Library, data: Data) -> list[str]:
    """Refuse a module that raises or gives the wrong type. Warn of any that can never be used."""
    for _ in samples(library, data):
        pass
    return never_used(library)


def samples(library: Library, data: Data) -> Iterator[Sample]:
    """Run the modules on each other's results. Slow ones get fewer tries."""
    rng, deadline = np.random.default_rng(0), time.monotonic() + _SECONDS
    names = list(data.inputs)
    for turn in range(_INPUTS):
        name = names[turn * len(names) // _INPUTS]
        values: dict[str, dict[Any, None]] = {}
        for module in library.modules[1:] * _PASSES:
            assert isinstance(module, CustomModule)
            options = [[v for k in t.split("|") for v in values.get(k, ())] for t in module.takes]
            if not all(options):
                continue
            call = data.inputs[name], *(own[rng.integers(len(own))] for own in options)
            if (result := _checked(module, call, name)) is not None:
                yield Sample(module, call, result)
                if len(found := values.setdefault(module.gives, {})) < _VALUES_PER_TYPE:
                    found[result] = None
            if time.monotonic() > deadline:
                return


def never_used(library: Library) -> list[str]:
    buildable, usable = library.shortest_trees, library.usable()
    if not usable:
        raise InputError("No program can give an answer. Check the modules' types, and answers=.")
    found = {}
    for at, module in enumerate(library.modules):
        if isinstance(module, CustomModule) and at not in usable:
            own = module.function.declaration
            cause = f"no program can pass it {' and '.join(own.takes)}"
            if at in buildable:
                cause = f"its {own.gives} is no answer, and leads to none"
            found[own.name] = (
                f"{place_of(own.code)}: module '{own.name}' can never be used: {cause}"
            )
    return list(found.values())


def _checked(module: CustomModule, call: Call, input: str) -> Any:
    own = module.function.declaration
    given = ", ".join(f"{released(argument)!r:.40}" for argument in call[1:])
    occasion = f"given ({given}) on input {input:.60}"
    try:
        [result] = module.function.raw([call])
    except Undefined:
        return None
    except InputError as error:
        raise InputError(f"{error}, {occasion}. Return None where it has no value.") from None
    if (held := hold(result)) is not None and not is_of(released(held), own.classes):
        raise InputError(
            f"{place_of(own.code)}: module '{own.name}' must give {own.gives}, but gave the "
            f"{type(result).__name__} {result!r:.40}, {occasion}"
        )
    return held
