"""A network that answers yes or no from a masked picture.

A discriminator never changes. An epoch returns a new one, optimiser and all, and depends only on
the seed and the epoch's number. So training can stop after any epoch and go on in another process.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from progsmith.common.arrays import Arrays, Integers, prefixed, under
from progsmith.common.seeds import stream
from progsmith.models.compact import Compact
from progsmith.models.densenet import DenseNet
from progsmith.models.devices import infer_in_batches
from progsmith.models.masked_picture import MaskedPicture
from progsmith.models.settings import DiscriminatorSettings
from progsmith.models.training import loaded, moments_of, put_moments, set_gradient, weights_of

BATCH = 64
"""Examples in a training step."""

_NETWORKS: dict[str, type[Compact | DenseNet]] = {"compact": Compact, "densenet": DenseNet}


@dataclass(frozen=True)
class Discriminator:
    settings: DiscriminatorSettings
    weights: Arrays = field(default_factory=dict)
    moments: Arrays = field(default_factory=dict)
    """The optimiser's state."""
    epochs: int = 0

    def can_give(self, answer: object) -> bool:
        return answer in ("yes", "no")

    def encode(
        self, features: Sequence[MaskedPicture], memo: dict[Any, Any] | None = None
    ) -> Arrays:
        """Put masked pictures in the form that the network trains on."""
        return _NETWORKS[self.settings.network].encode(features, {} if memo is None else memo)

    def trained(
        self,
        data: Arrays,
        answers: Sequence[object],
        rows: Integers,
        seed: int,
        device: str,
        epochs: int = 1,
    ) -> "Discriminator":
        """Return it after more epochs on these rows of the data."""
        torch.manual_seed(seed)
        network = self._network(device).train()
        optimiser = network.optimiser()
        put_moments(optimiser, network, self.moments)
        labels = np.array([answer == "yes" for answer in answers], np.int64)
        tensors = _on(device, data | {"labels": labels})
        for epoch in range(self.epochs, self.epochs + epochs):
            optimiser.param_groups[0]["lr"] = network.rate(epoch)
            order = torch.as_tensor(stream(seed, "epoch", epoch).permutation(rows), device=device)
            for batch in torch.split(order, BATCH):
                set_gradient(network, partial(_loss, network, tensors, batch), len(batch))
                optimiser.step()
        weights, moments = weights_of(network), moments_of(optimiser, network)
        return replace(self, weights=weights, moments=moments, epochs=self.epochs + epochs)

    def answers(self, data: Arrays, rows: Integers, device: str) -> list[bool]:
        network, tensors = self._network(device), _on(device, data)
        chosen = torch.as_tensor(rows, device=device)

        def answer(part: slice) -> list[bool]:
            return _scores(network, tensors, chosen[part]).argmax(1).bool().tolist()

        return infer_in_batches(answer, len(rows), BATCH)

    def frozen(self) -> "Discriminator":
        return replace(self, moments={})

    def to_arrays(self) -> Arrays:
        parts = prefixed("weights/", self.weights) | prefixed("moments/", self.moments)
        return parts | {"epochs": np.array([self.epochs])}

    def with_arrays(self, arrays: Arrays) -> "Discriminator":
        weights, moments = under("weights/", arrays), under("moments/", arrays)
        return Discriminator(self.settings, weights, moments, int(arrays["epochs"][0]))

    def _network(self, device: str) -> Compact | DenseNet:
        return loaded(_NETWORKS[self.settings.network](), self.weights, device)


def _scores(network: nn.Module, data: dict[str, Tensor], rows: Tensor) -> Tensor:
    # bfloat16 has the range of float32, so the loss needs no scaling.
    mixed = rows.is_cuda and torch.cuda.is_bf16_supported()
    with torch.autocast("cuda" if mixed else "cpu", torch.bfloat16, enabled=mixed):
        scores: Tensor = network(data, rows)
    return scores.float()


def _loss(network: nn.Module, data: dict[str, Tensor], batch: Tensor, part: slice) -> Tensor:
    scores, labels = _scores(network, data, batch[part]), data["labels"][batch[part]]
    return nn.functional.cross_entropy(scores, labels, reduction="sum") / len(batch)


def _on(device: str, arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}
