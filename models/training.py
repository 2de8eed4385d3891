"""A network's weights and its optimiser's state as named arrays, which can be stored and sent."""

import torch

from progsmith.common.arrays import Arrays, under


def weights_of(network: torch.nn.Module) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in network.state_dict().items()}


def moments_of(optimiser: torch.optim.Optimizer, network: torch.nn.Module) -> Arrays:
    return {
        f"{name}.{moment}": tensor.cpu().numpy()
        for name, parameter in network.named_parameters()
        for moment, tensor in optimiser.state.get(parameter, {}).items()
    }


def put_moments(
    optimiser: torch.optim.Optimizer, network: torch.nn.Module, moments: Arrays, device: str = ""
) -> None:
    """Invert `moments_of`. Torch moves each moment to where its optimiser needs it."""
    names = {parameter: name for name, parameter in network.named_parameters()}
    saved = optimiser.state_dict()
    for at, parameter in enumerate(optimiser.param_groups[0]["params"]):
        if found := under(f"{names[parameter]}.", moments):
            saved["state"][at] = {moment: torch.tensor(array) for moment, array in found.items()}
    optimiser.load_state_dict(saved)
