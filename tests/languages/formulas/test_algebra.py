import runpy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import Tensor, nn

from progsmith import InputError
from progsmith.languages.formulas.algebra import equation, source
from progsmith.languages.formulas.evaluation import evaluate
from progsmith.languages.formulas.meaning import Meaning
from progsmith.languages.formulas.schema import FormulaSchema
from progsmith.languages.formulas.text import Formula, parse


def minus(a: Tensor, b: Tensor) -> Tensor:
    """A docstring is no statement."""
    return a - b


def twice(a: Tensor) -> Tensor:
    half = a / 2
    return 4 * half


class Bump(nn.Module):
    def __init__(self):
        super().__init__()
        self.centre, self.height = nn.Parameter(torch.zeros(())), nn.Parameter(torch.ones(()))

    def forward(self, a: Tensor) -> Tensor:
        return self.height**2 * torch.exp(-((a + self.centre) ** 2))


MEANINGS = {meaning.name: meaning for meaning in (Meaning(c, 1) for c in (minus, twice, Bump))}
NAMES = ["N", "class", "temp_%", 'a "b", (c)[d]', "minus", "größe"]
SCHEMA = FormulaSchema("y", dict.fromkeys(NAMES, 1.0), [m.signature for m in MEANINGS.values()])
NUMBERS = st.sampled_from([-2.5, 1e-7, 0.0, 1.0, 3e4])
SHAPES = st.recursive(
    st.builds(Formula, st.sampled_from(list(SCHEMA.leaves)), st.just(()) | st.tuples(NUMBERS)),
    lambda part: (
        st.builds(Formula, st.just("minus"), st.just(()), st.tuples(part, part))
        | st.builds(Formula, st.just("bump"), st.tuples(NUMBERS, NUMBERS), st.tuples(part))
    ),
    max_leaves=5,
)
FORMULAS = st.builds(Formula, st.just("rescale"), st.tuples(NUMBERS, NUMBERS), st.tuples(SHAPES))


@given(FORMULAS)
def test_a_formula_parses_back_and_its_export_computes_the_same(tmp_path_factory, formula):
    assert parse(str(formula)) == formula
    columns = dict(zip(NAMES, np.random.default_rng(0).normal(size=(6, 4)), strict=True))
    path = tmp_path_factory.getbasetemp() / "exported.py"
    path.write_text(source(formula, SCHEMA), encoding="utf-8")
    exported = runpy.run_path(str(path))["predict"](columns)
    assert exported == pytest.approx(evaluate(formula, SCHEMA, MEANINGS, columns, 4))


def test_an_equation_has_each_rules_body_and_the_brackets_that_it_needs():
    formula = parse(
        'rescale[1.0, -3.0](minus(twice(N), minus("temp_%"[0.01], bump[-1.0, -2.0](N))))'
    )
    assert equation(formula, SCHEMA) == (
        'y = twice(N) - (0.01 * "temp_%" - (-2) ** 2 * exp(-(N - 1) ** 2)) - 3'
    )
    with pytest.raises(InputError, match="'twice' cannot be exported"):
        source(formula, SCHEMA)


@pytest.mark.parametrize("text", ["", "f(a", "f(a b)", "f[x](a)", "a)", "f(" * 5000])
def test_other_text_is_refused(text):
    with pytest.raises(InputError, match="Not a formula"):
        parse(text)
