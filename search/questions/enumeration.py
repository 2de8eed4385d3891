"""Seed a graph by listing small programs, for triplets with examples enough to tell them apart.

A program of eight modules answers by chance until the last of them is in place, which leaves
mutation no slope to climb. But few subprograms differ on a sample of inputs, so all can be tried.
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

_RUNS_ON = 0.8
_FINALISTS, _SEEDS = 40, 3
_MOST_TRIED = 200_000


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
    modules = [at for at in range(1, len(library)) if not library.accepts[ROOT, 0, at]]
    kept: dict[tuple[str, Column], Program] = {}
    for length in range(1, size + 1):
        for program in _programs(library, modules, list(kept.values()), length):
            column = sample.column(program)
            if column.count(None) <= (1 - _RUNS_ON) * len(column):
                kept.setdefault((library.modules[program[0]].gives, column), program)
    return list(kept.values())


def best_programs(examples: Interpreter, settings: EnumerationSettings) -> list[Program]:
    """Try every program on the sample, and the best of them on all the examples."""
    library, sample = examples.library, sample_of(examples, settings)
    parts = distinct_parts(sample, min(settings.part, settings.size - 1))
    roots = np.flatnonzero(library.accepts[ROOT, 0]).tolist()
    programs = (p for n in range(1, settings.size + 1) for p in _programs(library, roots, parts, n))
    finalists = _best(sample, [*itertools.islice(programs, _MOST_TRIED)], _FINALISTS)
    return _best(examples, finalists, _SEEDS)


def _best(examples: Interpreter, programs: list[Program], count: int) -> list[Program]:
    scores = np.nan_to_num([examples.accuracy(program) for program in programs])
    order = sorted(np.flatnonzero(scores), key=lambda at: (-scores[at], len(programs[at])))
    return [programs[at] for at in order[:count]]


def _programs(
    library: Library, modules: list[int], parts: list[Program], length: int
) -> Iterator[Program]:
    """Yield each well-typed program of this length: one of the modules, over some of the parts."""
    for module in modules:
        slots: list[dict[int, list[Program]]] = []
        for accepted in library.accepts[module, : library.arity[module]]:
            slots.append(defaultdict(list))
            for part in parts:
                if accepted[part[0]]:
                    slots[-1][len(part)].append(part)
        for sizes in itertools.product(*slots):
            if 1 + sum(sizes) == length:
                options = (slot[size] for slot, size in zip(slots, sizes, strict=True))
                yield from (sum(chosen, (module,)) for chosen in itertools.product(*options))
