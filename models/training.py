"""A network's weights and its optimiser's state as named arrays, which can be stored and sent."""

import torch

from progsmith.common.arrays import Arrays


def weights_of(network: torch.nn.Module) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in network.state_dict().items()}


def moments_of(optimiser: torch.optim.Optimizer, network: torch.nn.Module) -> Arrays:
    return {
        f"{name}.{moment}": tensor.cpu().numpy()
        for name, parameter in network.named_parameters()
        for moment, tensor in optimiser.state.get(parameter, {}).items()
    }


def put_moments(
    optimiser: torch.optim.Optimizer, network: torch.nn.Module, moments: Arrays, device: str
) -> None:
    parameters = dict(network.named_parameters())
    for key, array in moments.items():
        name, _, moment = key.rpartition(".")
        place = "cpu" if moment == "step" else device
        optimiser.state[parameters[name]][moment] = torch.tensor(array, device=place)
