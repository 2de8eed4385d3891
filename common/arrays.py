"""Short names for the kinds of array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Arrays = dict[str, NDArray[Any]]
"""By name, as weights are stored."""


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """Invert `prefixed`, and leave out the arrays of other names."""
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
