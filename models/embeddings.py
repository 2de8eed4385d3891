"""Sentence embeddings of questions."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from progsmith.models.hub import locate_model, quieten_transformers

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Vectors = NDArray[np.float32]


def locate_embedder(name: str) -> Path:
    return locate_model(name, "neighbour.model", "neighbour.enabled=false")


def embed(name: str, questions: Sequence[str], device: str) -> Vectors:
    from progsmith.models.devices import with_smaller_batches

    model = _load(name, device)

    def encode(size: int) -> Vectors:
        vectors = model.encode(list(questions), batch_size=size, show_progress_bar=False)
        return np.asarray(vectors, np.float32)

    return with_smaller_batches(encode, 32)


@functools.cache
def _load(name: str, device: str) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer

    quieten_transformers()
    model: SentenceTransformer = SentenceTransformer(
        str(locate_embedder(name)), device=device, local_files_only=True
    )
    return model
