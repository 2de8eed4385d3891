"""Train a network whose weights and optimiser state are arrays, which can be stored and sent."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

import torch
from torch.optim import Optimizer

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.models.devices import with_smaller_batches
from progsmith.models.weights import AveragedWeights

_Batch = TypeVar("_Batch")
Weights = TypeVar("Weights", bound=AveragedWeights)
_Network = TypeVar("_Network", bound=torch.nn.Module)


def stepped(
    start: Weights,
    network: torch.nn.Module,
    optimisers: Mapping[str, Optimizer],
    batches: Iterable[_Batch],
    prepare_step: Callable[[_Batch, int], float],
    seed: int,
) -> Weights:
    """Take a step on each batch. `optimisers` are keyed by the prefix of their moments.

    `prepare_step` is given a batch and the step's number, from 1. It sets the gradient and
    the rate, and returns the share that the step is to have in the average.
    """
    parameters, steps = dict(network.named_parameters()), start.steps
    average = {n: torch.tensor(start.weights[n], device=p.device) for n, p in parameters.items()}
    for prefix, optimiser in optimisers.items():
        put_moments(optimiser, network, under(prefix, start.moments))
    torch.manual_seed(seed)
    for steps, batch in enumerate(batches, start.steps + 1):
        share = prepare_step(batch, steps)
        for optimiser in optimisers.values():
            optimiser.step()
        for name, mean in average.items():
            mean.lerp_(parameters[name].detach(), share)
    moments = Arrays()
    for prefix, optimiser in optimisers.items():
        moments |= prefixed(prefix, moments_of(optimiser, network))
    means = {name: mean.cpu().numpy() for name, mean in average.items()}
    latest = weights_of(network)
    return replace(start, weights=means, latest=latest, moments=moments, steps=steps)


def set_gradient(
    network: torch.nn.Module, loss: Callable[[slice], torch.Tensor], count: int
) -> None:
    """Sum the gradient of `loss` over slices of a batch, which are halved while memory runs out."""

    def in_parts(size: int) -> None:
        network.zero_grad()
        for start in range(0, count, size):
            torch.autograd.backward(loss(slice(start, start + size)))

    with_smaller_batches(in_parts, count)


def loaded(network: _Network, weights: Arrays, device: str) -> _Network:
    """Return it on the device, ready to answer. Given no weights, it keeps its random ones."""
    if weights:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.to(device).eval()


def weights_of(network: torch.nn.Module) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in network.state_dict().items()}


def moments_of(optimiser: Optimizer, network: torch.nn.Module) -> Arrays:
    return {
        f"{name}.{moment}": tensor.cpu().numpy()
        for name, parameter in network.named_parameters()
        for moment, tensor in optimiser.state.get(parameter, {}).items()
    }


def put_moments(optimiser: Optimizer, network: torch.nn.Module, moments: Arrays) -> None:
    """Invert `moments_of`. Torch moves each moment to where its optimiser needs it."""
    names = {parameter: name for name, parameter in network.named_parameters()}
    saved = optimiser.state_dict()
    for at, parameter in enumerate(optimiser.param_groups[0]["params"]):
        if found := under(f"{names[parameter]}.", moments):
            saved["state"][at] = {moment: torch.tensor(array) for moment, array in found.items()}
    optimiser.load_state_dict(saved)
