"""Run many programs on the same inputs, for a language that has no faster way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.data.answers import Answer
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import Library
from progsmith.languages.module import Call
from progsmith.languages.program import Packed, Program, unpack

Grader = Callable[[Packed], Floats]
"""Gives each well-typed program's accuracy on some examples, or NaN if it runs on none."""

Graders = Callable[[Sequence[str], Sequence[Answer]], Grader]
"""Makes the grader for the inputs of these names, with these answers."""

Column = tuple[Any, ...]
"""A program's value on each input, or None where it has none."""


@dataclass
class Interpreter:
    """A grader. Programs share their subtrees, so a module runs once on the same arguments."""

    library: Library
    items: Sequence[Any]
    answers: Sequence[Answer]
    applications: int = 0
    """How often a module has been applied to whole columns."""
    _columns: dict[Program, Column] = field(default_factory=dict)
    _features: dict[Program, Column] = field(default_factory=dict)
    _values: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        library: Library,
        inputs: Mapping[str, Any],
        names: Sequence[str],
        answers: Sequence[Answer],
    ) -> "Interpreter":
        return cls(library, [inputs[name] for name in names], answers)

    def __call__(self, programs: Packed) -> Floats:
        return np.array([self.accuracy(unpack(row)) for row in programs])

    def part(self, examples: Sequence[int]) -> "Interpreter":
        items, answers = [self.items[at] for at in examples], [self.answers[at] for at in examples]
        return Interpreter(self.library, items, answers)

    def accuracy(self, program: Program) -> float:
        return self.accuracy_of(self.column(program))

    def accuracy_of(self, column: Column) -> float:
        if column.count(None) == len(column):
            return np.nan
        pairs, same = zip(column, self.answers, strict=True), self.library.same_answer
        return sum(v is not None and same(unwrapped(v), a) for v, a in pairs) / len(column)

    def column(self, program: Program) -> Column:
        if program not in self._columns:
            arguments = [*map(self.column, self.library.arguments(program))]
            self._columns[program] = self.apply(program[0], arguments)
        return self._columns[program]

    def features(self, program: Program) -> Column:
        """Return what the network at a program's root would be given to answer from."""
        if program not in self._features:
            module = self.library.modules[program[0]]
            calls = zip(self.items, *map(self.column, self.library.arguments(program)), strict=True)
            self._features[program] = tuple(
                None if None in call[1:] else module.features([call])[0] for call in calls
            )
        return self._features[program]

    def apply(self, module: int, arguments: Sequence[Column]) -> Column:
        self.applications += 1
        values = self._values
        keys = list(zip([module] * len(self.items), self._firsts, *arguments, strict=True))
        if new := [key for key in dict.fromkeys(keys) if key not in values and None not in key]:
            calls: list[Call] = [(self.items[key[1]], *key[2:]) for key in new]
            values.update(zip(new, self.library[module].on_each(calls), strict=True))
        return tuple(map(values.get, keys))

    @cached_property
    def _firsts(self) -> list[int]:
        """The first example of each one's input, so that a repeat costs nothing."""
        firsts: dict[int, int] = {}
        return [firsts.setdefault(id(item), at) for at, item in enumerate(self.items)]
