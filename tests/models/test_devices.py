import pytest
import torch

from progsmith import InputError
from progsmith.models.devices import choose_device, with_smaller_batches


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU here works")
def test_a_gpu_that_is_found_but_cannot_run_is_passed_over_with_a_note(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose_device("auto") != "cuda"
    assert "'cuda' was found, but is not used" in caplog.text


def test_an_illegal_memory_access_is_not_taken_for_a_lack_of_memory():
    sizes = []

    def work(size):
        sizes.append(size)
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    with pytest.raises(RuntimeError):
        with_smaller_batches(work, 64)
    assert sizes == [64]


def test_an_unknown_device_is_told_the_names():
    with pytest.raises(InputError, match=r"Unknown device 'gpu'\. Use auto, cpu, cuda"):
        choose_device("GPU")
