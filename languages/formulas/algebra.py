"""Write a formula out as algebra, by putting each rule's own body in its place.

These expressions are only ever printed. They are never run.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.printable import printable
from progsmith.languages.formulas.schema import FormulaSchema
from progsmith.languages.formulas.text import RESCALE, Formula
from progsmith.languages.syntax import QUOTED

EXPORT_FORMAT = 1

_LIBRARIES = ("torch", "math")
_EXPORT = '''\
# A formula learned by progsmith. It needs only PyTorch: call predict(table).
#
# {equation}

import math

import torch

FORMAT_VERSION = {version}
COLUMNS = {columns!r}


def tensor(values):
    return torch.tensor(values, dtype=torch.float64)


def predict(table):
    """Return a number for each row. `table[name]` is a column, for each name in COLUMNS."""
    return ({body}).numpy()
'''


def body_of(function: Any, constants: Sequence[str] | None) -> str | None:
    """Return a function's body, if that is one expression of its arguments, torch and math.

    A method may also read the `constants` of its `self`.
    """
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function.__code__))).body
    except (OSError, SyntaxError, ValueError):
        return None
    if not isinstance(definition, ast.FunctionDef):
        return None
    statements = definition.body[ast.get_docstring(definition) is not None :]
    last = statements[0] if len(statements) == 1 else None
    if not isinstance(last, ast.Return) or last.value is None:
        return None
    names = [argument.arg for argument in definition.args.posonlyargs + definition.args.args]
    if constants is not None:
        names = names[1:] + [f"{names[0]}.{name}" for name in constants]
    holes = {name: ast.Name(f"_{at}") for at, name in enumerate(names)}
    body = _Substitution(holes).visit(last.value)
    others = {n.id for n in ast.walk(body) if isinstance(n, ast.Name) and n not in holes.values()}
    modules = {getattr(function.__globals__.get(name), "__name__", None) for name in others}
    return ast.unparse(body) if modules == others <= set(_LIBRARIES) else None


def equation(formula: Formula, schema: FormulaSchema) -> str:
    """Return the formula for people to read."""
    text = ast.unparse(_written(formula, schema, ast.Name, _number))
    shorter = {"+ -": "- ", "torch.": "", "math.": ""}
    tidied = re.sub(rf"{QUOTED}|\+ -|\b(torch|math)\.", lambda m: shorter.get(m[0], m[0]), text)
    return f"{schema.target} = {tidied}"


def source(formula: Formula, schema: FormulaSchema) -> str:
    """Return a Python file that predicts the same."""
    names = list(dict.fromkeys(formula.names()))
    for rule in schema.rules:
        if rule.name in names and rule.algebra is None:
            raise InputError(
                f"The rule '{rule.name}' cannot be exported. Its body must be one `return` that "
                "reads only its arguments, torch, math and parameters of one number each."
            )
    body = _written(
        formula,
        schema,
        lambda leaf: ast.Name(f"tensor(list(table[{schema.leaves[leaf]!r}]))"),
        lambda value: ast.Name(f"tensor({value!r})"),
    )
    return _EXPORT.format(
        equation=printable(equation(formula, schema)),
        version=EXPORT_FORMAT,
        columns=[schema.leaves[name] for name in names if name in schema.leaves],
        body=ast.unparse(body),
    )


def _written(
    formula: Formula,
    schema: FormulaSchema,
    column: Callable[[str], ast.expr],
    number: Callable[[float], ast.expr],
) -> ast.expr:
    parts = [_written(argument, schema, column, number) for argument in formula.arguments]
    if formula.name in schema.leaves:
        parts, body = [column(formula.name)], "(_0 - _2)" if formula.constants[1:] else "_0"
        if formula.constants and formula.constants[0] != 1:
            body = f"_1 * {body}"
    elif formula.name == RESCALE:
        slope, offset = formula.constants
        body = ("_0" if slope == 1 else "_1 * _0") + (" + _2" if offset else "")
    elif not (body := next(r.algebra or "" for r in schema.rules if r.name == formula.name)):
        head = ast.Name(str(Formula(formula.name, formula.constants)))
        return ast.Call(head, parts, []) if parts else head
    values = [*parts, *map(number, formula.constants)]
    substitution = _Substitution({f"_{at}": value for at, value in enumerate(values)})
    written: ast.expr = substitution.visit(ast.parse(body, mode="eval").body)
    return written


def _number(value: float) -> ast.expr:
    size = ast.Name(repr(abs(value)).removesuffix(".0"))
    return ast.UnaryOp(ast.USub(), size) if value < 0 else size


@dataclass(frozen=True)
class _Substitution(ast.NodeTransformer):
    values: Mapping[str, ast.expr]

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in self.values:
            return self.values[ast.unparse(node)]
        return self.generic_visit(node)
