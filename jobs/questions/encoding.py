"""Give questions their words' vectors, on the workers, unless the store has kept them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from progsmith.common.words import word_spans
from progsmith.languages.dataset import Data
from progsmith.models.encoder import Encoded, Vectors, encode
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store.cache import ContentCache
from progsmith.store.runs import Store
from progsmith.tasks.caching import read_each
from progsmith.tasks.workers import Workers

_CHUNK, _BUILDERS_CHUNK = 32, 256


@dataclass(frozen=True)
class Encoder:
    """The pretrained encoder of a run's predictor, or of its builder."""

    settings: QuestionSettings
    store: Store | None
    workers: Workers
    device: str

    @property
    def model(self) -> str:
        builder = self.settings.builder
        return builder.encoder if builder.enabled else self.settings.predictor.encoder

    def vectors(self, texts: Iterable[str]) -> dict[str, Vectors]:
        """Return a [word, feature] array for each text, which must be on one line."""
        is_rough = self.settings.builder.enabled
        name, size = ("rough-words", _BUILDERS_CHUNK) if is_rough else ("words", _CHUNK)
        kept = ContentCache(self.store, name, ".safetensors") if self.store else None
        ordered = sorted(set(texts), key=lambda text: (len(text), text))
        chunks = [tuple(ordered[at : at + size]) for at in range(0, len(ordered), size)]
        contents = [partial(str.encode, "\n".join([self.model, *chunk])) for chunk in chunks]
        work = partial(_encode, self.device, is_rough)
        stacked = read_each(work, _parse, contents, kept, self.workers, self.device)
        found: dict[str, Vectors] = {}
        for chunk, vectors in zip(chunks, stacked, strict=True):
            ends = np.cumsum([len(word_spans(text)) for text in chunk])
            found |= dict(zip(chunk, np.split(vectors, ends[:-1]), strict=True))
        return found

    def encoded(self, questions: Sequence[str]) -> Sequence[str]:
        """With no model, return the questions as they are."""
        if not self.model:
            return questions
        vectors = self.vectors(questions)
        return [Encoded.of(question, vectors[question]) for question in questions]


def with_vectors(data: Data, encoder: Encoder) -> Data:
    if not encoder.model:
        return data
    questions = encoder.encoded([e.question for e in data.examples])
    examples = [replace(e, question=q) for e, q in zip(data.examples, questions, strict=True)]
    return replace(data, examples=examples)


def _encode(device: str, is_rough: bool, content: bytes) -> bytes:
    model, *texts = content.decode().split("\n")
    return save({"vectors": np.concatenate(encode(model, texts, device, is_rough))})


def _parse(saved: bytes) -> NDArray[Any]:
    try:
        return load(saved)["vectors"]
    except SafetensorError as error:
        raise ValueError(error) from None
