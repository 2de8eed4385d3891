from dataclasses import replace

import numpy as np
import torch

from progsmith.languages.differentiable.graph import Graph
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.schedule import Schedule
from progsmith.search.derivation.trainer import Trainer


def test_the_compiled_optimiser_matches_adam_in_torch(formula_search):
    problem = formula_search().problem
    problem = replace(problem, train=problem.train[:1])
    rng = np.random.default_rng(0)
    network = Network.fresh(Graph(problem.grammar).unfolded(2, 3), rng)
    schedule = Schedule(decay=0.0, anneal=False, min_batches=5)
    found = Trainer(problem, schedule).fit(network, 1, 0.01, rng).values

    layout, (inputs, targets) = network.layout, problem.train[0]
    values = torch.tensor(network.values, requires_grad=True)
    adam = torch.optim.Adam([values], 0.01)
    for _ in range(5):
        weights = [values[place].softmax(0) for place in layout.weights.values()]
        mixed = torch.cat([values[: layout.bounds[0]], *weights])
        adam.zero_grad()
        problem.loss(layout.evaluate(mixed, inputs), targets).backward()
        torch.nn.utils.clip_grad_norm_([values], 0.25)
        adam.step()
    np.testing.assert_allclose(found, values.detach(), atol=1e-4)


def test_weights_and_parameters_take_turns_on_separate_data(formula_search):
    problem = formula_search().problem
    rng = np.random.default_rng(0)
    network = Network.fresh(Graph(problem.grammar).unfolded(2, 3), rng)
    turns = Trainer(problem, Schedule(weight_share=0.4))._turns(network, rng)
    first_weight, size = network.layout.bounds[0], network.layout.size
    assert set(turns[::2]) == {(batch, first_weight, size) for batch in (3, 4)}
    assert set(turns[1::2]) == {(batch, 0, first_weight) for batch in (0, 1, 2)}
