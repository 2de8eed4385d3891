"""The language in torch, for a GPU. Only Fold loops over frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from progsmith.languages.differentiable.grammar import Vector
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.runtime import ACCUMULATOR_LIMIT
from progsmith.languages.sequences.training.examples import Batch
from progsmith.languages.sequences.windows import OFFERED, Window
from progsmith.models.devices import with_smaller_batches


@dataclass(frozen=True)
class FrameReader:
    """Reads features on the last axis."""

    features: Tensor
    accumulator: Tensor | None = None

    def affine(self, parameters: Tensor, columns: Sequence[int], width: int) -> Tensor:
        inputs = self.features[..., list(columns)]
        if self.accumulator is not None:
            inputs = torch.cat([inputs, self.accumulator], dim=-1)
        return self.dense(parameters, inputs, width)

    def columns(self, columns: Sequence[int]) -> Tensor:
        return self.features[..., list(columns)]

    @staticmethod
    def dense(parameters: Tensor, values: Tensor, width: int) -> Tensor:
        rows = parameters.view(width, -1)
        return functional.linear(values, rows[:, :-1], rows[:, -1])


@dataclass(frozen=True)
class SequenceReader:
    """Gives values as labelled positions x examples x classes."""

    frames: Tensor
    """Frames x examples x features."""
    lengths: Tensor
    positions: int
    windows: dict[Window, FrameReader] = field(default_factory=dict)

    dense = staticmethod(FrameReader.dense)

    def window(self, window: Window) -> FrameReader:
        return self.windows[window]

    def fold(self, body: Callable[[Any], Tensor], width: int) -> Tensor:
        held = [self.frames.new_zeros(len(self.lengths), width)]
        for time, frame in enumerate(self.frames):
            step = body(FrameReader(frame, held[-1])).clamp(-ACCUMULATOR_LIMIT, ACCUMULATOR_LIMIT)
            held.append(step.where(time < self.lengths[:, None], held[-1]))
        return torch.stack(held[-self.positions :])


@dataclass(frozen=True)
class TensorGraph:
    layout: Layout
    windows: Sequence[Window]
    features: int
    device: str

    def outputs(self, values: Vector, batch: Batch) -> NDArray[np.float32]:
        def run(part: Batch) -> NDArray[np.float32]:
            logits = self._logits(torch.tensor(values, device=self.device), part)
            return logits.transpose(1, 2).cpu().numpy()

        return np.concatenate(_in_parts(run, batch), axis=-1)

    def gradient(self, values: Vector, batch: Batch) -> Vector:
        def run(part: Batch) -> Vector:
            return autograd(lambda leaf: loss(self._logits(leaf, part), part), values, self.device)

        # The weights are shares of the whole batch's loss, so the parts add up.
        return np.asarray(np.sum(_in_parts(run, batch), axis=0))

    def _logits(self, values: Tensor, batch: Batch) -> Tensor:
        def load(array: NDArray[Any]) -> Tensor:
            return torch.as_tensor(array, device=self.device)

        ends = [self.features * (at + 1) for at in range(len(self.windows))]
        summaries = torch.tensor_split(load(batch.summaries).transpose(1, 2), ends, dim=2)
        reader = SequenceReader(
            load(batch.frames[:, : self.features]).transpose(1, 2),
            load(batch.lengths),
            len(batch.labels),
            dict(zip([*self.windows, OFFERED], map(FrameReader, summaries), strict=True)),
        )
        logits: Tensor = self.layout.evaluate(values, reader)
        return logits


def _in_parts(work: Callable[[Batch], Vector], batch: Batch) -> list[Vector]:
    """Do the whole batch at once, unless memory runs out."""

    def run(size: int) -> list[Vector]:
        starts = range(0, len(batch.lengths), size)
        parts = ((part[..., at : at + size] for part in batch[:-1]) for at in starts)
        return [work(Batch._make([*arrays, batch.is_numeric])) for arrays in parts]

    return with_smaller_batches(run, len(batch.lengths))


def autograd(loss: Callable[[Tensor], Tensor], values: Vector, device: str) -> Vector:
    """Return the gradient of `loss` at `values`, computed on `device`."""
    leaf = torch.tensor(values, device=device, requires_grad=True)
    (gradient,) = torch.autograd.grad(loss(leaf), leaf)
    return gradient.cpu().numpy()


def loss(logits: Tensor, batch: Batch) -> Tensor:
    """Return the weighted loss of labelled positions x examples x outputs."""
    labels = torch.as_tensor(batch.labels, device=logits.device).flatten()
    if batch.is_numeric:
        losses = (logits.flatten() - labels) ** 2 / 2
    else:
        logits = functional.pad(logits, (int(logits.shape[-1] == 1), 0))
        losses = functional.cross_entropy(logits.flatten(0, 1), labels.long(), reduction="none")
    return losses @ torch.as_tensor(batch.weights, device=logits.device).flatten().to(losses)
