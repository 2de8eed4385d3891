"""From each frame's probabilities to bouts, with NumPy alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from progsmith.languages.poses.features.signals import Series, without_short_runs
from progsmith.languages.sequences.runtime import around, over

BoutRule = Mapping[str, float]
"""A `threshold`, and in seconds a `smoothing`, a `min_pause` and a `min_length`."""

PLAIN_RULE: BoutRule = {"threshold": 0.5, "smoothing": 0.0, "min_pause": 0.0, "min_length": 0.0}


def smoothed(chances: Series, seconds: float, fps: float) -> Series:
    """Average over a window. A frame with no probability gains none."""
    if not (reach := round(seconds / 2 * fps)):
        return chances
    known, window = ~np.isnan(chances), around(len(chances), reach)
    means = over(np.where(known, chances, 0), *window, "mean")
    shares = 1 if known.all() else np.where(known, over(known, *window, "mean"), np.nan)
    return np.asarray(means / shares).reshape(-1).clip(0, 1)


def decide(
    chances: Series,
    rules: Sequence[BoutRule],
    rivals: Series,
    blocked: Series,
    fps: float,
    always: bool = False,
) -> Series:
    """Say when each of one subject's behaviours is on, from behaviours x frames.

    `rivals` marks the pairs that exclude each other, and `blocked` the frames that each cannot
    have. With `always`, every frame that has probabilities has a behaviour.
    """
    thresholds = np.array([[rule["threshold"]] for rule in rules])
    allowed = ~np.isnan(chances) & ~blocked
    on = _winners(allowed & (chances >= (0 if always else thresholds)), chances, thresholds, rivals)
    for flags, rule, its_rivals, free in zip(on, rules, rivals, allowed, strict=True):
        if rule["min_pause"]:
            bridged = ~without_short_runs(~flags, rule["min_pause"] * fps, keep_ends=True)
            flags |= bridged & free & ~on[its_rivals].any(axis=0)
        flags &= without_short_runs(flags, rule["min_length"] * fps)
    if always and len(held := np.flatnonzero(on.any(axis=0))):
        # A bout that was dropped goes to the one before it.
        before = held[(np.searchsorted(held, np.arange(on.shape[1]), "right") - 1).clip(min=0)]
        on = on[:, before] & allowed
    return np.asarray(on)


def _winners(on: Series, chances: Series, thresholds: Series, rivals: Series) -> Series:
    """Where rivals are on together, keep the one whose odds are furthest above its threshold's."""
    contested = np.flatnonzero(on.sum(axis=0) > 1) if rivals.any() else np.zeros(0, int)
    chance, edge = chances[:, contested], thresholds.clip(1e-6, 1 - 1e-6)
    margins = chance * (1 - edge) / (chance * (1 - edge) + edge * (1 - chance))
    kept, frames = on[:, contested], np.arange(len(contested))
    for best in np.argsort(-margins, axis=0, kind="stable"):
        kept &= ~(rivals[:, best] & kept[best, frames])
    on[:, contested] = kept
    return on
