"""A network's weights and optimiser state as arrays, which can be stored and sent."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from progsmith.common.arrays import Arrays, prefixed, under

NUMPY = "numpy"
"""Stands for a device. For a few questions, NumPy has answered before torch would have loaded."""


@dataclass(frozen=True, kw_only=True)
class AveragedWeights:
    """They never change. Training returns new ones, so a task that trains is safe to retry."""

    weights: Arrays = field(default_factory=dict)
    """Those that the network answers with: a running average of `latest`."""
    latest: Arrays = field(default_factory=dict)
    """Those that training goes on from."""
    moments: Arrays = field(default_factory=dict)
    steps: int = 0

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        mean, latest, moments = (under(part, arrays) for part in ("mean/", "latest/", "moments/"))
        mean = {name: np.asarray(array, np.float32) for name, array in mean.items()}
        return cls(weights=mean, latest=latest, moments=moments, steps=int(arrays["steps"][0]))

    def to_arrays(self) -> Arrays:
        parts = prefixed("mean/", self.weights) | prefixed("latest/", self.latest)
        return parts | prefixed("moments/", self.moments) | {"steps": np.array([self.steps])}

    def frozen(self) -> Self:
        """Return them without what only further training needs."""
        return replace(self, latest={}, moments={})
