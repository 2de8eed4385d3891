from pathlib import Path
from typing import NewType

import numpy as np
import pytest
import torch
from torch import Tensor, nn

from progsmith import DifferentiableLanguage, InputError
from progsmith.jobs.formulas.learner import FormulaLearner
from progsmith.languages import plugins
from progsmith.languages.formulas.algebra import equation, source
from progsmith.languages.formulas.text import parse
from progsmith.search.derivation.search import STRATEGIES
from progsmith.search.derivation.state import Phase

EXAMPLE = Path(__file__).parents[3] / "examples" / "formula.py"
Truth = NewType("Truth", Tensor)
QUICK = {"graph.depth": 2, "graph.epochs": 1, "program.refinements": 8}


def divide(a: Tensor, b: Tensor) -> Tensor:
    return a / b


def log(a: Tensor) -> Tensor:
    return a.log()


def when(test: Truth, a: Tensor) -> Tensor:
    return test * a


class Above(nn.Module):
    def __init__(self):
        super().__init__()
        self.line = nn.Linear(1, 1)

    def forward(self, a: Tensor) -> Truth:
        return self.line(a[:, None])[:, 0].sigmoid()


class Curve(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(1, 12), nn.Tanh(), nn.Linear(12, 1))

    def forward(self, a: Tensor) -> Tensor:
        return self.layers(a[:, None])[:, 0]


@pytest.fixture
def search_for(tmp_path):
    def prepare(function, rules, changes=(), strategy="derivation", scale=1):
        a, b = np.random.default_rng(0).uniform([0.5, -2], [3, 2], (150, 2)).T
        table = np.c_[scale * a, b, function(a, b)]
        np.savetxt(tmp_path / "t.csv", table, "%.8g", ",", header="a,b,y", comments="")
        language = DifferentiableLanguage("mine", settings=QUICK)
        for rule in rules:
            language.rule(rule)
        return FormulaLearner.prepare(language, tmp_path, None, dict(changes), strategy).search(0)

    return prepare


def test_the_example_is_short_and_its_planted_formula_is_found(tmp_path):
    assert len(EXAMPLE.read_text(encoding="utf-8").splitlines()) <= 50
    language = plugins.from_file(EXAMPLE).language
    language._generate(tmp_path, 600, 0)
    search = FormulaLearner.prepare(language, tmp_path, None, {}).search(0)
    state = search.start()
    while not (state.chosen and state.chosen.score > 0.999 and state.chosen.rules == 9):
        assert state.phase != Phase.DONE
        state = search.step(state)
    found = equation(parse(state.chosen.program), search.problem.schema)
    assert "sin(" in found and "exp(" in found and "humidity" not in found


def test_it_finds_a_formula_in_large_units_among_rules_that_are_not_always_defined(search_for):
    search = search_for(lambda a, b: 5e4 * b / a + 1e6, [divide, log], scale=1e5)
    state = search.run()
    found = equation(parse(state.chosen.program), search.problem.schema)
    assert found == "y = 50000 * (b / (1e-05 * a)) + 1000000"
    assert state.dropped and len(set(state.dropped)) == len(state.dropped)


def test_a_clock_is_measured_from_its_start_in_the_search_and_in_the_export(tmp_path):
    seconds, load = np.arange(0, 600, 4), np.random.default_rng(0).uniform(0, 9, 150)
    table = np.c_[1_712_345_678 + seconds, load, seconds * load]
    np.savetxt(tmp_path / "t.csv", table, "%.6f", ",", header="clock,load,y", comments="")
    language = plugins.from_file(EXAMPLE).language
    search = FormulaLearner.prepare(language, tmp_path, None, QUICK).search(0)
    chosen, schema = search.run().chosen, search.problem.schema
    assert chosen.score > 0.9999
    assert "(clock - 1712345678)" in equation(parse(chosen.program), schema)
    exec(source(parse(chosen.program), schema), exported := {})
    predicted = exported["predict"]({"clock": table[:, 0], "load": load})
    assert predicted == pytest.approx(table[:, 2], abs=1)


def test_it_fits_the_constants_of_a_rule_of_another_type(search_for):
    chosen = search_for(lambda a, b: a / (1 + np.exp(1 - 3 * b)), [when, Above]).run().chosen
    assert chosen.derivation == ("when", "above", "b", "a")
    assert parse(chosen.program).arguments[0].arguments[0].constants == pytest.approx((3, -1), 0.01)


def test_a_module_with_many_parameters_is_trained_by_gradient(search_for):
    chosen = search_for(lambda a, b: b * b, [Curve], {"program.depth": 2}).run().chosen
    assert chosen.derivation == ("curve", "b") and chosen.score > 0.99


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_every_strategy_serves_a_users_language(search_for, strategy):
    few = {"baseline.programs": 6}
    assert search_for(lambda a, b: b / a, [divide], few, strategy).run().chosen.score > 0.999


def test_a_bad_rule_stops_a_search_before_it_begins(search_for):
    def sign(a: Tensor) -> Tensor:
        return torch.sign(a)

    with pytest.raises(InputError, match="'sign' gives no gradient"):
        search_for(lambda a, b: a, [sign])
