"""The shape of a printed program, read without its language, so that any run can be drawn."""

import re
from collections import deque
from dataclasses import dataclass, replace
from itertools import takewhile

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_CALLED = re.compile(rf'({_QUOTED}|[^\s(),\["]+)(?:\[((?:{_QUOTED}|[^\]"])*|[^\]]*)\])?')
_TOKEN = re.compile(rf"{_CALLED.pattern}|\S")
_TERM = re.compile(rf'(?:[-+] )?(?:{_QUOTED}|\((?:{_QUOTED}|[^)"])*\)|[^\s"])+')
_MAX_NODES = 200


@dataclass(frozen=True)
class Outline:
    name: str
    detail: str = ""
    """What stood in square brackets after the name."""
    arguments: tuple["Outline", ...] = ()
    role: str = ""
    """What it is to an `if`."""

    @property
    def terms(self) -> list[str]:
        """The detail, cut before each sign if it is a sum."""
        return _TERM.findall(self.detail) if "*" in self.detail else [self.detail]

    def __str__(self) -> str:
        """The program without its details."""
        parts = [str(argument) for argument in self.arguments]
        if parts and self.arguments[0].role:
            return "if {} ≥ 0 then {} else {}".format(*parts)
        return f"{self.name}({', '.join(parts)})" if parts else self.name


def read_outline(program: str) -> Outline | None:
    """Read `f[detail](a, b)` and `if a >= 0 then b else c`, up to any `where`.

    Return None for any other text, and for a program too large to draw.
    """
    tokens = deque(takewhile("where".__ne__, (match[0] for match in _TOKEN.finditer(program))))
    if sum(token not in "()," for token in tokens) > _MAX_NODES:
        return None
    try:
        outline = _call(tokens)
    except (IndexError, ValueError):
        return None
    return None if tokens else outline


def without_numbers(program: str) -> str:
    """Return a program with no weights, or as it is if it has none."""
    outline = read_outline(program) if "[" in program else None
    return str(outline or program)


def _call(tokens: deque[str]) -> Outline:
    head = _head(tokens)
    arguments = []
    if head == Outline("if"):
        for role, words in (("≥ 0?", (">=", "0", "then")), ("then", ("else",)), ("else", ())):
            arguments.append(replace(_call(tokens), role=role))
            _expect(tokens, *words)
    elif tokens and tokens[0] == "(":
        while tokens[0] != ")":
            _expect(tokens, "," if arguments else "(")
            arguments.append(_call(tokens))
        _expect(tokens, ")")
    return replace(head, arguments=tuple(arguments))


def _head(tokens: deque[str]) -> Outline:
    match = _CALLED.fullmatch(tokens.popleft())
    if match is None:
        raise ValueError("expected a name")
    return Outline(match[1], match[2] or "")


def _expect(tokens: deque[str], *words: str) -> None:
    if tuple(tokens.popleft() for _ in words) != words:
        raise ValueError(f"expected {words}")
