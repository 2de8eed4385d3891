"""The language frame by frame: the slow, plain twin of the kernel and of the windows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.runtime import ACCUMULATOR_LIMIT
from progsmith.languages.sequences.training.tensors import FrameReader
from progsmith.languages.sequences.windows import Window


def frame_by_frame(layout: Layout, values: Tensor, frames: Tensor, per_frame: bool) -> Tensor:
    """Return labelled positions x examples x classes, from frames x examples x features.

    The examples have one length. A fold goes on from the frame before, so time is linear.
    """
    accumulators: list[tuple[int, Tensor]] = []
    times = range(len(frames)) if per_frame else [len(frames) - 1]
    return torch.stack([layout.evaluate(values, _AtFrame(frames, t, accumulators)) for t in times])


@dataclass
class _AtFrame:
    frames: Tensor
    time: int
    accumulators: list[tuple[int, Tensor]]
    """For each fold, in the order that they are met: the frames read so far, and its value."""
    folds_met: int = 0
    windows: dict[Window, FrameReader] = field(default_factory=dict)

    dense = staticmethod(FrameReader.dense)

    def window(self, window: Window) -> FrameReader:
        if window not in self.windows:
            self.windows[window] = FrameReader(self._summary(window) * window.gain)
        return self.windows[window]

    def fold(self, body: Callable[[Any], Tensor], width: int) -> Tensor:
        if self.folds_met == len(self.accumulators):
            self.accumulators.append((0, self.frames.new_zeros(self.frames.shape[1], width)))
        done, held = self.accumulators[self.folds_met]
        for frame in self.frames[done : self.time + 1]:
            held = body(FrameReader(frame, held)).clamp(-ACCUMULATOR_LIMIT, ACCUMULATOR_LIMIT)
        self.accumulators[self.folds_met] = self.time + 1, held
        self.folds_met += 1
        return held

    def _summary(self, window: Window) -> Tensor:
        size = window.size or self.time + 1
        first = {
            "all": 0,
            "last": self.time - size + 1,
            "around": self.time - size // 2,
            "middle": self.time // 2 - size // 2,
        }[window.anchor]
        frames = self.frames[max(first, 0) : first + size]
        if window.statistic == "slope":
            time = torch.arange(len(frames)).to(frames) - (len(frames) - 1) / 2
            slope: Tensor = torch.tensordot(time, frames, 1) / (time.square().sum() or 1)
            return slope
        if window.statistic == "mean":
            return frames.mean(0)
        return frames.amin(0) if window.statistic == "min" else frames.amax(0)
