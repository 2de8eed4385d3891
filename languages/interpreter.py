"""Run many programs on the same inputs, for a language that has no faster way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.answers import Answer, normalise, same
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Packed, Program, unpack
from progsmith.languages.questions import Triplet

Column = tuple[Any, ...]
"""A program's value on each input, or None where it has none."""


@dataclass
class Interpreter:
    """A grader. Programs share their subtrees, so a module runs once on the same arguments."""

    library: Library
    items: Sequence[Any]
    answers: Sequence[Answer]
    _columns: dict[Program, Column] = field(default_factory=dict)
    _values: dict[tuple[int, int, tuple[Any, ...]], Any] = field(default_factory=dict)

    @classmethod
    def of(cls, library: Library, inputs: Mapping[str, Any], triplet: Triplet) -> "Interpreter":
        return cls(library, [inputs[name] for name in triplet.inputs], triplet.answers)

    def __call__(self, programs: Packed) -> Floats:
        return np.array([self.accuracy(unpack(row)) for row in programs])

    def part(self, examples: Sequence[int]) -> "Interpreter":
        items, answers = ([own[at] for at in examples] for own in (self.items, self.answers))
        return Interpreter(self.library, items, answers)

    def accuracy(self, program: Program) -> float:
        column = self.column(program)
        found = {value: normalise(value) for value in set(column) - {None}}
        right = (
            v in found and same(found[v], a) for v, a in zip(column, self.answers, strict=True)
        )
        return sum(right) / len(column) if found else np.nan

    def column(self, program: Program) -> Column:
        if program not in self._columns:
            arguments = map(self.column, self.library.arguments(program))
            rows = zip(range(len(self.items)), *arguments, strict=True)
            self._columns[program] = tuple(self._value(program[0], *row) for row in rows)
        return self._columns[program]

    def _value(self, module: int, example: int, *arguments: Any) -> Any:
        if None in arguments:
            return None
        key = module, example, arguments
        if key not in self._values:
            try:
                value = self.library.modules[module].function(self.items[example], *arguments)
            except Undefined:
                value = None
            self._values[key] = value
        return self._values[key]
