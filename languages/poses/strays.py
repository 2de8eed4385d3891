"""Points that no animal could have reached, with NumPy alone. Each takes parts x frames."""

import numpy as np

from progsmith.languages.poses.signals import Series

MISSING = complex(np.nan, np.nan)
"""Both halves, so that neither counts towards a range or a median."""

_BODIES_AWAY = 5
_BEYOND_ANY_PICTURE = 1e5
_FRAMES_SAMPLED = 2000


def body_size(points: Series) -> float:
    """Return the usual diagonal of the box about the body, or 0 if it is one point."""
    low, high = _corners(_sampled(points))
    diagonals = np.abs(high - low)
    return float(np.median(diagonals[diagonals > 0])) if (diagonals > 0).any() else 0.0


def strays(points: Series) -> Series:
    """Mark the points that are far outside the recording, or far from the rest of the body."""
    marked, sample = np.zeros(points.shape, bool), _sampled(points)
    if not len(sample := sample[np.isfinite(sample)]):
        return marked
    middle, reach = _middle(sample), _BODIES_AWAY * body_size(points) or np.inf
    farthest = max(_BEYOND_ANY_PICTURE, 100 * np.quantile(np.abs(sample - middle), 0.75))
    # Medians are slow, so they are taken only where the box about the body is suspect.
    low, high = _corners(points)
    diagonals = np.abs(high - low)
    suspect = np.flatnonzero((diagonals > reach) | (np.abs(low - middle) + diagonals > farthest))
    far = np.abs(points[:, suspect] - middle) > farthest
    rest = np.where(far, MISSING, points[:, suspect])
    left = np.isfinite(rest).any(axis=0)
    far[:, left] |= np.abs(rest[:, left] - _middle(rest[:, left])) > reach
    marked[:, suspect] = far
    return marked


def _sampled(points: Series) -> Series:
    return points[:, :: max(points.shape[1] // _FRAMES_SAMPLED, 1)]


def _corners(points: Series) -> tuple[Series, Series]:
    halves = np.ascontiguousarray(points).view(float)
    return np.fmin.reduce(halves).view(complex), np.fmax.reduce(halves).view(complex)


def _middle(points: Series) -> Series:
    return np.asarray(np.nanmedian(points.real, axis=0) + 1j * np.nanmedian(points.imag, axis=0))
