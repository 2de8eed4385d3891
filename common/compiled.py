"""One way to compile a kernel."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

_P = ParamSpec("_P")
_R = TypeVar("_R")


def compiled(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile with Numba on first call, and keep the machine code for later processes."""
    return cast(Callable[_P, _R], numba.njit(cache=True, nogil=True)(function))


def vectorised(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """As `compiled`, but free to reorder sums so that they use SIMD. NaN keeps its meaning."""
    options = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    return cast(Callable[_P, _R], numba.njit(cache=True, nogil=True, **options)(function))
