"""Shorten a program for the one input that it answers, by dropping branches that add nothing."""

import contextlib
from collections.abc import Callable, Hashable, Iterator

from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Bound, Program


def trimmed(program: Program, library: Library, answer: Callable[[Program], Hashable]) -> Program:
    """Keep its answer, and all that it binds: a filter may be idle on this input by luck."""
    bound = _bound_in(program)
    shorter = [own for own in _with_one_branch(program, library) if _bound_in(own) == bound]
    for candidate in sorted(shorter, key=len) if bound else ():
        with contextlib.suppress(Undefined):
            if answer(candidate) == answer(program):
                return trimmed(candidate, library, answer)
    return program


def _bound_in(program: Program) -> set[Bound]:
    return {module for module in program if isinstance(module, Bound)}


def _with_one_branch(program: Program, library: Library) -> Iterator[Program]:
    """Put each argument of a module of several in that module's place, where its type fits."""
    for at, module in enumerate(program):
        end = library.end(program, at)
        for argument in library.arguments(program[at:end]) if library.arity[module] > 1 else ():
            if library[argument[0]].gives == library[module].gives:
                yield program[:at] + argument + program[end:]
