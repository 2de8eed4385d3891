"""Choose the device, and keep going when its memory runs out."""

import textwrap
from collections.abc import Callable
from typing import TypeVar

import torch

from progsmith.common.device_faults import is_out_of_memory
from progsmith.common.errors import DeviceFault, InputError, warn

_R = TypeVar("_R")


def choose_device(name: str) -> str:
    """Resolve "auto" to CUDA, else MPS, else the CPU, and check that it works."""
    if (name := known_device(name)) != "auto":
        if fault := _probe(name):
            raise InputError(f"Device '{name}' is not available here: {fault}. Try --device auto.")
        return name
    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    for device in (device for device, is_found in found.items() if is_found):
        if not (fault := _probe(device)):
            return device
        warn([f"Device '{device}' was found, but is not used: {fault}."])
    return "cpu"


def known_device(name: str) -> str:
    if (name := name.lower()) != "auto":
        try:
            torch.device(name)
        except RuntimeError:
            raise InputError(
                f"Unknown device '{name}'. Use auto, cpu, cuda for an NVIDIA or AMD GPU, or mps "
                "for Apple's."
            ) from None
    return name


def _probe(device: str) -> str:
    """Return why a kernel does not run, as on a GPU that is full or too old for this torch."""
    try:
        (torch.ones(2, 2, device=device) @ torch.ones(2, 2, device=device)).sum().item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = (str(error).splitlines() or [type(error).__name__])[0]
        return textwrap.shorten(cause, 120, placeholder=" …").rstrip(".")
    return ""


def with_smaller_batches(work: Callable[[int], _R], size: int) -> _R:
    """Call `work` with a micro-batch size, and again with half of it while memory runs out."""
    while True:
        try:
            return work(size)
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            if size == 1:
                raise DeviceFault("Out of memory, even with one example at a time.") from error
            size //= 2


def infer_in_batches(work: Callable[[slice], list[_R]], count: int, size: int) -> list[_R]:
    """Join what `work` returns for each slice of `count` items. No gradient is kept."""

    def run(size: int) -> list[_R]:
        return [result for at in range(0, count, size) for result in work(slice(at, at + size))]

    with torch.inference_mode():
        return with_smaller_batches(run, size)
