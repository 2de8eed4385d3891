"""Give questions their words' vectors, on the workers, unless the store has kept them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from safetensors.numpy import load, save

from progsmith.common.words import word_spans
from progsmith.languages.language import Data
from progsmith.models.encoder import Encoded, encode
from progsmith.store.readings import Readings
from progsmith.store.runs import Store
from progsmith.tasks.workers import Workers

_CHUNK, _CHUNKS_PER_WORKER = 32, 4


def encoded(
    questions: Sequence[str], model: str, store: Store | None, workers: Workers, device: str
) -> Sequence[str]:
    """With no model, return the questions as they are."""
    if not model:
        return questions
    kept = store and Readings(store, "words-1", ".safetensors")
    ordered = sorted(set(questions), key=lambda question: (len(question), question))
    chunks = [tuple(ordered[at : at + _CHUNK]) for at in range(0, len(ordered), _CHUNK)]
    saved = {chunk: kept and kept.get_bytes(_key(model, chunk)) for chunk in chunks}
    missing = [chunk for chunk in chunks if not saved[chunk]]
    while wave := missing[: _CHUNKS_PER_WORKER * max(workers.count, 1)]:
        jobs = [partial(_encode_chunk, model, chunk, device) for chunk in wave]
        for chunk, content in zip(wave, workers.run(jobs, device), strict=True):
            saved[chunk] = content
            if kept:
                kept.put_bytes(_key(model, chunk), content)
        del missing[: len(wave)]
    found: dict[str, str] = {}
    for chunk, stored in saved.items():
        ends = np.cumsum([len(word_spans(question)) for question in chunk])
        vectors = np.split(load(stored or b"")["vectors"], ends[:-1])
        found |= dict(zip(chunk, map(Encoded.of, chunk, vectors), strict=True))
    return [found[question] for question in questions]


def with_vectors(
    data: Data, model: str, store: Store | None, workers: Workers, device: str
) -> Data:
    if not model:
        return data
    questions = encoded([e.question for e in data.examples], model, store, workers, device)
    examples = [replace(e, question=q) for e, q in zip(data.examples, questions, strict=True)]
    return replace(data, examples=examples)


def _key(model: str, chunk: Sequence[str]) -> bytes:
    return "\n".join([model, *chunk]).encode()


def _encode_chunk(model: str, chunk: Sequence[str], device: str) -> bytes:
    return save({"vectors": np.concatenate(encode(model, chunk, device))})
