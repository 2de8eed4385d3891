"""The modules that programs are made of, and all that derives from their declarations."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from progsmith.common.errors import InputError, suggest
from progsmith.languages.module import Module, Undefined
from progsmith.languages.program import EMPTY, Program

MAX_ARITY = 2
MAX_MODULES = 500
ROOT = EMPTY
"""In tables indexed by parent, the row of the place that the whole program fills."""

_NAME = re.compile(r"[^\s(),\[]+(?:\[[^\]]*\])?")
_TOKEN = re.compile(rf"{_NAME.pattern}|\S")


@dataclass(frozen=True)
class Step:
    """One module's value while a program ran."""

    module: Module
    arguments: tuple[int, ...]
    """The earlier steps that it read."""
    value: Any


class Library:
    def __init__(self, modules: Iterable[Module], answer_types: Iterable[str]) -> None:
        self.modules = (Module("_", (), "nothing", _empty), *modules)
        if len(self.modules) - 1 > MAX_MODULES:
            raise InputError(f"{len(self.modules) - 1} modules; the limit is {MAX_MODULES}.")
        self.names = [module.name for module in self.modules]
        self.arity = [len(module.takes) for module in self.modules]
        self._index = {name: index for index, name in enumerate(self.names)}
        gives = np.array([module.gives for module in self.modules])
        self.accepts = np.zeros((len(self), MAX_ARITY, len(self)), bool)
        """Whether [parent, argument position, child] agree in type."""
        self.accepts[ROOT, 0] = np.isin(gives, list(answer_types))
        for parent, module in enumerate(self.modules):
            for slot, wanted in enumerate(module.takes):
                self.accepts[parent, slot] = np.isin(gives, wanted.split("|"))

    def __len__(self) -> int:
        return len(self.modules)

    def mismatches(self, program: Program) -> int:
        """Count the places that are empty or hold the wrong type."""
        count = int(not self.accepts[ROOT, 0, program[0]])
        types: list[str] = []
        for index in reversed(program):
            module = self.modules[index]
            for wanted in module.takes:
                found = types.pop()
                count += found != wanted and found not in wanted.split("|")
            types.append(module.gives)
        return count

    def end(self, program: Program, start: int) -> int:
        """Return the position just past the subtree at `start`."""
        missing = 1
        while missing:
            missing += self.arity[program[start]] - 1
            start += 1
        return start

    def arguments(self, program: Program) -> list[Program]:
        """Return the subtrees just below the root."""
        cuts = [1]
        while cuts[-1] < len(program):
            cuts.append(self.end(program, cuts[-1]))
        return [program[start:end] for start, end in itertools.pairwise(cuts)]

    @cached_property
    def shortest(self) -> Program:
        """The shortest well-typed program that gives an answer."""
        trees: dict[int, Program] = {}
        before = None
        while trees != before:
            before = dict(trees)
            for parent in range(1, len(self)):
                slots = self.accepts[parent, : self.arity[parent]]
                options = [[tree for head, tree in before.items() if slot[head]] for slot in slots]
                if all(options):
                    trees[parent] = sum((min(option, key=len) for option in options), (parent,))
        return min((tree for head, tree in trees.items() if self.accepts[ROOT, 0, head]), key=len)

    def format(self, program: Program) -> str:
        texts: list[str] = []
        for module in reversed(program):
            arguments = ", ".join([texts.pop() for _ in range(self.arity[module])])
            texts.append(f"{self.names[module]}({arguments})" if arguments else self.names[module])
        return texts[0]

    def parse(self, text: str) -> Program:
        """Invert `format`."""
        tokens = _TOKEN.findall(text)
        names = [token for token in tokens if token not in ("(", ",", ")")]
        for name in names:
            if name not in self._index:
                raise InputError(f"Unknown module '{name}' in {text}. {suggest(name, self.names)}")
        program = tuple(self._index[name] for name in names)
        try:
            if _TOKEN.findall(self.format(program)) == tokens:
                return program
        except IndexError:
            pass
        raise InputError(f"Brackets or arguments do not match the modules in {text}")

    def parse_trusted(self, text: str) -> Program:
        """Invert `format` with no checks, for the many programs that a store holds."""
        return tuple(map(self._index.__getitem__, _NAME.findall(text)))

    def run(self, program: Program, item: Any) -> Any:
        """Interpret a well-typed program on one input. Raises `Undefined`."""
        values: list[Any] = []
        for index in reversed(program):
            arguments = [values.pop() for _ in range(self.arity[index])]
            values.append(self.modules[index].function(item, *arguments))
        return values[0]

    def trace(self, program: Program, item: Any) -> Sequence[Step]:
        """Like `run`, but return every step. One that has no value ends the list."""
        steps: list[Step] = []
        nodes = iter(program)

        def evaluate() -> int:
            module = self.modules[next(nodes)]
            arguments = tuple([evaluate() for _ in module.takes])
            try:
                value = module.function(item, *(steps[at].value for at in arguments))
            except Undefined as reason:
                steps.append(Step(module, arguments, reason))
                raise
            steps.append(Step(module, arguments, value))
            return len(steps) - 1

        with contextlib.suppress(Undefined):
            evaluate()
        return steps


def _empty(_: Any) -> None:
    raise Undefined("an argument is empty")
