"""A language's rules and a table's columns, as a grammar for the derivation search."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule, Vector
from progsmith.languages.formulas.schema import NUMBER, FormulaSchema, Signature

if TYPE_CHECKING:
    from torch import Tensor

    from progsmith.languages.formulas.meaning import Meaning

_STAND_IN_UNITS = 8


class Rows(NamedTuple):
    columns: "tuple[Tensor, ...]"
    standard: "Tensor"
    """For the stand-ins: rows x standardised features, and then a column of ones."""


def formula_grammar(
    schema: FormulaSchema, meanings: "Mapping[str, Meaning] | None" = None
) -> DifferentiableGrammar:
    """Without `meanings`, the grammar serves only to read a stored search."""

    def declared(rule: Signature) -> Rule:
        meaning = meanings[rule.name] if meanings else None
        initial = meaning.initial if meaning else partial(_normal, rule.size)
        apply = partial(_apply, meaning)
        return Rule(rule.name, rule.result, tuple(rule.arguments), apply, rule.cost, initial)

    columns = (Rule(n, NUMBER, (), partial(_column, at)) for at, n in enumerate(schema.leaves))
    weights = partial(_normal, (len(schema.leaves) + 2) * _STAND_IN_UNITS)
    kinds = dict.fromkeys([NUMBER, *(rule.result for rule in schema.rules)])
    stand_ins = (Rule("(network)", kind, (), _network, initial=weights) for kind in kinds)
    return DifferentiableGrammar(NUMBER, [*columns, *map(declared, schema.rules)], stand_ins)


def _apply(
    meaning: "Meaning | None",
    constants: "Tensor",
    rows: Rows,
    *arguments: "Callable[[Rows], Tensor]",
) -> "Tensor":
    assert meaning is not None
    return meaning.on_rows(len(rows.columns[0]), constants, [part(rows) for part in arguments])


def _column(at: int, constants: "Tensor", rows: Rows) -> "Tensor":
    return rows.columns[at]


def _network(weights: "Tensor", rows: Rows) -> "Tensor":
    layers = weights.view(-1, _STAND_IN_UNITS)
    return (rows.standard @ layers[:-1]).tanh() @ layers[-1]


def _normal(size: int, rng: np.random.Generator) -> Vector:
    return rng.normal(0, 0.4, size).astype(np.float32)
