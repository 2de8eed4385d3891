"""A relaxed circuit's tape, run forwards and backwards. The tests check it against torch.

Each step is a row of integers. A gate is (kind, truth table, argument count, *arguments). A mixture
is (MIX, index of its first weight, part count, index of its first part in `mixed`).
"""

import numpy as np
from numpy.typing import NDArray

from progsmith.common.compiled import compiled
from progsmith.languages.differentiable.grammar import Vector

LEAF, MIN, MAX, GATE, MIX = range(5)
_Indices = NDArray[np.int64]


@compiled
def forward(steps: _Indices, mixed: _Indices, weights: Vector, values: Vector) -> None:
    rows = values.shape[1]
    for at in range(len(steps)):
        kind, detail, count, a, b = steps[at, :5]
        if kind == MIX:
            values[at] = 0
            for part in range(count):
                weight, source = weights[detail + part], mixed[a + part]
                for row in range(rows):
                    values[at, row] += weight * values[source, row]
        elif kind == MIN:
            for row in range(rows):
                values[at, row] = min(values[a, row], values[b, row])
        elif kind == MAX:
            for row in range(rows):
                values[at, row] = max(values[a, row], values[b, row])
        elif kind == GATE:
            _polynomial(steps[at], values, -1, values[at])


@compiled
def backward(
    steps: _Indices, mixed: _Indices, weights: Vector, values: Vector, output: int, error: Vector
) -> Vector:
    """Return the gradient of the mean squared error with respect to the weights."""
    rows = values.shape[1]
    gradient, slopes, local = np.zeros_like(weights), np.zeros_like(values), np.zeros_like(error)
    slopes[output] = 2 * error / rows
    for at in range(len(steps) - 1, -1, -1):
        kind, detail, count, a, b = steps[at, :5]
        if kind == MIX:
            for part in range(count):
                weight, source, total = weights[detail + part], mixed[a + part], np.float32(0)
                for row in range(rows):
                    total += slopes[at, row] * values[source, row]
                    slopes[source, row] += weight * slopes[at, row]
                gradient[detail + part] = total
        elif kind == GATE:
            for part in range(count):
                _polynomial(steps[at], values, part, local)
                for row in range(rows):
                    slopes[steps[at, 3 + part], row] += local[row] * slopes[at, row]
        elif kind != LEAF:
            for row in range(rows):
                first, second = values[a, row] == values[at, row], values[b, row] == values[at, row]
                share = slopes[at, row] * (0.5 if first and second else 1)
                slopes[a, row] += share * first
                slopes[b, row] += share * second
    return gradient


@compiled
def _polynomial(step: _Indices, values: Vector, varied: int, out: Vector) -> None:
    """Write a gate's value, or its slope along the argument `varied`."""
    table, count = step[1], step[2]
    out[:] = 0
    for corner in range(1 << count):
        if table >> corner & 1:
            for row in range(len(out)):
                term = np.float32(1)
                for part in range(count):
                    high = corner >> part & 1
                    if part == varied:
                        term *= 2 * high - 1
                    else:
                        value = values[step[3 + part], row]
                        term *= value if high else 1 - value
                out[row] += term
