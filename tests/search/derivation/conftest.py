"""A grammar that has nothing to do with sequences: formulas in two variables."""

import numpy as np
import pytest
import torch
from reference.tensor_problem import TensorProblem

from progsmith.common.settings import configure
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule
from progsmith.search.derivation.schedule import Schedule
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.settings import SearchSettings


def normal(size):
    return lambda rng: rng.normal(0, 0.5, size).astype(np.float32)


def network(p, x):
    return torch.tanh(x @ p[:12].view(2, 6) + p[12:18]) @ p[18:]


RULES = [
    Rule("x", "n", (), lambda p, x: p * x[:, 0], initial=normal(1)),
    Rule("y", "n", (), lambda p, x: p * x[:, 1], initial=normal(1)),
    Rule("add", "n", ("n", "n"), lambda _, x, a, b: a(x) + b(x)),
    Rule("times", "n", ("n", "n"), lambda _, x, a, b: a(x) * b(x)),
]
QUICK = {
    "program.depth": 3,
    "program.epochs": 4,
    "program.rate": 0.2,
    "graph.attempts": 1,
    "graph.epochs": 3,
    "graph.rate": 0.1,
    "baseline.programs": 21,
}
SCHEDULE = Schedule(looks=2, split_epochs=2, final_epochs=5)


@pytest.fixture
def formula_search():
    """Make a search for 2xy + x."""

    def make(strategy="derivation", changes=(), extra_rules=(), seed=0):
        inputs = torch.randn(6, 50, 2, generator=torch.Generator().manual_seed(0))
        batches = [(x, 2 * x[:, 0] * x[:, 1] + x[:, 0]) for x in inputs]
        stand_in = Rule("network", "n", (), network, initial=normal(24))
        problem = TensorProblem(
            DifferentiableGrammar("n", [*RULES, *extra_rules], [stand_in]),
            batches[:5],
            batches[5],
            torch.nn.functional.mse_loss,
            lambda found, wanted: float(1 - (found - wanted).square().mean() / wanted.var()),
        )
        settings = configure(SearchSettings(), QUICK | dict(changes))
        return Search(problem, settings, strategy, seed, SCHEDULE)

    return make
