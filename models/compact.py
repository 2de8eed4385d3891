"""A discriminator for CPUs: a relation network over the colour layers of two masked pictures.

Convolutions spend most of their time on blank paper. Here a fixed first layer pools the pixels of
each colour into a few moments, and all that is learned is how layers compare.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from progsmith.models.masked_picture import Mask, MaskedPicture, shown

_LAYERS, _MOMENTS, _WIDTH = 12, 35, 48
_FIRST_LAYERS = 3
_SHARPNESS = 30.0


class Compact(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pair = nn.Sequential(
            nn.Linear(4 * _MOMENTS, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
        )
        self.layer = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.ReLU())
        self.classes = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 2))

    def forward(self, data: dict[str, Tensor], rows: Tensor) -> Tensor:
        """Compare the main layers of the first picture with every layer of the second."""
        layers = data["layers"][rows]
        first = layers[:, 0, :_FIRST_LAYERS, None].expand(-1, -1, _LAYERS, -1)
        second = layers[:, 1, None].expand_as(first)
        present = (first[..., 0] > 0) & (second[..., 0] > 0)
        one, other = first[present], second[present]
        sharp, soft = torch.tanh(_SHARPNESS * (one - other)), torch.tanh(4 * (one - other))
        found = self.pair(torch.cat([one, other, sharp, soft], 1))
        pairs = found.new_zeros(*present.shape, _WIDTH)
        pairs[present] = found
        each = self.layer(torch.cat([pairs.sum(2) / 2, pairs.amax(2)], 2))
        area = layers[:, 0, :_FIRST_LAYERS, :1] ** 4
        scores: Tensor = self.classes((each * area).sum(1) / area.sum(1).clamp(min=1e-12))
        return scores

    @staticmethod
    def encode(views: Sequence[MaskedPicture], memo: dict[Any, Any]) -> dict[str, NDArray[Any]]:
        """`memo` keeps the layers of each picture and mask, for as long as the pictures live."""
        from progsmith.models.colour_layers import colour_layers  # DenseNet needs no Numba.

        def layers(picture: NDArray[np.uint8], mask: Mask) -> Any:
            if (id(picture), mask) not in memo:
                memo[id(picture), mask] = np.zeros((_LAYERS, _MOMENTS), np.float32)
                colour_layers(picture, shown(picture, mask), memo[id(picture), mask])
            return memo[id(picture), mask]

        return {"layers": np.array([[layers(s.picture, m) for m in s.masks] for s in views])}

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), self.rate(0), weight_decay=0.1)

    @staticmethod
    def rate(epoch: int) -> float:
        return float(0.005 / 3 ** (max(0, epoch - 8) // 4))
