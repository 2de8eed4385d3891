"""Read questions for the builder on the workers: what each mentions, and its words' vectors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from progsmith.jobs.questions.encoding import Encoder, with_vectors
from progsmith.languages.dataset import Data
from progsmith.languages.library import Library
from progsmith.search.questions.building.reading import Read, Reading, read
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store.runs import Store
from progsmith.tasks.workers import Workers

_CHUNK = 256


def bound(
    asked: Sequence[tuple[str, Any]], library: Library, encoder: Encoder, workers: Workers
) -> list[str]:
    """Return each question with its reading, given the input that it is about."""
    places: dict[int, int] = {}
    # Questions about one input go to a worker together, so that it is sent and prepared once.
    by_input = partial(_place, places)
    readings = workers.map(partial(_read_all, library), asked, by_input, chunk=_CHUNK)
    if encoder.model:
        names = {text for own in readings for pair in own.texts for text in pair if text}
        vectors = encoder.vectors([*names, *(own.text for own in readings)])
        means = {name: vectors[name].mean(0, np.float32).astype(np.float16) for name in names}
        readings = [own.with_vectors(vectors[own.text], means) for own in readings]
    return [*map(Read.of, readings)]


def prepared(
    data: Data,
    library: Library,
    settings: QuestionSettings,
    store: Store | None,
    workers: Workers,
    device: str,
) -> Data:
    """Return the examples with what the run's models need to read their questions."""
    encoder = Encoder(settings, store, workers, device)
    if not settings.builder.enabled:
        return with_vectors(data, encoder)
    asked = [(e.question, data.excerpt(e)) for e in data.examples]
    pairs = zip(data.examples, bound(asked, library, encoder, workers), strict=True)
    return replace(data, examples=[replace(e, question=question) for e, question in pairs])


def _place(places: dict[int, int], asked: tuple[str, Any]) -> int:
    return places.setdefault(id(asked[1]), len(places))


def _read_all(library: Library, asked: Sequence[tuple[str, Any]]) -> list[Reading]:
    return [read(library, *one) for one in asked]
