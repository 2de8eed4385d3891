"""Give questions their words' vectors, on the workers, unless the store has kept them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from progsmith.common.words import word_spans
from progsmith.languages.dataset import Data
from progsmith.models.encoder import Encoded, encode
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store.readings import Readings
from progsmith.store.runs import Store
from progsmith.tasks.slow_reading import read_each
from progsmith.tasks.workers import Workers

_CHUNK = 32


def encoded(
    questions: Sequence[str],
    settings: QuestionSettings,
    store: Store | None,
    workers: Workers,
    device: str,
) -> Sequence[str]:
    """With no encoder, return the questions as they are."""
    model, reading = settings.predictor.encoder, settings.reading
    if not model:
        return questions
    kept = Readings(store, f"words-{reading}", ".safetensors") if store else None
    ordered = sorted(set(questions), key=lambda question: (len(question), question))
    chunks = [tuple(ordered[at : at + _CHUNK]) for at in range(0, len(ordered), _CHUNK)]
    contents = [partial(str.encode, "\n".join([model, *chunk])) for chunk in chunks]
    stacked = read_each(partial(_encode, device, reading), _parse, contents, kept, workers, device)
    found: dict[str, str] = {}
    for chunk, vectors in zip(chunks, stacked, strict=True):
        ends = np.cumsum([len(word_spans(question, reading)) for question in chunk])
        found |= dict(zip(chunk, map(Encoded.of, chunk, np.split(vectors, ends[:-1])), strict=True))
    return [found[question] for question in questions]


def with_vectors(
    data: Data, settings: QuestionSettings, store: Store | None, workers: Workers, device: str
) -> Data:
    if not settings.predictor.encoder:
        return data
    questions = encoded([e.question for e in data.examples], settings, store, workers, device)
    examples = [replace(e, question=q) for e, q in zip(data.examples, questions, strict=True)]
    return replace(data, examples=examples)


def _encode(device: str, reading: int, content: bytes) -> bytes:
    model, *questions = content.decode().split("\n")
    return save({"vectors": np.concatenate(encode(model, questions, device, reading))})


def _parse(saved: bytes) -> NDArray[Any]:
    try:
        return load(saved)["vectors"]
    except SafetensorError as error:
        raise ValueError(error) from None
