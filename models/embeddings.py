"""Sentence embeddings of questions, and their exact nearest neighbours by L2 distance."""

import functools
import sys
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


def nearest(known: Vectors, queries: Vectors, count: int) -> list[list[int]]:
    """Return the rows of `known` that are closest to each query, closest first."""
    count = min(count, len(known))
    # FAISS and torch each bring an OpenMP runtime, and on macOS the two are reported to crash.
    if sys.platform == "darwin":
        return nearest_without_faiss(known, queries, count)
    import faiss

    index = faiss.IndexFlatL2(known.shape[1])
    index.add(known)
    rows: list[list[int]] = index.search(queries, count)[1].tolist()
    return rows


def nearest_without_faiss(known: Vectors, queries: Vectors, count: int) -> list[list[int]]:
    distances = (known**2).sum(1) - 2 * queries @ known.T
    rows: list[list[int]] = distances.argsort(1, kind="stable")[:, :count].tolist()
    return rows


@functools.cache
def _load(name: str, device: str) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer

    quieten_transformers()
    model: SentenceTransformer = SentenceTransformer(
        str(locate_embedder(name)), device=device, local_files_only=True
    )
    return model
