"""The modules that programs are made of, and all that derives from their declarations."""

import contextlib
import copy
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from progsmith.common.errors import InputError, require_known
from progsmith.data.answers import Answer, same_answer
from progsmith.languages import syntax
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.module import Module, Network, Undefined, as_written, read_choice
from progsmith.languages.program import EMPTY, Bound, Program

MAX_MODULES = 500
ROOT = EMPTY
"""In tables indexed by parent, the row of the place that the whole program fills."""

_HEAD = rf"[^\s(),\[]+(?:{syntax.RAW_DETAIL})?"

NEEDLESS = "needless"
"""The trait of a value that a plainer step gives too. The builder leaves such a step out."""

Traits = Callable[[Any, str, Any], Sequence[str]]
"""Gives the labels of a value, of some type, on some input."""


@dataclass(frozen=True)
class Step:
    """One module's value while a program ran."""

    module: Module
    arguments: tuple[int, ...]
    """The earlier steps that it read."""
    value: Any


class Library:
    def __init__(
        self,
        modules: Iterable[Module],
        answer_types: Iterable[str],
        same_answer: Callable[[Any, Answer], bool] = same_answer,
        traits: Traits | None = None,
        supplies: Callable[[Any, Answer], bool | None] | None = None,
        in_words: Callable[[Sequence[Step], Any], str | None] | None = None,
    ) -> None:
        self.traits, self.supplies, self.in_words = traits or _no_traits, supplies, in_words
        self.same_answer = same_answer
        """Whether a program's value, unwrapped, is an answer in normal form."""
        declared = list(modules)
        self.modules = (Module("_", (), "nothing", _empty), *_with_copies(declared))
        if len(self.modules) - 1 > MAX_MODULES:
            raise InputError(f"{len(self.modules) - 1} modules; the limit is {MAX_MODULES}.")
        self.names = [module.name for module in self.modules]
        self.arity = [len(module.takes) for module in self.modules]
        self._index = {name: index for index, name in enumerate(self.names)}
        self.bound = [at for at, module in enumerate(self.modules) if module.bind]
        """The modules that each question binds to values of its own."""
        # Only a bound module's detail is JSON, in which quotes may hide a bracket.
        bound_heads = (re.escape(self.names[at]) + syntax.DETAIL for at in self.bound)
        self._head = re.compile("|".join([*bound_heads, _HEAD]))
        self._unbound = {name: at for name, at in self._index.items() if at not in self.bound}
        self.slots = max(2, *self.arity)
        """Argument positions in each table. Stored weights have two or more."""
        self.originals = [self._index[module.name] for module in declared]
        originals = list(zip(self.originals, declared, strict=True))
        self.copies = {at: range(at + 1, at + 1 + m.copies) for at, m in originals if m.copies}
        """For each module that questions train copies of, where those copies stand."""
        self.shared_networks = [at for at, m in originals if m.network and not m.copies]
        """The trainable modules that all questions train together."""

        gives = np.array([module.gives for module in self.modules])
        self.accepts = np.zeros((len(self), self.slots, len(self)), bool)
        """Whether [parent, argument position, child] agree in type."""
        self.accepts[ROOT, 0] = np.isin(gives, list(answer_types))
        for parent, module in enumerate(self.modules):
            for slot, wanted in enumerate(module.takes):
                self.accepts[parent, slot] = np.isin(gives, wanted.split("|"))

    def __len__(self) -> int:
        return len(self.modules)

    def __getitem__(self, at: int) -> Module:
        """Return a module of a program, bound as it is there."""
        return self.modules[at].bound_to(at.choice) if isinstance(at, Bound) else self.modules[at]

    def mismatches(self, program: Program) -> int:
        """Count the places that are empty or hold the wrong type."""
        return sum(not self.accepts[link] for link in self.links(program))

    def first_mismatch(self, program: Program) -> str | None:
        for parent, slot, child in self.links(program):
            if not self.accepts[parent, slot, child]:
                found = f"{self.names[child]} gives {self.modules[child].gives}"
                if parent == ROOT:
                    return f"{found}, which is no answer"
                return f"{self.names[parent]} takes {self.modules[parent].takes[slot]}, but {found}"
        return None

    def links(self, program: Program) -> Iterator[tuple[int, int, int]]:
        """Yield each module after its parent and its position there."""
        places = [(ROOT, 0)]
        for module in program:
            yield *places.pop(), module
            places += ((module, slot) for slot in reversed(range(self.arity[module])))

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
    def shortest_trees(self) -> dict[int, Program]:
        """The shortest well-typed tree under each module that has one."""
        trees: dict[int, Program] = {}
        before = None
        while trees != before:
            before = dict(trees)
            for parent in range(1, len(self)):
                slots = self.accepts[parent, : self.arity[parent]]
                options = [[tree for head, tree in before.items() if slot[head]] for slot in slots]
                if all(options):
                    trees[parent] = sum((min(option, key=len) for option in options), (parent,))
        return trees

    @cached_property
    def shortest(self) -> Program:
        """The shortest well-typed program that gives an answer."""
        trees = self.shortest_trees.items()
        return min((tree for head, tree in trees if self.accepts[ROOT, 0, head]), key=len)

    def usable(self) -> set[int]:
        """Return the modules that some well-typed program holds."""
        reached, parents = set[int](), {ROOT}
        while parents:
            below = np.flatnonzero(self.accepts[list(parents)].any((0, 1))).tolist()
            parents = (set(below) & self.shortest_trees.keys()) - reached
            reached |= parents
        return reached

    def replacing(self, modules: Iterable[Module]) -> "Library":
        """Return the library with these modules in place of those of the same names."""
        library, new = copy.copy(self), {module.name: module for module in modules}
        library.modules = tuple(new.get(module.name, module) for module in self.modules)
        return library

    def only(self, names: Iterable[tuple[str, str]]) -> "Library":
        """Return a library of these modules, if it has them, each under the name beside it.

        An answer is no argument there, unless it is all that a module takes.
        """
        answers = {self.modules[at].gives for at in np.flatnonzero(self.accepts[ROOT, 0])}

        def narrowed(module: Module, name: str) -> Module:
            kinds = (
                "|".join(sorted({*kind.split("|")} - answers)) or kind for kind in module.takes
            )
            return replace(module, name=name, takes=tuple(kinds))

        found = ((self._index.get(name), called) for name, called in names)
        modules = [narrowed(self.modules[at], called) for at, called in found if at]
        hooks = self.same_answer, self.traits, self.supplies, self.in_words
        return Library(modules, answers, *hooks)

    @property
    def has_networks(self) -> bool:
        return bool(self.shared_networks or self.copies)

    def original_of(self, module: int) -> int | None:
        """Return the module that this one is, or is a copy of, if questions train copies of it."""
        return next((at for at, copies in self.copies.items() if module in (at, *copies)), None)

    def with_network(self, at: int, network: Network) -> "Library":
        """Return the library in which this module, or this copy of one, answers with `network`."""
        return self.replacing([replace(self.modules[at], network=network, copies=0)])

    def format(self, program: Program) -> str:
        texts: list[str] = []
        for module in reversed(program):
            arguments = ", ".join([texts.pop() for _ in range(self.arity[module])])
            name = self.names[module]
            name += as_written(module.choice) if isinstance(module, Bound) else ""
            texts.append(f"{name}({arguments})" if arguments else name)
        return "".join(texts[-1:])

    def parse(self, text: str) -> Program:
        """Invert `format`."""
        root, definitions = syntax.parse(text, self._head.pattern)
        if definitions:
            raise InputError(f"Only a program for sequences has terms after 'where': {text:.80}")
        return tuple(self._modules_in(root))

    def parse_trusted(self, text: str) -> Program:
        """Invert `format` without the grammar's checks, for the many programs of a store."""
        unbound, heads = self._unbound, self._head.findall(text)
        return tuple([unbound[head] if head in unbound else self._named(head) for head in heads])

    def _modules_in(self, node: syntax.Node) -> Iterator[int]:
        try:
            yield (module := self._named(node.name + node.detail))
        except InputError as error:
            raise syntax.error_at(node.start, str(error)) from None
        if node.is_conditional or len(node.arguments) != self.arity[module]:
            cause = f"the arguments do not match '{node.name}', which takes {self.arity[module]}"
            raise syntax.error_at(node.start, cause)
        for argument in node.arguments:
            yield from self._modules_in(argument)

    def _named(self, head: str) -> int:
        name, bracket, rest = head.partition("[")
        if (at := self._index.get(name)) is not None and at in self.bound:
            try:
                return Bound(at, read_choice(bracket + rest))
            except (ValueError, RecursionError):
                raise InputError(f'{name} needs a value, as in {name}["text"]') from None
        return self._index[require_known("module", head, self._index)]

    def run(self, program: Program, item: Any) -> Any:
        """Interpret a well-typed program on one input. Raises `Undefined`."""
        values: list[Any] = []
        for index in reversed(program):
            arguments = [values.pop() for _ in range(self.arity[index])]
            values.append(self[index].call(item, *arguments))
        return values[0]

    def trace(self, program: Program, item: Any) -> Sequence[Step]:
        """Like `run`, but return every step. One that has no value ends the list."""
        steps: list[Step] = []
        nodes = iter(program)

        def evaluate() -> int:
            module = self[next(nodes)]
            arguments = tuple([evaluate() for _ in module.takes])
            try:
                value = module.call(item, *(steps[at].value for at in arguments))
            except Undefined as reason:
                steps.append(Step(module, arguments, reason))
                raise
            steps.append(Step(module, arguments, value))
            return len(steps) - 1

        with contextlib.suppress(Undefined):
            evaluate()
        return steps

    def plain_trace(self, program: Program, item: Any) -> Sequence[Step]:
        """As a language's hooks see it."""
        return [replace(step, value=unwrapped(step.value)) for step in self.trace(program, item)]

    def reading(self, program: Program, item: Any) -> str:
        """Say what a program does, or write it out if the language has no words for it."""
        steps = self.plain_trace(program, item)
        if not self.in_words or isinstance(steps[-1].value, Undefined):
            return self.format(program)
        return self.in_words(steps, item) or self.format(program)


def _with_copies(modules: Iterable[Module]) -> Iterator[Module]:
    """A copy has no value until a question has trained it."""
    for module in modules:
        yield module
        for number in range(1, module.copies + 1):
            yield replace(module, name=f"{module.name}[{number}]")


def _no_traits(*_: Any) -> Sequence[str]:
    return ()


def _empty(_: Any) -> None:
    raise Undefined("an argument is empty")
