"""Exact nearest neighbours by L2 distance."""

import sys

from progsmith.models.embeddings import Vectors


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
