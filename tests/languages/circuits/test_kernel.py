import itertools

import numpy as np
import pytest
import torch

from progsmith.languages.circuits.generator import problem_text
from progsmith.languages.circuits.relaxation import Relaxation
from progsmith.languages.circuits.source import Source
from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.differentiable.layout import Layout
from progsmith.search.derivation.trainer import softmax_edges

PLAIN = {
    "and": torch.minimum,
    "or": torch.maximum,
    "xor": lambda a, b: a + b - 2 * a * b,
    "not": lambda a: 1 - a,
    "ite": lambda c, a, b: c * a + (1 - c) * b,
}


class Torch:
    columns = torch.tensor(list(itertools.product([0.0, 1.0], repeat=3))).T

    def apply(self, rule, arguments):
        return PLAIN[rule.head](*arguments) if arguments else self.columns["cba".index(rule.head)]


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_matches_the_published_semantics_in_torch(seed):
    gates = [*((gate, "S", "S") for gate in ("and", "or", "xor")), ("not", "S")]
    rules = {"S": [*"abc", *gates, ("ite", "S", "S", "S")]}
    problem = Source("p", problem_text("abc", ("xor", "a", ("and", "b", "c")), rules)).problem
    relaxation = Relaxation(problem, problem.goals[0], range(8))
    layout = Layout(Graph(relaxation.grammar).unfolded(3, 3))
    logits = np.random.default_rng(seed).normal(size=layout.size).astype(np.float32)
    weights = softmax_edges(logits, layout.bounds)

    leaf = torch.tensor(weights, requires_grad=True)
    loss = (layout.evaluate(leaf, Torch()) - torch.tensor(relaxation.targets)).square().mean()
    loss.backward()

    tape = relaxation.objective(layout)
    assert tape.quality(weights) == pytest.approx(1 - loss.item(), abs=1e-6)
    np.testing.assert_allclose(tape.gradient(weights, 0), leaf.grad, atol=1e-6)
