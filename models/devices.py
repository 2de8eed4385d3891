"""Choose the device, and keep going when its memory runs out."""

from collections.abc import Callable
from typing import TypeVar

import torch

from progsmith.common.errors import InputError, ProgsmithError

_R = TypeVar("_R")


def choose_device(name: str) -> str:
    """Resolve "auto" to CUDA, else MPS, else the CPU, and check any other name."""
    name = name.lower()
    if name == "auto":
        if torch.cuda.is_available():
            return "cuda"
        return "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"Device '{name}' is not available here. Try --device auto.") from None
    return name


def with_smaller_batches(work: Callable[[int], _R], size: int) -> _R:
    """Call `work` with a micro-batch size, and again with half of it while memory runs out."""
    while True:
        try:
            return work(size)
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
                raise
            if size == 1:
                raise ProgsmithError("Out of memory, even with one example at a time.") from error
            size //= 2


def infer_in_batches(work: Callable[[slice], list[_R]], count: int, size: int) -> list[_R]:
    """Join what `work` returns for each slice of `count` items. No gradient is kept."""

    def run(size: int) -> list[_R]:
        return [result for at in range(0, count, size) for result in work(slice(at, at + size))]

    with torch.inference_mode():
        return with_smaller_batches(run, size)
