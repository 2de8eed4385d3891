"""A formula, and its one text form: `rule[constants](arguments)`."""

from collections.abc import Iterator
from dataclasses import dataclass

from progsmith.common.errors import InputError
from progsmith.languages import syntax

RESCALE = "rescale"
"""`rescale[a, b](f)` is a * f + b. It is at the top of every formula, and counts as no rule."""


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
    refusal = f"Not a formula as progsmith prints it: {text[:80]}"
    try:
        formula = _formula(syntax.parse(text)[0])
    except ValueError as error:
        raise InputError(f"{refusal} ({error})") from None
    if str(formula) != text:
        raise InputError(refusal)
    return formula


def _formula(node: syntax.Node) -> Formula:
    constants = node.detail[1:-1].split(",") if node.detail else ()
    return Formula(node.name, tuple(map(float, constants)), tuple(map(_formula, node.arguments)))
