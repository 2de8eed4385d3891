"""The features of a sensor's channels, with NumPy alone."""

from collections.abc import Callable
from typing import Any

import numpy as np

from progsmith.languages.poses.signals import (
    FeatureGroups,
    Recipe,
    Series,
    Signals,
    bridge,
    longest_bridged,
    lost,
)


def sensors_of(recipe: Recipe, values: Series, confidence: Any, fps: float) -> list[Signals]:
    """Take sensors x channels x frames, and bridge each short gap by a straight line."""
    values, longest = values.copy(), longest_bridged(recipe, len(values))
    for channels in values:
        away = lost(np.isfinite(channels).any(axis=0), fps, recipe["max_gap"])
        for channel in channels:
            too_long = lost(np.isfinite(channel), fps, longest)
            bridge(channel, np.zeros_like(channel), away | too_long)
    in_view = np.asarray(np.isfinite(values).any(axis=(0, 1))) if recipe["version"] > 1 else None
    return [Signals(recipe, channels, fps, in_view) for channels in values]


def sensor_features(recipe: Recipe) -> FeatureGroups:
    return [(name, _of_channel(name)) for name in recipe["parts"]]


def _of_channel(name: str) -> dict[str, Callable[[Signals], Series]]:
    return {
        name: lambda s: s.part(name),
        f"{name}_change_per_s": lambda s: s.change(s.part(name)),
        f"{name}_jitter_per_s": lambda s: abs(np.diff(s.part(name), prepend=np.nan)) * s.fps,
    }
