"""One way to compile a kernel."""

import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba

_P = ParamSpec("_P")
_R = TypeVar("_R")


def compiled(function: Callable[_P, _R], **options: Any) -> Callable[_P, _R]:
    """Compile with Numba on first call, and keep the machine code for later processes."""
    # Numba names its cache by this. Otherwise it would miss an edit to a kernel that this one
    # calls, and would fail on a cache that names a type which an upgrade has renamed.
    function.__qualname__ += f"_{_kernels_checksum(Path(inspect.getfile(function)).parent):x}"
    return cast(Callable[_P, _R], numba.njit(cache=True, nogil=True, **options)(function))


def vectorised(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """As `compiled`, but free to reorder sums so that they use SIMD. NaN keeps its meaning."""
    return compiled(function, fastmath={"reassoc", "contract"}, error_model="numpy")


def borrowing(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """As `compiled`, for a kernel that makes no array, and so need count no references."""
    return compiled(function, _nrt=False)


@functools.cache
def _kernels_checksum(folder: Path) -> int:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    return zlib.crc32(b"".join(source for source in sources if __name__.encode() in source))
