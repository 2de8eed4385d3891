import numpy as np
import pytest
import torch

from progsmith.models.training import moments_of, put_moments, set_gradient, weights_of

OPTIMISERS = {
    "fused AdamW": lambda parameters: torch.optim.AdamW(parameters, fused=True),
    "Adam": torch.optim.Adam,
    "AdaGrad": lambda parameters: torch.optim.Adagrad(parameters, foreach=True),
    "SGD": lambda parameters: torch.optim.SGD(parameters, momentum=0.9),
}


@pytest.mark.parametrize("device", ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_restored_optimiser_goes_on_as_an_unbroken_one(name, device):
    def trained(is_restored):
        torch.manual_seed(0)
        network = torch.nn.Linear(3, 2).to(device)
        optimiser = OPTIMISERS[name](network.parameters())
        for inputs in torch.randn(4, 5, 3).to(device):
            if is_restored:
                moments = moments_of(optimiser, network)
                optimiser = OPTIMISERS[name](network.parameters())
                put_moments(optimiser, network, moments)
            network.zero_grad()
            network(inputs).square().sum().backward()
            optimiser.step()
        return weights_of(network)

    np.testing.assert_equal(trained(True), trained(False))


def test_a_gradient_is_whole_though_memory_runs_out_part_way():
    network, inputs, sizes = torch.nn.Linear(3, 2), torch.randn(8, 3), []

    def loss(part):
        sizes.append(len(inputs[part]))
        np.empty(2**60 if part.stop == 8 and sizes[-1] > 2 else 1, np.uint8)
        return network(inputs[part]).square().sum()

    set_gradient(network, loss, 8)
    [whole] = torch.autograd.grad(network(inputs).square().sum(), network.weight)
    torch.testing.assert_close(network.weight.grad, whole)
    assert sizes == [8, 4, 4, 2, 2, 2, 2]
