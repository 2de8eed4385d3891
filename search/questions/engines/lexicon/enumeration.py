"""Seed a graph by listing small programs, and merging observationally equivalent parts.

A program of eight modules answers by chance until the last of them is in place, so mutation
gets no hint of it. But few subprograms differ on a sample of inputs, so all can be tried.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from progsmith.languages.interpreter import Column, Interpreter
from progsmith.languages.library import ROOT, Library
from progsmith.languages.program import Program
from progsmith.search.questions.settings import QuestionSettings

_SAMPLE = 32  # Examples on which two subprograms must differ to both be kept.
_RUNS_ON = 0.8
_FINALISTS, _SEEDS = 40, 3
_MOST_TRIED = 200_000

_Tree = tuple[int, tuple[Program, ...]]
"""A module and its arguments."""


def sample_of(examples: Interpreter) -> Interpreter:
    count = len(examples.items)
    return examples.part(np.linspace(0, count - 1, min(count, _SAMPLE)).astype(int).tolist())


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
    examples: Interpreter, settings: QuestionSettings, canonical: Callable[[Program], Program]
) -> tuple[list[Program], int]:
    """Try every program on a sample, and the best on all the examples. Say how many were run."""
    library, sample, size = examples.library, sample_of(examples), settings.enumeration.size
    parts = distinct_parts(sample, min(settings.enumeration.part, size - 1))
    roots = np.flatnonzero(library.accepts[ROOT, 0]).tolist()
    trees = (t for n in range(1, size + 1) for t in _trees(library, roots, parts, n))
    scores: dict[Program, float] = {}
    for module, arguments in itertools.islice(trees, _MOST_TRIED):
        columns = [*map(sample.column, arguments)]
        column, root = sample.apply(module, columns), library.modules[module]
        is_idle = column in columns and root.can_take(root.gives)
        if not is_idle and (score := sample.accuracy_of(column)) > 0:
            scores[sum(arguments, (module,))] = score
    finalists: dict[Program, Program] = {}
    for program in _best_first(scores):
        finalists.setdefault(canonical(program), program)
        if len(finalists) == _FINALISTS:
            break
    scores = {program: examples.accuracy(program) for program in finalists.values()}
    best = _best_first(scores)[: max(settings.fits.keep, _SEEDS)]
    return [p for p in best if len(p) <= settings.graph.max_size], sample.applications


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
