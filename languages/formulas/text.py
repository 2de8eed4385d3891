"""A formula, and its one text form: `rule[constants](arguments)`."""

import contextlib
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from progsmith.common.errors import InputError

RESCALE = "rescale"
"""`rescale[a, b](f)` is a * f + b. It is at the top of every formula, and counts as no rule."""

QUOTED = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf'{QUOTED}|\[[^\]]*\]|[^\s(),\["]+|\S')


@dataclass(frozen=True)
class Formula:
    name: str
    constants: tuple[float, ...] = ()
    arguments: tuple["Formula", ...] = ()

    def __str__(self) -> str:
        constants = f"[{', '.join(map(repr, self.constants))}]" if self.constants else ""
        arguments = f"({', '.join(map(str, self.arguments))})" if self.arguments else ""
        return self.name + constants + arguments

    def outline(self) -> str:
        """Return the rules without their numbers."""
        parts = ", ".join(argument.outline() for argument in self.arguments)
        if self.name == RESCALE:
            return parts
        return f"{self.name}({parts})" if parts else self.name

    def names(self) -> Iterator[str]:
        yield self.name
        for argument in self.arguments:
            yield from argument.names()


def parse(text: str) -> Formula:
    tokens = deque([*_TOKEN.findall(text), ""])

    def formula() -> Formula:
        name, arguments = tokens.popleft(), []
        numbers = tokens.popleft()[1:-1].split(",") if tokens[0].startswith("[") else []
        if tokens[0] == "(":
            while tokens.popleft() != ")":
                arguments.append(formula())
        return Formula(name, tuple(map(float, numbers)), tuple(arguments))

    with contextlib.suppress(IndexError, ValueError, RecursionError):
        if str(found := formula()) == text:
            return found
    raise InputError(f"Not a formula as progsmith prints it: {text[:80]}")
