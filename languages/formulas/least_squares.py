"""Fit a few constants in a few steps, where gradient descent would take hundreds."""

from collections.abc import Callable

import numpy as np

from progsmith.common.arrays import Floats

_DIFFERENCE_STEP = 1e-6
_LEAST_GAIN = 5e-3
_TRIES = 4


def line(values: Floats, truth: Floats) -> tuple[float, float]:
    """Return the slope and the offset that take `values` closest to `truth`."""
    count = len(values)
    mean = values.sum() / count
    centred = values - mean
    squares = centred @ centred
    is_constant = squares <= 1e-18 * count * mean**2  # Whatever varies is rounding.
    slope = 0.0 if is_constant else centred @ truth / squares
    return float(slope), float(truth.sum() / count - slope * mean)


def minimise(residuals: Callable[[Floats], Floats], start: Floats, steps: int) -> Floats:
    """Take Levenberg-Marquardt steps until one gains little. None goes where residuals are NaN."""
    point, errors, damping = start, residuals(start), 1e-3
    for _ in range(steps if len(start) else 0):
        deltas, reach = _DIFFERENCE_STEP * np.maximum(np.abs(point), 1e-2), 1 + np.abs(point)
        slopes = np.array([residuals(point + row) - errors for row in np.diag(deltas)])
        slopes /= deltas[:, None]
        curvature, gradient, loss = slopes @ slopes.T, slopes @ errors, errors @ errors
        if not np.isfinite(curvature).all():
            break
        scale = np.diag(curvature.diagonal() + 1e-9)
        for _ in range(_TRIES):
            step = np.linalg.solve(curvature + damping * scale, gradient)
            # A long step tends to land where a rule saturates, and there is no way back.
            moved = point - step / max((np.abs(step) / reach).max(), 1)
            if (found := residuals(moved)) @ found < loss:
                point, errors, damping = moved, found, max(damping / 10, 1e-9)
                break
            damping *= 20
        if errors @ errors >= loss * (1 - _LEAST_GAIN):
            break
    return point
