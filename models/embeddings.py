"""Sentence embeddings of questions."""

import contextlib
import functools
import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from progsmith.common.errors import InputError

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Vectors = NDArray[np.float32]

_MODEL_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


@functools.cache
def locate_model(name: str) -> Path:
    """Return the model's folder, downloading it if need be. This does not load torch."""
    if Path(name).is_dir():
        if not any(Path(name).rglob("*.safetensors")):
            raise InputError(f"{name}: no .safetensors weights, so not an embedding model")
        return Path(name)
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    for cached_only in (True, False):
        # The hub client raises errors of many unrelated kinds, and the advice is the same for all.
        with contextlib.suppress(Exception):
            folder = snapshot_download(
                name,
                allow_patterns=_MODEL_FILES,
                ignore_patterns=_OTHER_RUNTIMES,
                local_files_only=cached_only,
            )
            if any(Path(folder).glob("*.safetensors")):
                return Path(folder)
    raise InputError(
        f"The embedding model '{name}' is not cached, and could not be downloaded from "
        "huggingface.co. Connect to the network once, or name a copy on disk with "
        "--set neighbour.model=FOLDER, or do without it: --set neighbour.enabled=false"
    )


def embed(name: str, questions: Sequence[str], device: str) -> Vectors:
    from progsmith.models.devices import halving

    model = _load(name, device)

    def encode(size: int) -> Vectors:
        vectors = model.encode(list(questions), batch_size=size, show_progress_bar=False)
        return np.asarray(vectors, np.float32)

    return halving(encode, 32)


@functools.cache
def _load(name: str, device: str) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer
    from tqdm import tqdm
    from transformers.utils.logging import disable_progress_bar

    tqdm.set_lock(threading.RLock())  # Its own lock is a semaphore, which a stopped worker leaks.
    disable_progress_bar()  # type: ignore[no-untyped-call]
    model: SentenceTransformer = SentenceTransformer(
        str(locate_model(name)), device=device, local_files_only=True
    )
    return model
