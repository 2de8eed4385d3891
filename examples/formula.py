"""A language of formulas. Try: progsmith demo formula.py"""

import numpy as np
import torch
from torch import Tensor, nn

import progsmith

language = progsmith.DifferentiableLanguage("formula")


@language.rule(cost=1)
def multiply(a: Tensor, b: Tensor) -> Tensor:
    return a * b


@language.rule(cost=1)
def decay(a: Tensor) -> Tensor:
    return torch.exp(-a)


@language.rule(cost=1)
class Add(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(()))  # Fitted afresh for each use.

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return a + self.weight * b


@language.rule(cost=2)
class Wave(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rate = nn.Parameter(0.5 + 2 * torch.rand(()))

    def forward(self, a: Tensor) -> Tensor:
        return torch.sin(self.rate * a)


@language.generator
def spring(folder, size, seed):
    """A damped spring under a load. The humidity has nothing to do with it."""
    rng = np.random.default_rng(seed)
    time, friction, load, humidity = rng.uniform(0, [5, 1, 2, 1], (size, 4)).T
    height = 3 * np.exp(-friction * time) * np.sin(1.7 * time) - 0.8 * load
    table = np.c_[time, friction, load, humidity, height + rng.normal(0, 0.02, size)]
    header = "time,friction,load,humidity,height"
    np.savetxt(folder / "spring.csv", table, "%.4f", ",", header=header, comments="")
