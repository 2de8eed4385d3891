"""The LSTM that sequence programs are compared with."""

import torch
from torch import Tensor, nn
from torch.func import functional_call


class Lstm(nn.Module):
    """One layer, and a linear map of its state at every frame."""

    def __init__(self, features: int, units: int, outputs: int) -> None:
        super().__init__()
        self.recurrent = nn.LSTM(features, units)
        self.linear = nn.Linear(units, outputs)

    def forward(self, frames: Tensor) -> Tensor:
        """Map frames x examples x features to frames x examples x outputs."""
        logits: Tensor = self.linear(self.recurrent(frames)[0])
        return logits

    @property
    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def run_with(self, vector: Tensor, frames: Tensor) -> Tensor:
        """Run with all the parameters taken from one vector, as the trainer holds them."""
        shapes = {name: parameter.shape for name, parameter in self.named_parameters()}
        parts = torch.split(vector, [shape.numel() for shape in shapes.values()])
        # cuDNN moves its weights in place, which autograd does not allow for views.
        given = {n: part.view(shapes[n]).clone() for n, part in zip(shapes, parts, strict=True)}
        logits: Tensor = functional_call(self, given, (frames,))
        return logits
