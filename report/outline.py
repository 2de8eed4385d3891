"""The shape of a printed program, read without its language, so that any run can be drawn."""

import re
from dataclasses import dataclass

from progsmith.common.errors import InputError
from progsmith.languages.syntax import QUOTED, Node, parse

_TERM = re.compile(rf'(?:[-+] )?(?:{QUOTED}|\((?:{QUOTED}|[^)"])*\)|[^\s"])+')
_MAX_NODES = 200
_ROLES = ("≥ 0?", "then", "else")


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
    """Return None for text that is no program, and for a program too large to draw."""
    try:
        root, _ = parse(program)
    except InputError:
        return None
    return _outline(root) if _size(root) <= _MAX_NODES else None


def without_numbers(program: str) -> str:
    """Return a program with no weights, or as it is if it has none."""
    outline = read_outline(program) if "[" in program else None
    return str(outline or program)


def _outline(node: Node, role: str = "") -> Outline:
    roles = _ROLES if node.is_conditional else [""] * len(node.arguments)
    return Outline(node.name, node.detail[1:-1], tuple(map(_outline, node.arguments, roles)), role)


def _size(node: Node) -> int:
    return 1 + sum(map(_size, node.arguments))
