"""Seed a graph by listing small programs, and merging observationally equivalent parts.

A program of eight modules answers by chance until the last of them is in place, so mutation
gets no hint of it. But few subprograms differ on a sample of inputs, so all can be tried.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from progsmith.common.settings import setting
from progsmith.languages.interpreter import Column, Interpreter
from progsmith.languages.library import ROOT, Library
from progsmith.languages.program import Program
from progsmith.search.questions.symmetry import Symmetry

_RUNS_ON = 0.8
_FINALISTS, _SEEDS = 40, 3
_MOST_TRIED = 200_000

_Tree = tuple[int, tuple[Program, ...]]
"""A module and its arguments."""


@dataclass(frozen=True)
class EnumerationSettings:
    size: int = setting(
        0, "Seed graphs with the best programs of up to this size. 0 is off.", 0, 15
    )
    part: int = setting(4, "Modules in an argument of such a program's root, at most.", 1, 14)
    sample: int = setting(32, "Examples on which two subprograms must differ to both be kept.", 1)


def sample_of(examples: Interpreter, settings: EnumerationSettings) -> Interpreter:
    count = len(examples.items)
    return examples.part(
        np.linspace(0, count - 1, min(count, settings.sample)).astype(int).tolist()
    )


def distinct_parts(sample: Interpreter, size: int) -> list[Program]:
    """Return the shortest subprogram for each behaviour, leaving out those that mostly fail."""
    library = sample.library
    modules = np.flatnonzero(library.accepts[ROOT + 1 :].any((0, 1))).tolist()
    kept: dict[tuple[str, Column], Program] = {}
    for length in range(1, size + 1):
        for module, arguments in _trees(library, modules, list(kept.values()), length):
            column = sample.apply(module, [*map(sample.column, arguments)])
            if column.count(None) <= (1 - _RUNS_ON) * len(column):
                kept.setdefault((library.modules[module].gives, column), sum(arguments, (module,)))
    return list(kept.values())


def best_programs(
    examples: Interpreter, settings: EnumerationSettings, count: int, symmetry: Symmetry
) -> tuple[list[Program], int]:
    """Try every program on a sample, and the best on all the examples. Say how many were run."""
    library, sample = examples.library, sample_of(examples, settings)
    parts = distinct_parts(sample, min(settings.part, settings.size - 1))
    roots = np.flatnonzero(library.accepts[ROOT, 0]).tolist()
    trees = (t for n in range(1, settings.size + 1) for t in _trees(library, roots, parts, n))
    scores: dict[Program, float] = {}
    for module, arguments in itertools.islice(trees, _MOST_TRIED):
        columns = [*map(sample.column, arguments)]
        column, own = sample.apply(module, columns), library.modules[module]
        is_idle = column in columns and own.can_take(own.gives)
        if not is_idle and (score := sample.accuracy_of(column)) > 0:
            scores[sum(arguments, (module,))] = score
    finalists: dict[Program, Program] = {}
    for program in _best_first(scores):
        finalists.setdefault(symmetry.canonical(program), program)
        if len(finalists) == _FINALISTS:
            break
    scores = {program: examples.accuracy(program) for program in finalists.values()}
    return _best_first(scores)[: max(count, _SEEDS)], sample.applications


def _best_first(scores: dict[Program, float]) -> list[Program]:
    return sorted(scores, key=lambda program: (-scores[program], len(program)))


def _trees(
    library: Library, modules: list[int], parts: list[Program], length: int
) -> Iterator[_Tree]:
    """Yield each well-typed program of this length: one of the modules, over some of the parts."""
    for module in modules:
        slots: list[dict[int, list[Program]]] = []
        for accepted in library.accepts[module, : library.arity[module]].tolist():
            slots.append(defaultdict(list))
            for part in parts:
                if accepted[part[0]]:
                    slots[-1][len(part)].append(part)
        for sizes in itertools.product(*slots):
            if 1 + sum(sizes) == length:
                options = (slot[size] for slot, size in zip(slots, sizes, strict=True))
                yield from ((module, chosen) for chosen in itertools.product(*options))
