"""Tell a GPU's faults apart by their messages, since torch raises nearly all as RuntimeError."""

import contextlib
import re
from collections.abc import Iterator

from progsmith.common.errors import DeviceFault

_OUT_OF_MEMORY = re.compile(
    r"out of memory|can't allocate memory|not enough memory|ALLOC_FAILED", re.I
)
_OF_THE_DEVICE = re.compile(r"CUDA (driver )?error|cuDNN error|CUBLAS_STATUS|MPS backend")
_OF_THE_CODE = "device-side assert"


def is_out_of_memory(error: BaseException) -> bool:
    is_torchs = isinstance(error, RuntimeError) and bool(_OUT_OF_MEMORY.search(str(error)))
    return is_torchs or isinstance(error, MemoryError)


@contextlib.contextmanager
def naming_device_faults() -> Iterator[None]:
    """Raise `DeviceFault` for what a retry may cure, even if a user's module raised it."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not _may_pass(cause):
            cause = cause.__cause__ or cause.__context__
        if cause is None or isinstance(error, DeviceFault):
            raise
        raise DeviceFault(f"The device failed: {str(cause).splitlines()[0]}") from None


def _may_pass(error: BaseException) -> bool:
    if not isinstance(error, RuntimeError) or _OF_THE_CODE in str(error):
        return False
    return is_out_of_memory(error) or bool(_OF_THE_DEVICE.search(str(error)))
