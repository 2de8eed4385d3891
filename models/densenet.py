"""The published discriminator: DenseNet-40, on two masked copies of a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from progsmith.models.masked_picture import SAME_COLOUR, MaskedPicture

_FIRST_FILTERS, _GROWTH, _BLOCKS, _PAIRS = 64, 12, 3, 6
_DROPS = (8, 12, 16, 20)


class DenseNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, _FIRST_FILTERS, 7, stride=2, padding=3, bias=False)
        channels = 2 * _FIRST_FILTERS
        layers: list[nn.Module] = [nn.MaxPool2d(3, stride=2, padding=1)]
        for block in range(_BLOCKS):
            if block:
                layers += [_convolution(channels, channels // 2, 1), nn.AvgPool2d(2)]
                channels //= 2
            layers += [_Bottleneck(channels + pair * _GROWTH) for pair in range(_PAIRS)]
            channels += _PAIRS * _GROWTH
        self.blocks = nn.Sequential(*layers, nn.BatchNorm2d(channels), nn.ReLU())
        self.classes = nn.Linear(channels, 2)

    def forward(self, data: dict[str, Tensor], rows: Tensor) -> Tensor:
        return self.scores(masked(data, rows))

    def scores(self, both: Tensor) -> Tensor:
        """Score no and yes, given [example, mask, channel, row, column]."""
        features = self.first(both.flatten(0, 1)).unflatten(0, (-1, 2)).flatten(1, 2)
        if features.is_cuda:
            features = features.contiguous(memory_format=torch.channels_last)
        scores: Tensor = self.classes(self.blocks(features).mean((2, 3)))
        return scores

    @staticmethod
    def encode(views: Sequence[MaskedPicture], memo: dict[Any, Any]) -> dict[str, NDArray[Any]]:
        """Hold each picture once, and masks as boxes, to be drawn batch by batch on the device."""
        pictures = {id(view.picture): view.picture for view in views}
        places = {key: at for at, key in enumerate(pictures)}
        most = max(len(mask.boxes) for view in views for mask in view.masks)
        boxes = np.zeros((len(views), 2, most, 4), np.int16)
        colours = np.full((len(views), 2, 3), -1, np.int16)
        for at, view in enumerate(views):
            for side, mask in enumerate(view.masks):
                boxes[at, side, : len(mask.boxes)] = mask.boxes
                colours[at, side] = mask.colour or -1
        return {
            "pictures": np.stack(list(pictures.values())),
            "picture": np.array([places[id(view.picture)] for view in views]),
            "boxes": boxes,
            "colours": colours,
        }

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), self.rate(0), momentum=0.9, weight_decay=1e-4)

    @staticmethod
    def rate(epoch: int) -> float:
        return float(0.1 / 10 ** sum(epoch >= drop for drop in _DROPS))


def masked(data: dict[str, Tensor], rows: Tensor) -> Tensor:
    """Return [example, mask, channel, row, column]: inverted, so that what is hidden is zero."""
    pictures, colours = data["pictures"][data["picture"][rows]], data["colours"][rows]
    places = torch.arange(pictures.shape[1], device=pictures.device)
    left, top, right, bottom = data["boxes"][rows][..., None].unbind(-2)
    down, across = (top <= places) & (places < bottom), (left <= places) & (places < right)
    inside = down.transpose(-1, -2).float() @ across.float() > 0
    pixels = pictures.permute(0, 3, 1, 2)[:, None].short()
    off_colour = (pixels - colours[..., None, None]).abs().sum(2, dtype=torch.int16) > SAME_COLOUR
    inside &= ~off_colour | (colours[..., :1, None] < 0)
    return (255 - pixels) * inside[:, :, None] / 255


class _Bottleneck(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = _convolution(channels, 4 * _GROWTH, 1)
        self.grow = _convolution(4 * _GROWTH, _GROWTH, 3)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([features, self.grow(self.narrow(features))], 1)


def _convolution(before: int, after: int, size: int) -> nn.Sequential:
    layer = nn.Conv2d(before, after, size, padding=size // 2, bias=False)
    return nn.Sequential(nn.BatchNorm2d(before), nn.ReLU(), layer)
