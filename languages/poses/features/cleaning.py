"""Take out doubtful and impossible points, and fill the gaps, with NumPy alone."""

from typing import Any

import numpy as np

from progsmith.languages.poses.features.signals import Recipe, Series, without_short_runs

MISSING = complex(np.nan, np.nan)
"""Both halves, so that neither counts towards a range or a median."""

_BODIES_AWAY = 5
_BEYOND_ANY_PICTURE = 1e5
_FRAMES_SAMPLED = 2000


def sound_points(
    recipe: Recipe, points: Series, confidence: Any, fps: float
) -> tuple[Series, Series]:
    """Return animals x parts x frames in the recipe's unit, and the frames with any in view."""
    points, others = points.copy(), {*recipe["landmarks"], *recipe["heights"]}
    body = [at for at, part in enumerate(recipe["parts"]) if part not in others]
    if confidence is not None:
        points[confidence < recipe["min_confidence"]] = MISSING
    for animal in points:
        part, frame = np.nonzero(strays(animal[body] if others else animal))
        animal[np.take(body, part), frame] = MISSING
    points *= 1 / (recipe["pixels_per_cm"] or 1)
    return points, ~_lost(np.isfinite(points)[:, body].any(axis=(0, 1)), fps, recipe["max_gap"])


def fill_gaps(recipe: Recipe, points: Series, fps: float) -> list[dict[str, Any]]:
    """Fill them in place, and leave only the bodies. Return each animal's landmarks and heights."""
    longest, row, found = _longest_bridged(recipe, len(points)), recipe["parts"].index, []
    for animal in points:
        extras: dict[str, Any] = {}
        for name in recipe["landmarks"]:
            known = animal[row(name)][np.isfinite(animal[row(name)])]
            extras[name] = _median(known) if len(known) else MISSING
        for name in recipe["heights"]:
            extras[name] = height = animal[row(name)].real.copy()
            _bridge(height, np.zeros_like(height), _lost(np.isfinite(height), fps, longest))
        animal[[row(name) for name in (*extras, *recipe["seldom"])]] = np.nan
        _fill_body(animal, fps, longest)
        found.append(extras)
    return found


def bridged_channels(recipe: Recipe, values: Series, fps: float) -> Series:
    """Take sensors x channels x frames, and bridge each short gap by a straight line."""
    values, longest = values.copy(), _longest_bridged(recipe, len(values))
    for channels in values:
        away = _lost(np.isfinite(channels).any(axis=0), fps, recipe["max_gap"])
        for channel in channels:
            too_long = _lost(np.isfinite(channel), fps, longest)
            _bridge(channel, np.zeros_like(channel), away | too_long)
    return values


def body_size(points: Series) -> float:
    """Return the usual diagonal of the box about parts x frames, or 0 if it is one point."""
    low, high = _corners(_sampled(points))
    diagonals = np.abs(high - low)
    return float(np.median(diagonals[diagonals > 0])) if (diagonals > 0).any() else 0.0


def strays(points: Series) -> Series:
    """Mark the points that are far outside the recording, or far from the rest of the body."""
    marked, sample = np.zeros(points.shape, bool), _sampled(points)
    if not len(sample := sample[np.isfinite(sample)]):
        return marked
    middle, reach = _median(sample), _BODIES_AWAY * body_size(points) or np.inf
    farthest = max(_BEYOND_ANY_PICTURE, 100 * np.quantile(np.abs(sample - middle), 0.75))
    # Medians are slow, so they are taken only where the box about the body is suspect.
    low, high = _corners(points)
    diagonals = np.abs(high - low)
    suspect = np.flatnonzero((diagonals > reach) | (np.abs(low - middle) + diagonals > farthest))
    far = np.abs(points[:, suspect] - middle) > farthest
    rest = np.where(far, MISSING, points[:, suspect])
    left = np.isfinite(rest).any(axis=0)
    far[:, left] |= np.abs(rest[:, left] - _median(rest[:, left])) > reach
    marked[:, suspect] = far
    return marked


def _fill_body(points: Series, fps: float, max_gap: float) -> None:
    """A lost part moves with the rest of the body, while it closes in on where it is next seen.

    If the whole animal is lost for longer than `max_gap`, it stays missing.
    """
    seen = np.isfinite(points)
    if seen.all():
        return
    drift = np.zeros(points.shape[1], points.dtype)
    steps, counted = np.diff(points), seen[:, 1:] & seen[:, :-1]
    drift[1:] = np.cumsum(steps.sum(axis=0, where=counted) / counted.sum(axis=0).clip(min=1))
    away = _lost(seen.any(axis=0), fps, max_gap)
    for part in points:
        _bridge(part, drift, away)


def _lost(seen: Any, fps: float, max_gap: float) -> Series:
    """Return the frames of the gaps that are too long to bridge, or that have only one side."""
    return without_short_runs(~seen, np.floor(max_gap * fps + 1e-6) + 1, keep_ends=True)


def _bridge(values: Series, drift: Series, left_out: Series) -> None:
    """Fill the gaps in place, by a straight line on top of `drift`. `left_out` stays missing."""
    known = np.isfinite(values)
    at, gaps = np.flatnonzero(known), np.flatnonzero(~known)
    if len(at) and len(gaps):
        values[gaps] = drift[gaps] + np.interp(gaps, at, values[at] - drift[at])
        values[left_out] = np.nan


def _longest_bridged(recipe: Recipe, subjects: int) -> float:
    """A tracker loses one subject under another, so where there are several it may be longer."""
    return float(max(recipe["max_gap"], recipe["max_partner_gap"] * (subjects > 1)))


def _sampled(points: Series) -> Series:
    return points[:, :: max(points.shape[1] // _FRAMES_SAMPLED, 1)]


def _corners(points: Series) -> tuple[Series, Series]:
    halves = np.ascontiguousarray(points).view(float)
    return np.fmin.reduce(halves).view(complex), np.fmax.reduce(halves).view(complex)


def _median(points: Series) -> Series:
    return np.asarray(np.nanmedian(points.real, axis=0) + 1j * np.nanmedian(points.imag, axis=0))
