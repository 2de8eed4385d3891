from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.sequences import frame_by_frame

from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.training.tensors import TensorGraph, autograd, loss
from progsmith.search.derivation.trainer import softmax_edges

CASES = {
    "seed": st.integers(0, 10**6),
    "classes": st.sampled_from([0, 2, 3]),
    "per_frame": st.booleans(),
}
NO_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def plain_logits(problem, layout, values, batch):
    """Run each example alone and frame by frame, without its padding."""
    features, per_frame = len(problem.splits[0].schema.names), problem.splits[0].schema.per_frame
    frames = torch.tensor(batch.frames[:, :features]).transpose(1, 2)
    alone = [
        frame_by_frame(layout, values, frames[:length, [example]], per_frame)[:, 0]
        for example, length in enumerate(batch.lengths)
    ]
    return torch.nn.utils.rnn.pad_sequence(alone)


def assert_matches_plain(problem, network, graph):
    layout, batch = network.layout, problem.splits[0].train_batches[0]
    values = softmax_edges(network.values, layout.bounds)
    real = batch.weights > 0
    expected = plain_logits(problem, layout, torch.tensor(values), batch).numpy()
    found = graph.outputs(values, batch).transpose(0, 2, 1)
    np.testing.assert_allclose(found[real], expected[real], rtol=1e-3, atol=1e-4)
    expected = autograd(
        lambda v: loss(plain_logits(problem, layout, v, batch), batch), values, "cpu"
    )
    np.testing.assert_allclose(graph.gradient(values, batch), expected, rtol=1e-3, atol=1e-4)


@settings(max_examples=60)
@given(**CASES)
def test_the_kernel_has_the_outputs_and_gradients_of_the_plain_twin(
    random_case, seed, classes, per_frame
):
    problem, network = random_case(seed, classes, per_frame, whole=False)
    assert_matches_plain(problem, network, problem.runnable(network.layout))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NO_CUDA)])
@settings(max_examples=25)
@given(**CASES)
def test_the_torch_path_has_the_outputs_and_gradients_of_the_plain_twin(
    random_case, device, seed, classes, per_frame
):
    problem, network = random_case(seed, classes, per_frame, whole=False)
    graph = TensorGraph(
        network.layout, problem.splits[0].windows, len(problem.splits[0].schema.names), device
    )
    assert_matches_plain(problem, network, graph)


@pytest.mark.parametrize("per_frame", [False, True])
def test_the_torch_path_halves_a_batch_that_does_not_fit_in_memory(random_case, per_frame):
    problem, network = random_case(0, 3, per_frame, whole=False)
    split, graph, refused = problem.splits[0], network.graph, []

    def hungry(rule):
        def meaning(parameters, x, *arguments):
            if len(getattr(x, "lengths", ())) > 1:
                refused.append(rule.name)
                raise torch.OutOfMemoryError("CUDA out of memory")
            return rule.meaning(parameters, x, *arguments)

        return replace(rule, meaning=meaning)

    layout = Layout(Graph(graph.grammar.with_each(hungry), graph.kept))
    halving = TensorGraph(layout, split.windows, len(split.schema.names), "cpu")
    assert_matches_plain(problem, network, halving)
    assert refused


def test_a_fold_that_blows_up_saturates_alike_in_both(random_case):
    problem, network = random_case(0, 2, per_frame=True, whole=True)
    program = problem.grammar.term(["map_prefixes", "fold", "affine:two words"])
    network = type(network).of_term(problem.grammar, program, np.random.default_rng(0))
    network.values[:] = [1.0, 300.0, 0.5]
    graph = problem.runnable(network.layout)
    assert np.abs(graph.outputs(network.values, problem.splits[0].train_batches[0])).max() == 1e4
    assert_matches_plain(problem, network, graph)
